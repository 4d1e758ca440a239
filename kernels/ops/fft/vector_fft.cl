// Stages of an in-place FFT of sixteen lines at once, one in each vector lane. Forward is by
// decimation in frequency, and the inverse undoes its stages in reverse, so nothing is reordered.
// Needs complex.cl and small_dft.cl. `roots` holds exp(-2 pi i k / length). Without VECTORISED
// there are only the butterflies.

INLINE Complex root_at(constant Scalar* roots, int k) {
  return make_complex(roots[2 * k], roots[2 * k + 1]);
}

// Any odd radix. Sums and differences of mirrored inputs save three quarters of the products.
INLINE void odd_dft(Complex* x, Complex* folded, int radix, constant Scalar* roots, int length) {
  const Complex first = x[0];
  for (int n = 1; 2 * n < radix; ++n) {
    folded[n] = plus(x[n], x[radix - n]);
    folded[radix - n] = minus(x[n], x[radix - n]);
    x[0] = plus(x[0], folded[n]);
  }
  for (int k = 1; 2 * k < radix; ++k) {
    Complex even = first;
    Complex odd = make_complex(0, 0);
    for (int n = 1, turn = k; 2 * n < radix; ++n) {
      const Complex root = root_at(roots, turn * (length / radix));
      even = plus(even, scaled(folded[n], root.re));
      odd = minus(odd, scaled(folded[radix - n], root.im));
      turn += turn + k < radix ? k : k - radix;
    }
    x[k] = plus(even, times_minus_i(odd));
    x[radix - k] = minus(even, times_minus_i(odd));
  }
}

// Butterfly k of a block, whose elements are `step` apart. It is a macro, so that the arrays and
// loops have the radix as their size.
#define FFT_BUTTERFLY(first, step, k, roots, length, block, radix, inverse) \
  Complex x[radix], folded[radix];                                          \
  _Pragma("unroll 8") for (int n = 0; n < radix; ++n) {                     \
    x[n] = inverse ? swapped(first[n * (step)]) : first[n * (step)];        \
    if (inverse && n > 0 && block > radix) {                                \
      x[n] = times(x[n], root_at(roots, n * k * (length / block)));         \
    }                                                                       \
  }                                                                         \
  if (radix % 2 == 0) {                                                     \
    small_dft(x, 1, radix);                                                 \
  } else {                                                                  \
    odd_dft(x, folded, radix, roots, length);                               \
  }                                                                         \
  _Pragma("unroll 8") for (int n = 0; n < radix; ++n) {                     \
    if (!inverse && n > 0 && block > radix) {                               \
      x[n] = times(x[n], root_at(roots, n * k * (length / block)));         \
    }                                                                       \
    first[n * (step)] = inverse ? swapped(x[n]) : x[n];                     \
  }

#ifdef VECTORISED
#define VECTOR_FFT_STAGE(roots, length, block, radix, inverse)                      \
  for (int start = 0; start < length; start += block) {                             \
    for (int k = 0; k < block / radix; ++k) {                                       \
      global Complex* first = line + start + k;                                     \
      FFT_BUTTERFLY(first, block / radix, k, roots, length, block, radix, inverse); \
    }                                                                               \
  }

// Four rounds of separating even from odd elements transpose a 16 x 16 block.
INLINE void transpose(float16* rows) {
#pragma unroll
  for (int pass = 0; pass < 4; ++pass) {
    float16 next[16];
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      next[i] = (float16)(rows[2 * i].even, rows[2 * i + 1].even);
      next[i + 8] = (float16)(rows[2 * i].odd, rows[2 * i + 1].odd);
    }
#pragma unroll
    for (int i = 0; i < 16; ++i) rows[i] = next[i];
  }
}

// Lane j of to[i] becomes lane i of from[j].
INLINE void transpose_block(global const Complex* from, global Complex* to) {
  for (int part = 0; part < 2; ++part) {
    float16 rows[16];
#pragma unroll
    for (int i = 0; i < 16; ++i) rows[i] = ((global const float16*)from)[2 * i + part];
    transpose(rows);
#pragma unroll
    for (int i = 0; i < 16; ++i) ((global float16*)to)[2 * i + part] = rows[i];
  }
}
#endif
