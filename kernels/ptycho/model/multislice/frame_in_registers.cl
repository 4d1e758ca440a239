// A worker's frame that never leaves its registers. Needs frame_fft.cl.

#define FRAME_IMAGES 0
#define ROOM_SIZE (EXCHANGE_FLOATS / 2)
#define FOR_OWN(k) FOR_EACH(k, REGISTERS)
#define PLACE(k) ((k)*ITEMS + (int)get_local_id(0))

typedef struct {
  Complex x[REGISTERS];
  local float* room;
  global const float2* twiddles;
} Frame;

INLINE void start_frame(Frame* frame, global float2* scratch, local float2* room,
                        global const float2* twiddles) {
  frame->room = (local float*)room;
  frame->twiddles = twiddles;
}

INLINE Complex get(Frame* frame, int k) {
  return frame->x[k];
}

INLINE void set(Frame* frame, int k, Complex value) {
  frame->x[k] = value;
}

INLINE int2 pixel_at(int k) {
  return (int2)((uint)get_local_id(0) / SIDE + 4 * k, (uint)get_local_id(0) % SIDE);
}

INLINE int2 bin_at(int k) {
  return frame_bin(get_local_id(0), k);
}

INLINE void to_spectrum(Frame* frame) {
  frame_forward(frame->x, frame->room, frame->twiddles);
}

INLINE void to_wave(Frame* frame) {
  frame_inverse(frame->x, frame->room, frame->twiddles);
}
