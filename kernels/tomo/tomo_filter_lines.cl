// The ends of a LineTransform that filters the rows of views in place, and weighs each view. Rows
// are extended by their last values.

#define LINE_PARAMETERS                                                                            \
  global float *views, global const float *responses, global const float *weights, int first_view, \
      int rows, int columns
#define LINE_ARGUMENTS views, responses, weights, first_view, rows, columns
#define LOADS_REPEAT_ELEMENTS

typedef struct {
  global float* row;
  global const float* responses;
  float weight;
  int columns;
} Ends;

INLINE Ends find_ends(int line, LINE_PARAMETERS) {
  const Ends ends = {views + (long)line * columns, responses,
                     weights[first_view + line / rows] / LENGTH, columns};
  return ends;
}

INLINE Pair load(Ends ends, int i) {
  return (Pair)(ends.row[i < ends.columns                ? i
                         : 2 * i < ends.columns + LENGTH ? ends.columns - 1
                                                         : 0],
                0);
}

INLINE Pair filter(Ends ends, int k, Pair value) {
  return value * ends.weight * ends.responses[min(k, LENGTH - k)];
}

INLINE void store(Ends ends, int i, Pair value) {
  if (i < ends.columns) ends.row[i] = value.x;
}
