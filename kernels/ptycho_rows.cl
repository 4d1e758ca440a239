// The first and last of the three fused passes over the stack, both in place.
// A group takes GROUP_LINES rows through one slice of the frames, none of them empty. It loads the
// next frame before it works on this one, which hides the memory's latency.
// Needs line_fft.cl and ptycho_common.cl.

#define ROW_KERNEL kernel __attribute__((reqd_work_group_size(GROUP_LINES * LANES, 1, 1))) void

INLINE Line row_line(local float2* slots, global const float2* twiddles) {
  const uint item = get_local_id(0);
  const Line line = {item % LANES, slots + item / LANES * LINE_SLOTS, 1, twiddles};
  return line;
}

// This work-item's first point in an image whose rows are `pitch` apart.
INLINE int first_point(int pitch) {
  const uint item = get_global_id(0);
  return item / LANES * pitch + item % LANES;
}

// stack[i] <- row transforms of 2 psi - stack[i], or of psi alone if `fresh`,
// with the window of frame first + step i. 16 bytes a sample.
ROW_KERNEL transform_rows(global float2* restrict stack, global const int2* restrict corners,
                          int first, int step, int count, int fresh,
                          global const float2* restrict probe, global const float2* restrict object,
                          int object_pitch, global const float2* restrict twiddles) {
  local float2 slots[GROUP_LINES * LINE_SLOTS];
  const Line line = row_line(slots, twiddles);
  stack += first_point(COLUMNS);
  probe += first_point(COLUMNS);
  object += first_point(object_pitch);
  const int start = slice_start(count, get_group_id(1), get_num_groups(1));
  const int end = slice_start(count, get_group_id(1) + 1, get_num_groups(1));
  float2 next[POINTS];
  FOR_POINTS(p) next[p] = fresh ? (float2)(0) : (stack + start * FRAME_SIZE)[p * LANES];
  for (int i = start; i < end; ++i) {
    global float2* s = stack + i * FRAME_SIZE;
    global const float2* window = window_at(object, object_pitch, corners[first + step * i]);
    Complex x[POINTS];
    FOR_POINTS(p) x[p] = from_pair(next[p]);
    if (i + 1 < end && !fresh)
      FOR_POINTS(p) next[p] = s[FRAME_SIZE + p * LANES];
    FOR_POINTS(p) {
      const Complex psi = times(from_pair(probe[p * LANES]), from_pair(window[p * LANES]));
      x[p] = minus(scaled(psi, fresh ? 1.0f : 2.0f), x[p]);
    }
    line_forward(x, line);
    FOR_POINTS(p) s[p * LANES] = to_pair(x[p]);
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
  stack += first_point(COLUMNS);
  probe += first_point(COLUMNS);
  object += first_point(object_pitch);
  Complex numerator[POINTS];
  float denominator[POINTS];
  FOR_POINTS(p) {
    numerator[p] = make_complex(0, 0);
    denominator[p] = 0;
  }
  const int start = slice_start(count, get_group_id(1), get_num_groups(1));
  const int end = slice_start(count, get_group_id(1) + 1, get_num_groups(1));
  float2 next[POINTS];
  FOR_POINTS(p) next[p] = (stack + start * FRAME_SIZE)[p * LANES];
  for (int i = start; i < end; ++i) {
    global float2* s = stack + i * FRAME_SIZE;
    global const float2* window = window_at(object, object_pitch, corners[i]);
    Complex x[POINTS];
    FOR_POINTS(p) x[p] = from_pair(next[p]);
    if (i + 1 < end)
      FOR_POINTS(p) next[p] = s[FRAME_SIZE + p * LANES];
    line_inverse(x, line);
    FOR_POINTS(p) {
      const Complex seen = from_pair(window[p * LANES]);
      x[p] = plus(x[p], times(from_pair(probe[p * LANES]), seen));
      numerator[p] = plus_conj_times(numerator[p], seen, x[p]);
      denominator[p] += power(seen);
    }
    FOR_POINTS(p) s[p * LANES] = to_pair(x[p]);
  }
  global float* sums = slice_sums + get_group_id(1) * 3 * FRAME_SIZE + first_point(COLUMNS);
  FOR_POINTS(p) store_sums(sums + p * LANES, FRAME_SIZE, numerator[p], denominator[p], false);
}
