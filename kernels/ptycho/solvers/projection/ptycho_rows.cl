// The first and last of the three fused passes over the stack, both in place.
// A group takes GROUP_LINES rows of one mode through one frame group of the frames, none of them
// empty. It loads the next frame before it works on this one, which hides the memory's latency.
// Needs a Line's FFT and ptycho_common.cl.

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

// The stack <- row transforms of y. Unless it `updates`, entry i gets those of psi for frame
// first + i, and is a frame group of its own. 16 bytes a sample.
ROW_KERNEL transform_rows(global float2* restrict stack, global const Place* restrict places,
                          global const int4* restrict frame_groups, int first, int updates,
                          int count, int fresh, float beta, global const float2* restrict probe,
                          global const float2* restrict object, int object_pitch,
                          global const float2* restrict twiddles) {
  local float2 slots[GROUP_LINES * LINE_SLOTS];
  const Line line = row_line(slots, twiddles);
  const int mode = get_group_id(1) % MODES, frame_group = get_group_id(1) / MODES;
  stack += mode * FRAME_SIZE + first_point(COLUMNS);
  object += first_point(object_pitch);
  const int2 range = updates
                         ? FRAME_GROUP(frame_groups, count, frame_group, get_num_groups(1) / MODES)
                         : (int2)(frame_group, frame_group + 1);
  const int start = range.x, end = range.y;
#define ENTRY(i) (updates ? IN_TURN(places, i) : (i))
  probe += PROBE_OFFSET(places[first + ENTRY(start)]) + mode * FRAME_SIZE + first_point(COLUMNS);
  float2 next[POINTS];
  FOR_POINTS(p) next[p] = fresh ? (float2)(0) : (stack + ENTRY(start) * STACK_STEP)[p * LANES];
  for (int i = start; i < end; ++i) {
    global float2* s = stack + ENTRY(i) * STACK_STEP;
    global const float2* window = window_at(object, object_pitch, places[first + ENTRY(i)]);
    Complex x[BINS];
    FOR_POINTS(p) x[p] = from_pair(next[p]);
    if (i + 1 < end && !fresh)
      FOR_POINTS(p) next[p] = (stack + ENTRY(i + 1) * STACK_STEP)[p * LANES];
    FOR_POINTS(p) {
      const Complex psi = times(from_pair(probe[p * LANES]), from_pair(window[p * LANES]));
#if RAAR
      x[p] = fresh ? psi : reflected(psi, x[p], from_pair(s[PROBE_SIZE + p * LANES]), beta);
      s[PROBE_SIZE + p * LANES] = to_pair(x[p]);
#else
      x[p] = minus(scaled(psi, fresh ? 1.0f : 2.0f), x[p]);
#endif
    }
    line_forward(x, line);
    if (holds_bins(line)) FOR_BINS(b) s[b * BIN_LANES] = to_pair(x[b]);
  }
}

// The new s, from inverse row transforms of the stack, and this frame group's probe sums:
// conj(window) s and |window|^2. 16 bytes a sample.
ROW_KERNEL restore_rows(global float2* restrict stack, global const Place* restrict places,
                        global const int4* restrict frame_groups, int count,
                        global const float2* restrict probe, global const float2* restrict object,
                        int object_pitch, global const float2* restrict twiddles,
                        global float* restrict group_sums) {
  local float2 slots[GROUP_LINES * LINE_SLOTS];
  const Line line = row_line(slots, twiddles);
  const int mode = get_group_id(1) % MODES, frame_group = get_group_id(1) / MODES;
  stack += mode * FRAME_SIZE + first_point(COLUMNS);
  probe += (SHIFTED ? frame_group * PROBE_SIZE : 0) + mode * FRAME_SIZE + first_point(COLUMNS);
  object += first_point(object_pitch);
  Complex numerator[POINTS];
  float denominator[POINTS];
  FOR_POINTS(p) {
    numerator[p] = make_complex(0, 0);
    denominator[p] = 0;
  }
  const int2 range = FRAME_GROUP(frame_groups, count, frame_group, get_num_groups(1) / MODES);
  float2 next[BINS] = {0};
  if (holds_bins(line))
    FOR_BINS(b) next[b] = (stack + IN_TURN(places, range.x) * STACK_STEP)[b * BIN_LANES];
  for (int i = range.x; i < range.y; ++i) {
    global float2* s = stack + IN_TURN(places, i) * STACK_STEP;
    global const float2* window = window_at(object, object_pitch, places[IN_TURN(places, i)]);
    Complex x[BINS];
    FOR_BINS(b) x[b] = from_pair(next[b]);
    if (i + 1 < range.y && holds_bins(line))
      FOR_BINS(b) next[b] = (stack + IN_TURN(places, i + 1) * STACK_STEP)[b * BIN_LANES];
    line_inverse(x, line);
    FOR_POINTS(p) {
      const Complex seen = from_pair(window[p * LANES]);
      x[p] = plus(x[p], RAAR ? from_pair(s[PROBE_SIZE + p * LANES])
                             : times(from_pair(probe[p * LANES]), seen));
      numerator[p] = plus_conj_times(numerator[p], seen, x[p]);
      denominator[p] += power(seen);
    }
    FOR_POINTS(p) s[p * LANES] = to_pair(x[p]);
  }
  global float* sums =
      group_sums + frame_group * 3 * PROBE_SIZE + mode * FRAME_SIZE + first_point(COLUMNS);
  FOR_POINTS(p) store_sums(sums + p * LANES, PROBE_SIZE, numerator[p], denominator[p], false);
}
