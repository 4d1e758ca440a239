// The ends of the LineTransforms along the detector's rows. A line is one view of two slices, as
// its real and imaginary parts. Slices with different centres take a pass each: `part` 1 and 2.
//
// With FILTER, sinograms become filtered views, [view][SPAN from `origin`][SLICES].
// Otherwise they become spectra, [pair][view][LENGTH + 1 from -LENGTH / 2], or with INVERSE come
// from them. Shifts are in units of LENGTH / 2^32 pixels, so that phases wrap exactly.

#define LINE_PARAMETERS                                                                    \
  global float *sinograms, global Pair *transformed, global const float *responses,        \
      global const float *weights, global const uint *view_shifts,                         \
      global const uint *slice_shifts, int views, int columns, int first, int first_shift, \
      int count, int part, int origin, int span
#define LINE_ARGUMENTS                                                                          \
  sinograms, transformed, responses, weights, view_shifts, slice_shifts, views, columns, first, \
      first_shift, count, part, origin, span

typedef struct {
  global float *real, *imaginary;
  global Pair* transformed;
  global const float* responses;
  float weight;
  uint shift;
  bool has_real, has_imaginary;
  int columns, part, origin, span;
} Ends;

INLINE Ends find_ends(int line, LINE_PARAMETERS) {
  const int pairs = (count + 1) / 2;
  const int pair = line % pairs;
  const int view = line / pairs;
  global float* real = sinograms + ((long)(first + 2 * pair) * views + view) * columns;
  const bool has_imaginary = part != 1 && 2 * pair + 1 < count;
  const Ends ends = {
      real,
      real + (long)views * columns,
      transformed + (FILTER ? (long)view * span * (SLICES / 2) + pair
                            : ((long)pair * views + view) * (LENGTH + 1) + LENGTH / 2),
      responses,
      weights[view],
      view_shifts[view] + slice_shifts[first_shift + 2 * pair + (part == 2 && has_imaginary)],
      part != 2,
      has_imaginary,
      columns,
      part,
      origin,
      span};
  return ends;
}

INLINE int frequency_at(int i) {
  return i < LENGTH / 2 ? i : i - LENGTH;
}

// The highest frequency counts half at either end of the spectrum.
INLINE Pair factor_at(Ends ends, int k) {
  return ends.weight * ends.responses[abs(k)] * phase_factor(k * ends.shift);
}

#if INVERSE

INLINE Pair load(Ends ends, int i) {
  const int k = frequency_at(i);
  const Pair value = pair_times(ends.transformed[k], factor_at(ends, -k));
  return i == LENGTH / 2 ? value + pair_times(ends.transformed[-k], factor_at(ends, k)) : value;
}

INLINE void store(Ends ends, int i, Pair value) {
  if (i < ends.columns && ends.has_real) ends.real[i] = value.x;
  if (i < ends.columns && ends.has_imaginary) ends.imaginary[i] = value.y;
}

#else

INLINE Pair load(Ends ends, int i) {
  if (i >= ends.columns) {
    if (!EDGE_PADDING) return 0;
    i = 2 * i < ends.columns + LENGTH ? ends.columns - 1 : 0;
  }
  return (Pair)(ends.has_real ? ends.real[i] : 0, ends.has_imaginary ? ends.imaginary[i] : 0);
}

#if FILTER

INLINE Pair filter(Ends ends, int i, Pair value) {
  const int k = frequency_at(i);
  const Pair factor =
      ends.part == 0 ? (Pair)(ends.weight * ends.responses[abs(k)], 0) : factor_at(ends, k);
  return pair_times(value, i == LENGTH / 2 ? (Pair)(2 * factor.x, 0) : factor);
}

INLINE void store(Ends ends, int i, Pair value) {
  for (int at = (i - ends.origin) & (LENGTH - 1); at < ends.span; at += LENGTH) {
    global Pair* target = ends.transformed + at * (SLICES / 2);
    *target = ends.part == 2 ? (Pair)((*target).x, value.y) : value;
  }
}

#else

INLINE void store_at(Ends ends, int k, Pair value) {
  const Pair shifted = pair_times(value, factor_at(ends, k));
  ends.transformed[k] = ends.part == 2 ? ends.transformed[k] + shifted : shifted;
}

INLINE void store(Ends ends, int i, Pair value) {
  store_at(ends, frequency_at(i), value);
  if (i == LENGTH / 2) store_at(ends, i, value);
}

#endif
#endif
