// A worker's frame that is too large or too odd for its registers. It lies in local memory if it
// fits there, and otherwise in the worker's scratch. frame_in_lines.cl or frame_in_stages.cl
// follows, with the transforms.

#if FRAME_IS_LOCAL
#define FRAME_SPACE local
#define FRAME_FENCE CLK_LOCAL_MEM_FENCE
// An odd pitch keeps the columns free of bank conflicts.
#define FRAME_PITCH (COLUMNS | 1)
#define FRAME_ROOM (ROWS * FRAME_PITCH)
#else
#define FRAME_SPACE global
#define FRAME_FENCE CLK_GLOBAL_MEM_FENCE
#define FRAME_PITCH COLUMNS
#define FRAME_ROOM 0
#endif

#define FRAME_IMAGES 1
#define FOR_OWN(k) _Pragma("unroll 8") for (int k = get_local_id(0); k < ROWS * COLUMNS; k += ITEMS)
#define PLACE(k) (k)

// A store could change what the next load reads, so a batch of loads goes out before its stores.
#define BATCH (FRAME_IS_LOCAL ? 4 : 16)
#define FOR_BATCH(k)                                                                   \
  _Pragma("unroll") for (int j = 0, k = start; j < BATCH;                              \
                         ++j, k += ITEMS) if (ROWS * COLUMNS % (BATCH * ITEMS) == 0 || \
                                              k < ROWS * COLUMNS)
#define MAP_OWN(k, Type, expression, store)                                     \
  _Pragma("unroll 1") for (int start = get_local_id(0); start < ROWS * COLUMNS; \
                           start += BATCH * ITEMS) {                            \
    Type batch[BATCH];                                                          \
    FOR_BATCH(k) batch[j] = expression;                                         \
    FOR_BATCH(k) {                                                              \
      const Type value = batch[j];                                              \
      store;                                                                    \
    }                                                                           \
  }

typedef struct {
  FRAME_SPACE float2* x;
  local float2* room;
  global const float2* twiddles;
} Frame;

INLINE void start_frame(Frame* frame, global float2* scratch, local float2* room,
                        global const float2* twiddles) {
#if FRAME_IS_LOCAL
  frame->x = room;
#else
  frame->x = scratch;
#endif
  frame->room = room + FRAME_ROOM;
  frame->twiddles = twiddles;
}

INLINE int2 pixel_at(int k) {
  return (int2)((uint)k / COLUMNS, (uint)k % COLUMNS);
}

#define bin_at pixel_at

INLINE Complex get(Frame* frame, int k) {
  return from_pair(frame->x[k + pixel_at(k).x * (FRAME_PITCH - COLUMNS)]);
}

INLINE void set(Frame* frame, int k, Complex value) {
  frame->x[k + pixel_at(k).x * (FRAME_PITCH - COLUMNS)] = to_pair(value);
}
