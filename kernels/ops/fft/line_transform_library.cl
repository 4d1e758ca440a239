// The steps of a LineTransform around the FFT interface, for some of its lines.
// Needs complex.cl and the ends.

#define FIND_ELEMENT                                               \
  const uint item = get_global_id(0);                              \
  if (item >= (uint)own_lines * LENGTH) return;                    \
  const int line = INTERLEAVED ? item % own_lines : item / LENGTH; \
  const int i = INTERLEAVED ? item / own_lines : item % LENGTH;    \
  const Ends ends = find_ends(first_line + line, LINE_ARGUMENTS);  \
  global Pair* element = line_scratch + line * LENGTH + i

kernel void load_lines(int first_line, int own_lines, global Pair* line_scratch, LINE_PARAMETERS) {
  FIND_ELEMENT;
  *element = load(ends, i);
}

#if FILTER
kernel void filter_lines(int first_line, int own_lines, global Pair* line_scratch,
                         LINE_PARAMETERS) {
  FIND_ELEMENT;
  *element = filter(ends, i, *element);
}
#endif

kernel void store_lines(int first_line, int own_lines, global Pair* line_scratch, LINE_PARAMETERS) {
  FIND_ELEMENT;
  store(ends, i, *element);
}
