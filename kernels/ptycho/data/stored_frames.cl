// What the kernels of every solver know about frames. Needs complex.cl.
//
// Frames are ROWS x COLUMNS. The probe has MODES, whose rows are PITCH apart. UNITARY is
// 1 / sqrt(ROWS COLUMNS).

#define FRAME_SIZE (ROWS * PITCH)
#define PROBE_SIZE (MODES * FRAME_SIZE)
#define FOR_MODES(mode) for (int mode = 0; mode < MODES; ++mode)

// Where frame group `index` of `frame_groups` starts among `count` frames.
INLINE int frame_group_start(int count, int index, int frame_groups) {
  return count / frame_groups * index + min(index, count % frame_groups);
}

// A tile of the object that some frames touch. Their list ends where the next tile's starts.
typedef struct {
  int number, list_start;
} Tile;

// Masked pixels decode to a negative count.
#if COUNTS_ARE_16_BIT
typedef ushort Stored;
#define DECODE(counts) ((counts) == 65535.0f ? -1.0f : (counts))
#else
typedef float Stored;
#define DECODE(counts) (counts)
#endif

// The mean of (sqrt(model) - sqrt(counts))^2 over Poisson's counts, fitted to 0.7%.
INLINE Real misfit_of_noise(Real model) {
  const Real m = fmin(model, 1e6f), root = sqrt(m);
  return m * (2 - 0.794f * root + m * (0.245f + 0.08f * m)) /
         (1 + 0.557f * root + m * (1.017f + m * (0.467f + 0.32f * m)));
}

// The amplitudes' squared difference, or what it would be from noise alone.
INLINE Real squared_misfit(Real model, Real counts, bool of_noise) {
  const Real difference = sqrt(model) - sqrt(counts);
  const Real misfit = of_noise ? misfit_of_noise(model) : difference * difference;
  return counts < 0.0f ? 0.0f : misfit;
}

INLINE Complex conjugate_if(bool condition, Complex z) {
  return make_complex(z.re, condition ? -z.im : z.im);
}

#ifdef VECTORISED
// Sixteen interleaved values, at any alignment.
INLINE Complex load_strip(global const float2* values) {
  const float16 low = vload16(0, (global const float*)values);
  const float16 high = vload16(1, (global const float*)values);
  return make_complex((float16)(low.even, high.even), (float16)(low.odd, high.odd));
}
#endif
