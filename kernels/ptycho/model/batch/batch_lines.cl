// Three passes over the stack: rows; columns, the comparison, and columns back; rows back. The near
// field's transfer function is a row's factor times a column's, so it takes the same three.
// A group takes GROUP_LINES lines. Needs a Line's FFT and batch_stack.cl.

#define LINE_KERNEL kernel __attribute__((reqd_work_group_size(GROUP_LINES * LANES, 1, 1))) void

INLINE void filter_line(Complex* x, Line line, global const float2* factors, bool back) {
  line_forward(x, line);
  if (holds_bins(line)) {
    FOR_BINS(b)
    x[b] = times(x[b], conjugate_if(back, from_pair(factors[line.lane + b * BIN_LANES])));
  }
  line_inverse(x, line);
}

// On the detector's side a line has bins, or in the near field points.
#define FAR_LANES (NEAR_FIELD ? LANES : BIN_LANES)
#define FOR_FAR_SIDE(k)               \
  if (NEAR_FIELD || holds_bins(line)) \
  _Pragma("unroll") for (int k = 0; k < (NEAR_FIELD ? POINTS : BINS); ++k)

INLINE void to_detector(Complex* x, Line line, global const float2* factors) {
  if (NEAR_FIELD) filter_line(x, line, factors, false);
  if (!NEAR_FIELD) line_forward(x, line);
}

INLINE void from_detector(Complex* x, Line line, global const float2* factors) {
  if (NEAR_FIELD) filter_line(x, line, factors, true);
  if (!NEAR_FIELD) line_inverse(x, line);
}

#ifndef DETECTED
#define FIND_ROW                                                                    \
  local float2 slots[GROUP_LINES * LINE_SLOTS];                                     \
  const uint item = get_local_id(0);                                                \
  const Line line = {item % LANES, slots + item / LANES * LINE_SLOTS, 1, twiddles}; \
  const int i = get_group_id(1), row = (uint)get_global_id(0) / LANES;              \
  const int start = row * COLUMNS + line.lane;                                      \
  global const float2* factors = transfers + i * TABLE_SIZE + FIRST_COLUMN;         \
  stack += i * PROBE_SIZE + start;                                                  \
  Complex x[BINS]

// The rows of all modes are counted through. 8 bytes a sample.
LINE_KERNEL rows_to_detector(BATCH_PARAMETERS) {
  FIND_ROW;
  light += i * light_step + start;
  global const float2* window =
      window_of(unknowns, object_columns, corners[i]) + row % ROWS * object_columns + line.lane;
  FOR_POINTS(p) x[p] = from_pair(pair_times(light[p * LANES], window[p * LANES]));
  to_detector(x, line, factors);
  FOR_FAR_SIDE(k) stack[k * FAR_LANES] = to_pair(x[k]);
}

// 16 bytes a sample.
LINE_KERNEL rows_from_detector(BATCH_PARAMETERS) {
  FIND_ROW;
  FOR_FAR_SIDE(k) x[k] = from_pair(stack[k * FAR_LANES]);
  from_detector(x, line, factors);
  FOR_POINTS(p) stack[p * LANES] = to_pair(x[p]);
}
#else
// Neighbouring work-items take neighbouring columns, so that reads coalesce. 18 or 20 bytes a
// sample.
LINE_KERNEL compare_columns(BATCH_PARAMETERS) {
  local float2 slots[GROUP_LINES * LINE_SLOTS];
  const uint item = get_local_id(0);
  const Line line = {item / GROUP_LINES, slots + item % GROUP_LINES, GROUP_LINES, twiddles};
  const int i = get_group_id(1), part = get_global_id(0);
  global const float2* factors = transfers + i * TABLE_SIZE;
  stack +=
      i * PROBE_SIZE + line.lane * COLUMNS + get_group_id(0) * GROUP_LINES + item % GROUP_LINES;
  Complex x[BINS];
  FOR_MODES(mode) {
    global float2* wave = stack + mode * FRAME_SIZE;
    FOR_POINTS(p) x[p] = from_pair(wave[p * LANES * COLUMNS]);
    to_detector(x, line, factors);
    if (mode < MODES - 1) FOR_FAR_SIDE(k) wave[k * FAR_LANES * COLUMNS] = to_pair(x[k]);
  }
  Fit fit = {0, 0, 0};
  if (NEAR_FIELD || holds_bins(line)) {
    fit = compare_in_registers(x, stack, FAR_LANES * COLUMNS, part, GAIN(poses[first + i]), loss,
                               measured + i * SLOTS, background, slopes + i * SLOTS);
  }
  fit_parts[i * PARTS + part] = as_part(fit);
  for (int mode = MODES - 1; mode >= 0; --mode) {
    global float2* wave = stack + mode * FRAME_SIZE;
    if (mode < MODES - 1) FOR_FAR_SIDE(k) x[k] = from_pair(wave[k * FAR_LANES * COLUMNS]);
    from_detector(x, line, factors);
    FOR_POINTS(p) wave[p * LANES * COLUMNS] = to_pair(x[p]);
  }
}
#endif
