// The ends of a LineTransform that convolves the rows or the columns of fields, in place. A line
// has SAMPLES values, and is padded to twice that. The tables are those of a Drift, one after
// another.

#define SAMPLES (LENGTH / 2)
#define LINE_PARAMETERS global Pair *fields, global const Pair *tables, int columns
#define LINE_ARGUMENTS fields, tables, columns

typedef struct {
  global Pair* line;
  global const Pair* tables;
  int step;
} Ends;

INLINE Ends find_ends(int line, LINE_PARAMETERS) {
  const int step = INTERLEAVED ? columns : 1;
  const int within = line & (step - 1);
  const Ends ends = {fields + (long)(line - within) * SAMPLES + within, tables, step};
  return ends;
}

INLINE Pair load(Ends ends, int i) {
  return i < SAMPLES ? pair_times(ends.line[i * ends.step], ends.tables[i]) : (Pair)0;
}

INLINE Pair filter(Ends ends, int k, Pair value) {
  return pair_times(value, ends.tables[LENGTH + k]);
}

INLINE void store(Ends ends, int i, Pair value) {
  if (i < SAMPLES) ends.line[i * ends.step] = pair_times(value, ends.tables[SAMPLES + i]);
}
