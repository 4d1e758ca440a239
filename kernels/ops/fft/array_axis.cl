// The ends of a LineTransform along one axis of arrays that are [outer][axis][inner]. The source's
// axis is padded with zeros, and the target's is cut short.
//
// With `weights`, the source is a single array of `array_lines` lines, and each array in turn is
// that times its own weights, from array `first` on. A filter's `gains` are [frequency][inner].

#define LINE_PARAMETERS                                                                            \
  global const Pair *source, global Pair *target, int source_length, int target_length, int inner, \
      global const Pair *weights, int first, int array_lines, global const float *gains
#define LINE_ARGUMENTS \
  source, target, source_length, target_length, inner, weights, first, array_lines, gains

typedef struct {
  global const Pair *source, *weights;
  global Pair* target;
  global const float* gains;
  int source_length, target_length, step;
} Ends;

INLINE Ends find_ends(int line, LINE_PARAMETERS) {
  const int step = INTERLEAVED ? inner : 1;
  const int within = (uint)line % step;
  const long outer = line - within;
  const long source_outer = weights ? (uint)(line - within) % array_lines : outer;
  const Ends ends = {
      source + source_outer * source_length + within,
      weights ? weights + ((long)first * array_lines + outer) * source_length + within : 0,
      target + outer * target_length + within,
      gains + within,
      source_length,
      target_length,
      step};
  return ends;
}

INLINE Pair load(Ends ends, int i) {
  if (i >= ends.source_length) return 0;
  const Pair value = ends.source[i * ends.step];
  return !INVERSE && !FILTER && ends.weights ? pair_times(value, ends.weights[i * ends.step])
                                             : value;
}

INLINE Pair filter(Ends ends, int k, Pair value) {
  return value * ends.gains[k * ends.step];
}

INLINE void store(Ends ends, int i, Pair value) {
  if (i < ends.target_length) ends.target[i * ends.step] = value;
}
