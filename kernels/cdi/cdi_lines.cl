// The ends of phase retrieval's two filters, in place on `spectra`. Between iterations those hold
// the states transformed along their rows.

#if INTERLEAVED

// Along the first axis, which completes the transform: take the measured moduli, and go back.
// `scale` is 1 / sqrt(pixels).
#define LINE_PARAMETERS global Pair *spectra, global const float *amplitudes, int inner, float scale
#define LINE_ARGUMENTS spectra, amplitudes, inner, scale

typedef struct {
  global Pair* spectrum;
  global const float* amplitudes;
  int step;
  float scale;
} Ends;

INLINE Ends find_ends(int line, LINE_PARAMETERS) {
  const int within = (uint)line % inner;
  const Ends ends = {spectra + (long)(line - within) * LENGTH + within, amplitudes + within, inner,
                     scale};
  return ends;
}

INLINE Pair load(Ends ends, int i) {
  return ends.spectrum[i * ends.step];
}

INLINE Pair filter(Ends ends, int k, Pair value) {
  const float amplitude = ends.amplitudes[k * ends.step];
  const Pair z = value * ends.scale;
  const float power = z.x * z.x + z.y * z.y;
  const Pair fitted = power > 0 ? z * (amplitude * rsqrt(power)) : (Pair)(amplitude, 0);
  return (amplitude < 0 ? z : fitted) * ends.scale;
}

INLINE void store(Ends ends, int i, Pair value) {
  ends.spectrum[i * ends.step] = value;
}

#else

// Along the rows: back to real space, update the state, and forward again. Swapping real and
// imaginary parts around a transform reverses its direction. Every algorithm is
//   x <- a x + b y + c P(d y + e x).
#define LINE_PARAMETERS                                                                         \
  global Pair *spectra, global Pair *states, global const uchar *supports, global float *notes, \
      float a, float b, float c, float d, float e, int positive, int note
#define LINE_ARGUMENTS spectra, states, supports, notes, a, b, c, d, e, positive, note

enum { NOTE_NOTHING, NOTE_MODULUS, NOTE_MISFIT };

typedef struct {
  global Pair *spectrum, *state;
  global const uchar* support;
  global float* notes;
  float a, b, c, d, e;
  int positive, note;
} Ends;

INLINE Ends find_ends(int line, LINE_PARAMETERS) {
  const long first = (long)line * LENGTH;
  const Ends ends = {spectra + first,
                     states + first,
                     supports + first,
                     notes + first,
                     a,
                     b,
                     c,
                     d,
                     e,
                     positive,
                     note};
  return ends;
}

INLINE Pair load(Ends ends, int i) {
  return ends.spectrum[i].yx;
}

INLINE Pair filter(Ends ends, int i, Pair value) {
  const Pair y = value.yx;
  const Pair x = ends.state[i];
  const Pair wanted = ends.d * y + ends.e * x;
  const Pair allowed =
      (ends.positive ? (Pair)(max(wanted.x, 0.0f), 0) : wanted) * (float)ends.support[i];
  const Pair next = ends.a * x + ends.b * y + ends.c * allowed;
  ends.state[i] = next;
  if (ends.note != NOTE_NOTHING) {
    // The misfit is noted only in error reduction, where `allowed` is P y.
    const Pair z = ends.note == NOTE_MISFIT ? y - allowed : y;
    const float power = z.x * z.x + z.y * z.y;
    ends.notes[i] = ends.note == NOTE_MISFIT ? power : sqrt(power);
  }
  return next.yx;
}

INLINE void store(Ends ends, int i, Pair value) {
  ends.spectrum[i] = value.yx;
}

#endif
