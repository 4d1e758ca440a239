// A LineTransform in registers: a group takes GROUP_LINES lines. Needs a Line's FFT and the ends.

kernel __attribute__((reqd_work_group_size(LANES * GROUP_LINES, 1, 1))) void TRANSFORM(
    int lines, global const Pair* twiddles, LINE_PARAMETERS) {
  local Slot slots[GROUP_LINES * LINE_SLOTS];
  const uint item = get_local_id(0);
  // Neighbouring work-items take neighbours in memory.
#if INTERLEAVED
  const int member = item % GROUP_LINES;
  const Line line = {item / GROUP_LINES, slots + member, GROUP_LINES, twiddles};
#else
  const int member = item / LANES;
  const Line line = {item % LANES, slots + member * LINE_SLOTS, 1, twiddles};
#endif
  const int index = get_group_id(0) * GROUP_LINES + member;
  const Ends ends = find_ends(min(index, lines - 1), LINE_ARGUMENTS);
  // Spare members of the last group only keep the barriers.
  const bool has_points = index < lines, has_bins = has_points && holds_bins(line);

  Complex x[BINS];
  FOR_BINS(b) x[b] = make_complex(0, 0);
#if INVERSE
  if (has_bins) FOR_BINS(b) x[b] = from_pair(load(ends, line.lane + b * BIN_LANES));
#else
  if (has_points)
    FOR_POINTS(p) x[p] = from_pair(load(ends, line.lane + p * LANES));
#endif
#ifdef LOADS_REPEAT_ELEMENTS
  // The barriers of the exchanges order local memory only.
  barrier(CLK_GLOBAL_MEM_FENCE);
#endif
#if !INVERSE
  line_forward(x, line);
#endif
#if FILTER
  if (has_bins)
    FOR_BINS(b) x[b] = from_pair(filter(ends, line.lane + b * BIN_LANES, to_pair(x[b])));
#endif
#if INVERSE || FILTER
  line_inverse(x, line);
  if (has_points)
    FOR_POINTS(p) store(ends, line.lane + p * LANES, to_pair(x[p]));
#else
  if (has_bins) FOR_BINS(b) store(ends, line.lane + b * BIN_LANES, to_pair(x[b]));
#endif
}
