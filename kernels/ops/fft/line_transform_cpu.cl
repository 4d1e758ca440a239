// A LineTransform for CPUs: a work-item takes sixteen lines at a time, one in each vector lane.
// Needs vector_fft.cl, the transforms lines_*, and the ends.

// In blocks of 16 x 16, which stay in cache however the lines lie in memory.
#if INTERLEAVED
#define FOR_ELEMENTS(lane, i)      \
  for (int i = 0; i < LENGTH; ++i) \
    for (int lane = 0; lane < own_lines; ++lane)
#else
#define FOR_ELEMENTS(lane, i)                      \
  for (int block = 0; block < LENGTH; block += 16) \
    for (int lane = 0; lane < own_lines; ++lane)   \
      for (int i = block; i < min(block + 16, LENGTH); ++i)
#endif

INLINE Pair get_lane(global const Complex* element, int lane) {
  global const Scalar* parts = (global const Scalar*)element;
  return (Pair)(parts[lane], parts[16 + lane]);
}

INLINE void set_lane(global Complex* element, int lane, Pair value) {
  global Scalar* parts = (global Scalar*)element;
  parts[lane] = value.x;
  parts[16 + lane] = value.y;
}

// The transforms keep frequency k at positions[k].
kernel __attribute__((reqd_work_group_size(1, 1, 1))) void TRANSFORM(int lines,
                                                                     global const int* positions,
                                                                     global Complex* line_scratch,
                                                                     LINE_PARAMETERS) {
  global Complex* x = line_scratch + get_global_id(0) * LENGTH;
  for (int first_line = 16 * get_global_id(0); first_line < lines;
       first_line += 16 * get_global_size(0)) {
    const int own_lines = min(16, lines - first_line);
    Ends ends[16];
    for (int lane = 0; lane < own_lines; ++lane)
      ends[lane] = find_ends(first_line + lane, LINE_ARGUMENTS);
    for (int i = 0; own_lines < 16 && i < LENGTH; ++i) x[i] = make_complex(0, 0);

    FOR_ELEMENTS(lane, i) set_lane(x + (INVERSE ? positions[i] : i), lane, load(ends[lane], i));
    if (!INVERSE) lines_forward(x);
#if FILTER
    FOR_ELEMENTS(lane, k) {
      global Complex* element = x + positions[k];
      set_lane(element, lane, filter(ends[lane], k, get_lane(element, lane)));
    }
#endif
    if (INVERSE || FILTER) lines_inverse(x);
    FOR_ELEMENTS(lane, i) {
      store(ends[lane], i, get_lane(x + (INVERSE || FILTER ? i : positions[i]), lane));
    }
  }
}
