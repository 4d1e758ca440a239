// The middle fused pass. A group takes GROUP_LINES neighbouring columns of one frame, so that its
// reads coalesce. Needs line_fft.cl and ptycho_common.cl.

#define COLUMN_GROUP (GROUP_LINES * LANES)
#define COLUMN_KERNEL kernel __attribute__((reqd_work_group_size(COLUMN_GROUP, 1, 1))) void

#define HYBRID(row, column) ((row) / TB * TB * COLUMNS + (column) / TC * TB * TC + (row) % TB * TC + (column) % TC)
#define AT(p) (get_group_id(1) * FRAME_SIZE + HYBRID((uint)line.lane + p * LANES, column))

INLINE Line column_line(local float2* slots, global const float2* twiddles) {
  const int item = get_local_id(0);
  const Line line = {item / GROUP_LINES, slots + item % GROUP_LINES, GROUP_LINES, twiddles};
  return line;
}

// The host stores each frame as [group][point / 4][work-item][point % 4], for wide reads.
INLINE void load_counts(global const Stored* frame, float* counts) {
#if COUNTS_ARE_16_BIT
  typedef ushort4 Stored4;
#else
  typedef float4 Stored4;
#endif
  global const Stored4* mine =
      (global const Stored4*)frame + get_group_id(0) * COLUMN_GROUP * POINTS / 4 + get_local_id(0);
#pragma unroll
  for (int p = 0; p < POINTS; p += 4) {
    const float4 four = convert_float4(mine[p / 4 * COLUMN_GROUP]);
    counts[p] = DECODE(four.s0);
    counts[p + 1] = DECODE(four.s1);
    counts[p + 2] = DECODE(four.s2);
    counts[p + 3] = DECODE(four.s3);
  }
}

// Finishes y, applies the gain, and transforms the columns back. 18 or 20 bytes a sample.
COLUMN_KERNEL project_columns(global float2* restrict stack, global const Stored* restrict measured,
                              float weight, global const float2* restrict twiddles) {
  local float2 slots[GROUP_LINES * LINE_SLOTS];
  const Line line = column_line(slots, twiddles);
  const uint column = get_group_id(0) * GROUP_LINES + get_local_id(0) % GROUP_LINES;
  Complex x[POINTS];
  float counts[POINTS];
  FOR_POINTS(p) x[p] = from_pair(stack[AT(p)]);
  load_counts(measured + get_group_id(1) * FRAME_SIZE, counts);
  line_forward(x, line);
  FOR_POINTS(p) x[p] = scaled(x[p], modulus_gain(x[p], counts[p], weight));
  line_inverse(x, line);
  FOR_POINTS(p) stack[AT(p)] = to_pair(x[p]);
}

// Each work-item's share of the squared misfit between stack[i] and frame first + step i.
COLUMN_KERNEL compare_columns(global const float2* restrict stack,
                              global const Stored* restrict measured, int first, int step,
                              global const float2* restrict twiddles,
                              global float* restrict misfits) {
  local float2 slots[GROUP_LINES * LINE_SLOTS];
  const Line line = column_line(slots, twiddles);
  const uint column = get_group_id(0) * GROUP_LINES + get_local_id(0) % GROUP_LINES;
  Complex x[POINTS];
  float counts[POINTS];
  FOR_POINTS(p) x[p] = from_pair(stack[AT(p)]);
  load_counts(measured + (first + step * get_group_id(1)) * FRAME_SIZE, counts);
  line_forward(x, line);
  float sum = 0;
  FOR_POINTS(p) sum += squared_misfit(x[p], counts[p]);
  misfits[get_group_id(1) * get_global_size(0) + get_global_id(0)] = sum;
}
