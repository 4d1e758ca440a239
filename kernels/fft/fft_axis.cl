// The ends of a LineTransform along the middle axis of (outer, LENGTH, inner), in place. With
// TWIDDLED, element i of column c is first multiplied by exp(2 pi i turn i (first_column + c)),
// where the turn is in units of 2^-64. Needs complex.cl.

#define LINE_PARAMETERS global Pair *values, int inner, global const ulong *turn, int first_column
#define LINE_ARGUMENTS values, inner, turn, first_column

typedef struct {
  global Pair* first;
  int step;
  ulong turn;
} Ends;

INLINE Ends find_ends(int line, LINE_PARAMETERS) {
  const Ends ends = {values + line / inner * inner * LENGTH + line % inner, inner,
                     TWIDDLED ? *turn * (first_column + line) : 0};
  return ends;
}

INLINE Pair load(Ends ends, int i) {
  const Pair value = ends.first[i * ends.step];
  return TWIDDLED ? pair_times(value, unit_phasor(ends.turn * i)) : value;
}

INLINE void store(Ends ends, int i, Pair value) {
  ends.first[i * ends.step] = INVERSE ? value / LENGTH : value;
}
