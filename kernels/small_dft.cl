// Forward DFTs of x[0], x[step], ... in registers, in place and in natural order.
// Needs complex.cl.

// z exp(-2 pi i k / 16), for k < 10
INLINE Complex turned(Complex z, int k) {
  const float c = 0.923879533f, s = 0.382683432f, h = 0.707106781f;
  switch (k) {
    case 1:
      return times(z, make_complex(c, -s));
    case 2:
      return scaled(make_complex(z.re + z.im, z.im - z.re), h);
    case 3:
      return times(z, make_complex(s, -c));
    case 4:
      return times_minus_i(z);
    case 6:
      return scaled(make_complex(z.im - z.re, -z.re - z.im), h);
    case 9:
      return times(z, make_complex(-c, s));
    default:
      return z;
  }
}

INLINE void dft2(Complex* x, int step) {
  const Complex first = x[0];
  x[0] = plus(first, x[step]);
  x[step] = minus(first, x[step]);
}

INLINE void dft4(Complex* x, int step) {
  const Complex even_sum = plus(x[0], x[2 * step]);
  const Complex even_difference = minus(x[0], x[2 * step]);
  const Complex odd_sum = plus(x[step], x[3 * step]);
  const Complex odd_difference = times_minus_i(minus(x[step], x[3 * step]));
  x[0] = plus(even_sum, odd_sum);
  x[step] = plus(even_difference, odd_difference);
  x[2 * step] = minus(even_sum, odd_sum);
  x[3 * step] = minus(even_difference, odd_difference);
}

INLINE void dft8(Complex* x, int step) {
  Complex y[8];
  dft4(x, 2 * step);
  dft4(x + step, 2 * step);
#pragma unroll
  for (int k = 0; k < 4; ++k) {
    y[k] = x[2 * k * step];
    y[k + 4] = turned(x[(2 * k + 1) * step], 2 * k);
    dft2(y + k, 4);
  }
#pragma unroll
  for (int k = 0; k < 8; ++k) x[k * step] = y[k];
}

INLINE void dft16(Complex* x, int step) {
  Complex y[16];
#pragma unroll
  for (int n = 0; n < 4; ++n) dft4(x + n * step, 4 * step);
#pragma unroll
  for (int k = 0; k < 4; ++k) {
#pragma unroll
    for (int n = 0; n < 4; ++n) y[k + 4 * n] = turned(x[(4 * k + n) * step], n * k);
    dft4(y + k, 4);
  }
#pragma unroll
  for (int k = 0; k < 16; ++k) x[k * step] = y[k];
}

INLINE void small_dft(Complex* x, int step, int radix) {
  if (radix == 2) dft2(x, step);
  if (radix == 4) dft4(x, step);
  if (radix == 8) dft8(x, step);
  if (radix == 16) dft16(x, step);
}
