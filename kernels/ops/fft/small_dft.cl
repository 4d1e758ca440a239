// Forward DFTs of x[0], x[step], ... in registers, in place and in natural order.
// Needs complex.cl.

// cos(2 pi k / 32)
constant Scalar cosines[9] = {1,
                              LITERAL(0.98078528040323045),
                              LITERAL(0.92387953251128676),
                              LITERAL(0.83146961230254524),
                              LITERAL(0.70710678118654752),
                              LITERAL(0.55557023301960222),
                              LITERAL(0.38268343236508977),
                              LITERAL(0.19509032201612827),
                              0};

// z exp(-2 pi i k / 32), for a constant k below 24
INLINE Complex turned(Complex z, int k) {
  if (k >= 8) z = times_minus_i(z);
  if (k >= 16) z = times_minus_i(z);
  if (k % 8 == 0) return z;
  if (k % 8 == 4) return scaled(make_complex(z.re + z.im, z.im - z.re), cosines[4]);
  return times(z, make_complex(cosines[k % 8], -cosines[8 - k % 8]));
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
    y[k + 4] = turned(x[(2 * k + 1) * step], 4 * k);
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
    for (int n = 0; n < 4; ++n) y[k + 4 * n] = turned(x[(4 * k + n) * step], 2 * n * k);
    dft4(y + k, 4);
  }
#pragma unroll
  for (int k = 0; k < 16; ++k) x[k * step] = y[k];
}

INLINE void dft32(Complex* x, int step) {
  Complex y[32];
#pragma unroll
  for (int n = 0; n < 4; ++n) dft8(x + n * step, 4 * step);
#pragma unroll
  for (int k = 0; k < 8; ++k) {
#pragma unroll
    for (int n = 0; n < 4; ++n) y[k + 8 * n] = turned(x[(4 * k + n) * step], n * k);
    dft4(y + k, 8);
  }
#pragma unroll
  for (int k = 0; k < 32; ++k) x[k * step] = y[k];
}

INLINE void small_dft(Complex* x, int step, int radix) {
  if (radix == 2) dft2(x, step);
  if (radix == 4) dft4(x, step);
  if (radix == 8) dft8(x, step);
  if (radix == 16) dft16(x, step);
  if (radix == 32) dft32(x, step);
}
