// The ends of a LineTransform between the grid and the modes, along one axis. Both arrays are
// [outer][axis][inner]. `corrections` undo the window, by the size of the mode's number.

#define LINE_PARAMETERS                                                                        \
  global const Pair *source, global Pair *target, global const Scalar *corrections, int modes, \
      int inner
#define LINE_ARGUMENTS source, target, corrections, modes, inner

typedef struct {
  global const Pair* source;
  global Pair* target;
  global const Scalar* corrections;
  int modes, step;
} Ends;

INLINE Ends find_ends(int line, LINE_PARAMETERS) {
  const int step = INTERLEAVED ? inner : 1;
  const long outer = (uint)line / step * step;
  const int within = (uint)line % step;
  const Ends ends = {source + outer * (TO_MODES ? LENGTH : modes) + within,
                     target + outer * (TO_MODES ? modes : LENGTH) + within, corrections, modes,
                     step};
  return ends;
}

INLINE int mode_at(int i) {
  return i < LENGTH / 2 ? i : i - LENGTH;
}

INLINE bool is_kept(Ends ends, int mode) {
  return (uint)(mode + (ends.modes >> 1)) < (uint)ends.modes;
}

INLINE int place_of(Ends ends, int mode) {
  return (FFT_ORDER ? mode + (mode < 0 ? ends.modes : 0) : mode + (ends.modes >> 1)) * ends.step;
}

INLINE Pair load(Ends ends, int i) {
  if (TO_MODES) return ends.source[i * ends.step];
  const int mode = mode_at(i);
  return is_kept(ends, mode) ? ends.source[place_of(ends, mode)] * ends.corrections[abs(mode)] : 0;
}

INLINE void store(Ends ends, int i, Pair value) {
  const int mode = mode_at(i);
  if (!TO_MODES) {
    ends.target[i * ends.step] = value;
  } else if (is_kept(ends, mode)) {
    ends.target[place_of(ends, mode)] = value * ends.corrections[abs(mode)];
  }
}
