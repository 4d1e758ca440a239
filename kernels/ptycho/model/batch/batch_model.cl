// What every form of the gradient shares. Needs stored_frames.cl.
//
// For each frame, with the probe's modes P moved by the frame's shift, and the window W,
//   y = F(P W)                    for each mode, where F is not scaled
//   model = gain UNITARY^2 sum |y|^2 + background
//   chi = F^H(y d loss / d |y|^2) 2
// The object's gradient is then the sum of conj(P) chi, and the probe's that of conj(W) chi.
//
// The unknowns are one vector: the probe, from BACKGROUND_START on the roots of the background, and
// from OBJECT_START on the object. The gradient is laid out alike.

// Each frame's tables have the rows' entries, and from FIRST_COLUMN on the columns'.
#define FIRST_COLUMN ((ROWS + 15) / 16 * 16)
#define TABLE_SIZE (FIRST_COLUMN + COLUMNS)

// As in batch_model.hpp.
enum { amplitude_loss, poisson_loss, noise_loss };

// Added to model and counts. It bounds the Poisson loss where the model is dark.
#define POISSON_OFFSET 3e-4f

// A pose is a frame's shift along rows and columns, and its gain.
#define GAIN(pose) ((pose).z)

// Sums over a frame's pixels.
typedef struct {
  Real loss, misfit, gain_slope;
} Fit;

#ifdef VECTORISED
#define OF_LANES(name) name##16
#else
#define OF_LANES(name) name
#endif

// x - 1 - ln x, to 1e-6 of itself, and quicker than by a driver's log. With x = 2^e (1 + f) and
// 1 + f within a factor sqrt(2) of 1, the polynomial is fitted to (f - ln(1 + f)) / f^2.
INLINE Real tangent_over_log(Real x) {
  const OF_LANES(int) bits = OF_LANES(as_int)(x), e = (bits - as_int(M_SQRT1_2_F)) >> 23;
  const Real mantissa = OF_LANES(as_float)(bits - e * (1 << 23)), f = mantissa - 1, f2 = f * f;
  const Real low = 0.5f - 0.333336706f * f + f2 * (0.250011477f - 0.199720497f * f);
  const Real high = 0.165884885f - 0.148347868f * f + f2 * (0.14159647f - 0.0878726551f * f);
  return x - mantissa - M_LN2_F * OF_LANES(convert_float)(e) + f2 * (low + f2 * f2 * high);
}

// Adds one pixel to the fit, and gives d loss / d model. The losses are (sqrt(model) -
// sqrt(counts))^2 / 2, and (model - counts - counts ln(model / counts)) / 4, whose curvatures
// agree.
INLINE Real compare_pixel(Real signal, Real background, Real counts, int loss, Fit* fit) {
  const Real model = signal + background, weight = counts < 0.0f ? (Real)(0) : (Real)(1);
  counts = fmax(counts, 0.0f);
  Real difference = -native_sqrt(counts), own, slope;
  if (loss == poisson_loss) {
    const Real ratio = native_divide(model + POISSON_OFFSET, counts + POISSON_OFFSET);
    difference += native_sqrt(model);
    own = 0.25f * (counts + POISSON_OFFSET) * tangent_over_log(ratio);
    slope = 0.25f * native_divide(model - counts, model + POISSON_OFFSET);
  } else {
    const Real inverse = native_rsqrt(model + 1e-30f);
    difference += model * inverse;
    own = 0.5f * difference * difference;
    slope = 0.5f * difference * inverse;
  }
  if (loss == noise_loss) own = misfit_of_noise(model);
  fit->loss += weight * own;
  fit->misfit += weight * difference * difference;
  fit->gain_slope += weight * slope * signal;
  return weight * slope;
}

INLINE Complex conj_times(Complex a, Complex b) {
  return times(conjugate_if(true, a), b);
}

INLINE global const float2* window_of(global const float2* unknowns, int object_columns,
                                      int2 corner) {
  return unknowns + OBJECT_START + corner.x * object_columns + corner.y;
}
