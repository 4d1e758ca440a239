// Complex numbers with separate parts, so that the same code runs on scalars and on vectors.
// VECTORISED makes each part a float16.

#define INLINE static inline __attribute__((always_inline))

#ifdef VECTORISED
typedef float16 Real;
#else
typedef float Real;
#endif

typedef struct {
  Real re, im;
} Complex;

INLINE Complex make_complex(Real re, Real im) {
  const Complex z = {re, im};
  return z;
}

INLINE Complex from_pair(float2 pair) {
  return make_complex(pair.x, pair.y);
}

#ifndef VECTORISED
INLINE float2 to_pair(Complex z) {
  return (float2)(z.re, z.im);
}
#endif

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
