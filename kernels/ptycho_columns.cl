// The middle fused pass. A group takes GROUP_LINES neighbouring columns of one frame, so that its
// reads coalesce. Needs line_fft.cl and ptycho_common.cl.

#define COLUMN_GROUP (GROUP_LINES * LANES)
#define COLUMN_KERNEL kernel __attribute__((reqd_work_group_size(COLUMN_GROUP, 1, 1))) void

#define POINT_STEP (LANES * COLUMNS)

// This work-item's first point in the stack.
INLINE int first_point(Line line) {
  const int column = get_group_id(0) * GROUP_LINES + get_local_id(0) % GROUP_LINES;
  return get_group_id(1) * FRAME_SIZE + line.lane * COLUMNS + column;
}

INLINE Line column_line(local float2* slots, global const float2* twiddles) {
  const uint item = get_local_id(0);
  const Line line = {item / GROUP_LINES, slots + item % GROUP_LINES, GROUP_LINES, twiddles};
  return line;
}

#if COUNTS_ARE_16_BIT
typedef ushort4 Stored4;
#else
typedef float4 Stored4;
#endif

// The host stores each frame as [group][point / 4][work-item][point % 4], for wide reads.
INLINE void load_counts(global const Stored* frame, Stored4* stored) {
  global const Stored4* mine =
      (global const Stored4*)frame + get_group_id(0) * COLUMN_GROUP * POINTS / 4 + get_local_id(0);
  FOR_POINTS(p) {
    if (p % 4 == 0) stored[p / 4] = mine[p / 4 * COLUMN_GROUP];
  }
}

INLINE float counts_at(const Stored4* stored, int point) {
  const Stored4 four = stored[point / 4];
  const float counts =
      point % 4 < 2 ? (point % 2 ? four.s1 : four.s0) : (point % 2 ? four.s3 : four.s2);
  return DECODE(counts);
}

// Finishes y, applies the gain, and transforms the columns back. 18 or 20 bytes a sample.
// No `restrict`: with it, compilers delay loading the counts, and hold every twiddle in a register.
COLUMN_KERNEL project_columns(global float2* stack, global const Stored* measured, float weight,
                              global const float2* twiddles) {
  local float2 slots[GROUP_LINES * LINE_SLOTS];
  const Line line = column_line(slots, twiddles);
  stack += first_point(line);
  Complex x[POINTS];
  Stored4 stored[POINTS / 4];
  FOR_POINTS(p) x[p] = from_pair(stack[p * POINT_STEP]);
  load_counts(measured + get_group_id(1) * FRAME_SIZE, stored);
  line_forward(x, line);
  FOR_POINTS(p) x[p] = scaled(x[p], modulus_gain(x[p], counts_at(stored, p), weight));
  line_inverse(x, line);
  FOR_POINTS(p) stack[p * POINT_STEP] = to_pair(x[p]);
}

// Each work-item's share of the squared misfit between stack[i] and frame first + step i.
COLUMN_KERNEL compare_columns(global const float2* stack, global const Stored* measured, int first,
                              int step, global const float2* twiddles, global float* misfits) {
  local float2 slots[GROUP_LINES * LINE_SLOTS];
  const Line line = column_line(slots, twiddles);
  stack += first_point(line);
  Complex x[POINTS];
  Stored4 stored[POINTS / 4];
  FOR_POINTS(p) x[p] = from_pair(stack[p * POINT_STEP]);
  load_counts(measured + (first + step * get_group_id(1)) * FRAME_SIZE, stored);
  line_forward(x, line);
  float sum = 0;
  FOR_POINTS(p) sum += squared_misfit(x[p], counts_at(stored, p));
  misfits[get_group_id(1) * get_global_size(0) + get_global_id(0)] = sum;
}
