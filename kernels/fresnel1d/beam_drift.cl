// The ends of three LineTransforms that mask fields and propagate them. Each field is folded into
// FOLDS rows, and is transformed by columns, then by rows (Bailey's four steps). PASS 0 masks and
// transforms the columns, 1 filters the rows, and 2 transforms the columns back.

#define LINE_PARAMETERS                                                       \
  global const Pair *source, global Pair *target, global const Pair *factors, \
      global const Pair *twists, int columns
#define LINE_ARGUMENTS source, target, factors, twists, columns

typedef struct {
  global const Pair *source, *factors, *twists;
  global Pair* target;
  int step;
} Ends;

INLINE Ends find_ends(int line, LINE_PARAMETERS) {
  const uint field_lines = PASS == 1 ? FOLDS : columns;
  const int within = line % field_lines * (PASS == 1 ? columns : 1);
  const size_t start = (size_t)(line / field_lines) * FOLDS * columns + within;
  const Ends ends = {source + start, factors + within, twists + within, target + start,
                     PASS == 1 ? 1 : columns};
  return ends;
}

INLINE Pair load(Ends ends, int i) {
  const Pair value = ends.source[i * ends.step];
  if (PASS == 2) return value;
  return pair_times(value, PASS == 0 ? ends.factors[i * ends.step] : ends.twists[i]);
}

INLINE Pair filter(Ends ends, int k, Pair value) {
  return pair_times(value, ends.factors[k]);
}

INLINE void store(Ends ends, int i, Pair value) {
  ends.target[i * ends.step] =
      PASS == 1 ? pair_times(value, ends.twists[i] * (Pair)(1, -1)) : value;
}
