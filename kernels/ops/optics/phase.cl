// Phases of many turns. A Wide number has 48 bits or more: it is a double, or with PAIRED the sum
// of two floats. Memory holds it as a Stored. Needs complex.cl.

#ifdef VECTORISED
#define REAL_LANES 16
#define IN_LANES(name) name##16
#else
#define REAL_LANES 1
#define IN_LANES(name) name
#endif

#if PAIRED

typedef float2 Stored;
#if defined(FOR_RUSTICL) && !defined(VECTORISED)
typedef float2 Wide;
#define high s0
#define low s1
#else
typedef struct {
  Real high, low;
} Wide;
#endif

INLINE Wide make_wide(Real high, Real low) {
  const Wide x = {high, low};
  return x;
}

INLINE Wide widen(Stored x) {
  return make_wide(x.x, x.y);
}

INLINE Wide exactly(float x) {
  return make_wide(x, 0);
}

INLINE Real narrow(Wide x) {
  return x.high;
}

// From REAL_LANES neighbours.
INLINE Wide load_wide(global const Stored* x) {
#ifdef VECTORISED
  const float16 a = vload16(0, (global const float*)x), b = vload16(1, (global const float*)x);
  return make_wide((float16)(a.even, b.even), (float16)(a.odd, b.odd));
#else
  return widen(*x);
#endif
}

// What rounding took from sum = a + b.
#define SUM_ERROR(a, b, sum) (((a) - ((sum) - ((sum) - (a)))) + ((b) - ((sum) - (a))))

INLINE Wide normalised(Real high, Real low) {
  const Real sum = high + low;
  return make_wide(sum, low - (sum - high));
}

INLINE Wide wide_sum(Wide a, Wide b) {
  const Real sum = a.high + b.high;
  return normalised(sum, SUM_ERROR(a.high, b.high, sum) + (a.low + b.low));
}

INLINE Wide wide_difference(Wide a, Wide b) {
  return wide_sum(a, make_wide(-b.high, -b.low));
}

INLINE Wide wide_product(Wide a, Wide b) {
  // A plain product could be fused with the sums that follow, and be rounded differently in each.
  const Real product = fma(a.high, b.high, (Real)0);
  return normalised(product, fma(a.high, b.high, -product) + (a.high * b.low + a.low * b.high));
}

INLINE Wide wide_quotient(Wide a, Wide b) {
  const Real first = a.high / b.high;
  return normalised(first, wide_difference(a, wide_product(b, make_wide(first, 0))).high / b.high);
}

INLINE Wide wide_sqrt(Wide x) {
  const Wide first = make_wide(sqrt(x.high), 0);
  return normalised(first.high,
                    wide_difference(x, wide_product(first, first)).high / (2 * first.high));
}

INLINE Real fraction(Wide turns) {
  const Real rest = (turns.high - rint(turns.high)) + (turns.low - rint(turns.low));
  return rest - rint(rest);
}

INLINE Stored stored_plus(Stored a, Scalar b) {
  const float sum = a.x + b;
  return (Stored)(sum, a.y + SUM_ERROR(a.x, b, sum));
}

INLINE Stored stored_sum(Stored a, Stored b) {
  return stored_plus(stored_plus(a, b.x), b.y);
}

#else

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double Stored;
typedef IN_LANES(double) Wide;

#define widen(x) ((Wide)(x))
#define exactly(x) ((Wide)(x))
#define wide_sum(a, b) ((a) + (b))
#define wide_difference(a, b) ((a) - (b))
#define wide_product(a, b) ((a) * (b))
#define wide_quotient(a, b) ((a) / (b))
#define wide_sqrt(x) sqrt(x)
#define stored_plus(a, b) ((a) + (b))
#define stored_sum(a, b) ((a) + (b))
#ifdef VECTORISED
#define load_wide(x) vload16(0, x)
#else
#define load_wide(x) (*(x))
#endif

#if DOUBLE
#define narrow(x) (x)
#define fraction(turns) ((turns)-rint(turns))
#else
#define narrow(x) IN_LANES(convert_float)(x)

// Adding 1.5 * 2^29 leaves the fraction in the last 23 bits, which is quicker than a conversion.
INLINE Real fraction(Wide turns) {
  const IN_LANES(uint) bits = IN_LANES(convert_uint)(IN_LANES(as_ulong)(turns + 805306368.5));
  return IN_LANES(as_float)((bits & 0x7fffffU) | 0x3f800000U) - 1.5f;
}
#endif

#endif

// exp(2 pi i turns)
INLINE Complex phasor(Wide turns) {
  const Real half_angle = LITERAL(3.141592653589793) * fraction(turns);
#if NATIVE_SINE
  return make_complex(native_cos(2 * half_angle), native_sin(2 * half_angle));
#else
  // Taylor's series of half the angle, then its square.
  enum { ORDER = DOUBLE ? 22 : 12 };
  Scalar coefficients[ORDER + 1] = {1};
#pragma unroll
  for (int n = 1; n <= ORDER; ++n) coefficients[n] = coefficients[n - 1] / (n % 2 ? n : -n);
  const Real square = half_angle * half_angle;
  Real cosine = coefficients[ORDER], sine = 0;
#pragma unroll
  for (int n = ORDER - 2; n >= 0; n -= 2) {
    cosine = cosine * square + coefficients[n];
    sine = n == ORDER - 2 ? (Real)coefficients[n + 1] : sine * square + coefficients[n + 1];
  }
  sine *= half_angle;
  return make_complex(cosine * cosine - sine * sine, 2 * sine * cosine);
#endif
}

// length (sqrt(1 + u) - 1): how much longer a slanted path is. By SERIES_TERMS terms, unless that
// is 0. The length goes into the coefficients, which many paths share.
INLINE Wide times_excess(Wide length, Wide u) {
#if SERIES_TERMS
  const float binomials[] = {1 / 0x1p1f,    -1 / 0x1p3f,     1 / 0x1p4f,     -5 / 0x1p7f,
                             7 / 0x1p8f,    -21 / 0x1p10f,   33 / 0x1p11f,   -429 / 0x1p15f,
                             715 / 0x1p16f, -2431 / 0x1p18f, 4199 / 0x1p19f, -29393 / 0x1p22f};
  Wide series = wide_product(length, exactly(binomials[SERIES_TERMS - 1]));
#pragma unroll
  for (int n = SERIES_TERMS - 2; n >= 0; --n) {
    series = wide_sum(wide_product(series, u), wide_product(length, exactly(binomials[n])));
  }
  return wide_product(series, u);
#else
  return wide_quotient(wide_product(length, u),
                       wide_sum(exactly(1), wide_sqrt(wide_sum(exactly(1), u))));
#endif
}

INLINE Wide wide_square(Wide x) {
  return wide_product(x, x);
}

// sum + a b
INLINE Complex plus_times(Complex sum, Complex a, Complex b) {
  return make_complex(a.re * b.re + (sum.re - a.im * b.im), a.re * b.im + (a.im * b.re + sum.im));
}
