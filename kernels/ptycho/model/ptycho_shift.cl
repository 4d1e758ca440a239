// The ends of the LineTransforms that move probes by sub-pixel steps, or with `sign` -1 move them
// back. Along rows there is an image for each step, and along columns (INTERLEAVED) one for each
// frame group. On the way out, the first come from the probe and the second from the first.

#define LINE_PARAMETERS                                                            \
  global const Pair *source, global Pair *target, global const int4 *frame_groups, \
      global const Pair *ramps, int sign, int modes
#define LINE_ARGUMENTS source, target, frame_groups, ramps, sign, modes

typedef struct {
  global const Pair *source, *ramp;
  global Pair* target;
} Ends;

INLINE Ends find_ends(int line, LINE_PARAMETERS) {
  const uint lines = INTERLEAVED ? COLUMNS : ROWS;
  const int entry = line / lines / modes;
  const int within = line / lines % modes * ROWS * PITCH + line % lines * (INTERLEAVED ? 1 : PITCH);
  const int step = INTERLEAVED ? frame_groups[entry].z : entry - STEPS / 2;
  const int origin = sign < 0 ? entry : INTERLEAVED ? frame_groups[entry].w + STEPS / 2 : 0;
  const size_t size = modes * ROWS * PITCH;
  const Ends ends = {source + origin * size + within, ramps + (sign * step + STEPS / 2) * LENGTH,
                     target + entry * size + within};
  return ends;
}

INLINE Pair load(Ends ends, int i) {
  return ends.source[INTERLEAVED ? i * PITCH : i];
}

INLINE Pair filter(Ends ends, int k, Pair value) {
  return pair_times(value, ends.ramp[k]);
}

INLINE void store(Ends ends, int i, Pair value) {
  ends.target[INTERLEAVED ? i * PITCH : i] = value;
}
