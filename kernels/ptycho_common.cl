// What every form of the frame update shares. Needs complex.cl.
//
// With psi = probe x window and the stack s, one iteration is
//   y = F(2 psi - s),   s <- psi + F^-1(gain(y) y),
// followed by the probe and object updates, each a ratio of sums over frames.
// A set of sums is three planes: the numerator's real and imaginary parts, and the denominator.
//
// Frames are ROWS x COLUMNS. The probe's rows are PITCH apart. UNITARY is 1 / sqrt(ROWS COLUMNS).

#define FRAME_SIZE (ROWS * PITCH)

// Masked pixels decode to a negative count.
#if COUNTS_ARE_16_BIT
typedef ushort Stored;
#define DECODE(counts) ((counts) == 65535.0f ? -1.0f : (counts))
#else
typedef float Stored;
#define DECODE(counts) (counts)
#endif

// (sqrt(counts) / |y| - 1) / (1 + beta), times the factors that two unscaled transforms lack.
// `weight` is UNITARY / (1 + beta). Masked pixels keep the model's value.
INLINE Real modulus_gain(Complex y, Real counts, float weight) {
  const Real gain = weight * (sqrt(counts) * rsqrt(power(y) + 1e-30f) - UNITARY);
  return counts < 0.0f ? 0.0f : gain;
}

// (|y| - sqrt(counts))^2 for an unscaled y
INLINE Real squared_misfit(Complex y, Real counts) {
  const Real difference = UNITARY * sqrt(power(y)) - sqrt(counts);
  return counts < 0.0f ? 0.0f : difference * difference;
}

// Where slice `index` of `slices` starts among `count` frames.
INLINE int slice_start(int count, int index, int slices) {
  return count / slices * index + min(index, count % slices);
}

// Corners are (row, column).
INLINE global const float2* window_at(global const float2* object, int object_pitch, int2 corner) {
  return object + corner.x * object_pitch + corner.y;
}

#ifndef VECTORISED
INLINE void store_sums(global float* sums, int plane, Complex numerator, float denominator,
                       int accumulate) {
  sums[0] = numerator.re + (accumulate ? sums[0] : 0.0f);
  sums[plane] = numerator.im + (accumulate ? sums[plane] : 0.0f);
  sums[2 * plane] = denominator + (accumulate ? sums[2 * plane] : 0.0f);
}
#endif
