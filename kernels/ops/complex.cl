// Complex numbers with separate parts, so that the same code runs on scalars and on vectors.
// VECTORISED gives each part sixteen lanes, and DOUBLE doubles the precision.

#define INLINE static inline __attribute__((always_inline))

#if DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define VECTOR(lanes) double##lanes
#define LITERAL(digits) digits
#else
#define VECTOR(lanes) float##lanes
#define LITERAL(digits) digits##f
#endif

typedef VECTOR() Scalar;
// A complex number as memory holds it.
typedef VECTOR(2) Pair;

#ifdef VECTORISED
typedef VECTOR(16) Real;
#else
typedef Scalar Real;
#endif

// Rusticl 25 loses a struct that is stored in the first element of a private array.
#if defined(FOR_RUSTICL) && !defined(VECTORISED)
typedef Pair Complex;
#define re s0
#define im s1
#else
typedef struct {
  Real re, im;
} Complex;
#endif

INLINE Complex make_complex(Real re, Real im) {
  const Complex z = {re, im};
  return z;
}

INLINE Complex from_pair(Pair pair) {
  return make_complex(pair.x, pair.y);
}

#ifndef VECTORISED
INLINE Pair to_pair(Complex z) {
  return (Pair)(z.re, z.im);
}
#endif

INLINE Pair pair_times(Pair a, Pair b) {
  return (Pair)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

// exp(2 pi i turns), in units of 2^-64, so that products of turns drop their whole part exactly.
INLINE Pair unit_phasor(ulong turns) {
  const Scalar half_turns = (Scalar)(long)turns * LITERAL(0x1p-63);
  return (Pair)(cospi(half_turns), sinpi(half_turns));
}

// exp(2 pi i turns / 2^32), by the series of half the angle. The error is below 5e-7.
INLINE Pair phase_factor(int turns) {
  const float x = turns * (M_PI_F / 4294967296.0f);
  const float s = x * x;
  const float cosine =
      1 +
      s * (-1 / 2.0f +
           s * (1 / 24.0f + s * (-1 / 720.0f + s * (1 / 40320.0f + s * (-1 / 3628800.0f +
                                                                        s * (1 / 479001600.0f))))));
  const float sine =
      x *
      (1 + s * (-1 / 6.0f + s * (1 / 120.0f + s * (-1 / 5040.0f +
                                                   s * (1 / 362880.0f + s * (-1 / 39916800.0f))))));
  return (Pair)(cosine * cosine - sine * sine, 2 * cosine * sine);
}

INLINE Complex plus(Complex a, Complex b) {
  return make_complex(a.re + b.re, a.im + b.im);
}

INLINE Complex minus(Complex a, Complex b) {
  return make_complex(a.re - b.re, a.im - b.im);
}

INLINE Complex scaled(Complex z, Real factor) {
  return make_complex(z.re * factor, z.im * factor);
}

INLINE Complex times(Complex a, Complex b) {
  return make_complex(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

// sum + conj(a) b
INLINE Complex plus_conj_times(Complex sum, Complex a, Complex b) {
  return make_complex(a.re * b.re + (a.im * b.im + sum.re), a.re * b.im + (sum.im - a.im * b.re));
}

INLINE Complex times_minus_i(Complex z) {
  return make_complex(z.im, -z.re);
}

// |z|^2
INLINE Real power(Complex z) {
  return z.re * z.re + z.im * z.im;
}

// A forward transform between two swaps is the inverse transform.
INLINE Complex swapped(Complex z) {
  return make_complex(z.im, z.re);
}
