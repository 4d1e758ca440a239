// The first and last of the three fused passes over the stack, both in place.
// A group takes GROUP_LINES rows through one slice of the frames.
// Needs line_fft.cl and ptycho_common.cl.

#define ROW_KERNEL kernel __attribute__((reqd_work_group_size(GROUP_LINES * LANES, 1, 1))) void

INLINE Line row_line(local float2* slots, global const float2* twiddles) {
  const int item = get_local_id(0);
  const Line line = {item % LANES, slots + item / LANES * LINE_SLOTS, 1, twiddles};
  return line;
}

#define HYBRID(row, column) ((row) / TB * TB * COLUMNS + (column) / TC * TB * TC + (row) % TB * TC + (column) % TC)

// stack[i] <- row transforms of 2 psi - stack[i], or of psi alone if `fresh`,
// with the window of frame first + step i. 16 bytes a sample.
ROW_KERNEL transform_rows(global float2* restrict stack, global const int2* restrict corners,
                          int first, int step, int count, int fresh,
                          global const float2* restrict probe, global const float2* restrict object,
                          int object_pitch, global const float2* restrict twiddles) {
  local float2 slots[GROUP_LINES * LINE_SLOTS];
  const Line line = row_line(slots, twiddles);
  const uint row = get_global_id(0) / LANES;
  const int pixel = row * COLUMNS + line.lane;
  const int end = slice_start(count, get_group_id(1) + 1, get_num_groups(1));
  for (int i = slice_start(count, get_group_id(1), get_num_groups(1)); i < end; ++i) {
    global float2* s = stack + i * FRAME_SIZE + pixel;
    global const float2* window =
        window_at(object, object_pitch, corners[first + step * i]) + row * object_pitch + line.lane;
    Complex x[POINTS];
    FOR_POINTS(p) x[p] = fresh ? make_complex(0, 0) : from_pair(s[p * LANES]);
    FOR_POINTS(p) {
      const Complex psi = times(from_pair(probe[pixel + p * LANES]), from_pair(window[p * LANES]));
      x[p] = minus(scaled(psi, fresh ? 1.0f : 2.0f), x[p]);
    }
    line_forward(x, line);
    FOR_POINTS(p) stack[i * FRAME_SIZE + HYBRID(row, (uint)line.lane + p * LANES)] = to_pair(x[p]);
  }
}

// s <- psi + inverse row transforms of the stack, and this slice's probe sums:
// conj(window) s and |window|^2. 16 bytes a sample.
ROW_KERNEL restore_rows(global float2* restrict stack, global const int2* restrict corners,
                        int count, global const float2* restrict probe,
                        global const float2* restrict object, int object_pitch,
                        global const float2* restrict twiddles, global float* restrict slice_sums) {
  local float2 slots[GROUP_LINES * LINE_SLOTS];
  const Line line = row_line(slots, twiddles);
  const uint row = get_global_id(0) / LANES;
  const int pixel = row * COLUMNS + line.lane;
  Complex numerator[POINTS];
  float denominator[POINTS];
  FOR_POINTS(p) {
    numerator[p] = make_complex(0, 0);
    denominator[p] = 0;
  }
  const int end = slice_start(count, get_group_id(1) + 1, get_num_groups(1));
  for (int i = slice_start(count, get_group_id(1), get_num_groups(1)); i < end; ++i) {
    global float2* s = stack + i * FRAME_SIZE + pixel;
    global const float2* window =
        window_at(object, object_pitch, corners[i]) + row * object_pitch + line.lane;
    Complex x[POINTS];
    FOR_POINTS(p) x[p] = from_pair(stack[i * FRAME_SIZE + HYBRID(row, (uint)line.lane + p * LANES)]);
#if EARLY
    float2 early[POINTS];
    FOR_POINTS(p) early[p] = window[p * LANES];
#endif
    line_inverse(x, line);
    FOR_POINTS(p) {
#if EARLY
      const Complex seen = from_pair(early[p]);
#else
      const Complex seen = from_pair(window[p * LANES]);
#endif
      x[p] = plus(x[p], times(from_pair(probe[pixel + p * LANES]), seen));
      s[p * LANES] = to_pair(x[p]);
      numerator[p] = plus_conj_times(numerator[p], seen, x[p]);
      denominator[p] += power(seen);
    }
  }
  global float* sums = slice_sums + get_group_id(1) * 3 * FRAME_SIZE + pixel;
  FOR_POINTS(p) store_sums(sums + p * LANES, FRAME_SIZE, numerator[p], denominator[p], false);
}
