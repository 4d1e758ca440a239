// The FFT of a Line of any POINTS by LANES, with POINTS <= LANES = BINS: each lane transforms its
// points, and then each of the first POINTS lanes transforms one of those results over all lanes.
// Needs line.cl and small_dft.cl.

// An odd pitch keeps the exchange free of bank conflicts.
#define SLOT_PITCH (LANES | 1)
#define LINE_SLOTS (POINTS * SLOT_PITCH)
#define SLOT(point, lane) line.slots[((point)*SLOT_PITCH + (lane)) * line.slot_step]

// In place, a lane goes on to store where others have loaded.
#define EXCHANGE_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define UNROLLED _Pragma("unroll")

// exp(-2 pi i k / n), for the odd part n of each side.
constant float2 point_roots[] = {POINT_ROOTS};
constant float2 lane_roots[] = {LANE_ROOTS};

// Terms j and n - j share their cosine, and so do outputs k and n - k.
INLINE void odd_dft(Complex* x, int n, constant const float2* roots) {
  Complex sums[BINS / 2 + 1], differences[BINS / 2 + 1];
  const Complex first = x[0];
  UNROLLED for (int j = 1; j <= n / 2; ++j) {
    sums[j] = plus(x[j], x[n - j]);
    differences[j] = minus(x[j], x[n - j]);
    x[0] = plus(x[0], sums[j]);
  }
  UNROLLED for (int k = 1; k <= n / 2; ++k) {
    Complex even = first, odd = scaled(differences[1], roots[k].y);
    UNROLLED for (int j = 1; j <= n / 2; ++j) {
      even = plus(even, scaled(sums[j], roots[j * k % n].x));
      if (j > 1) odd = plus(odd, scaled(differences[j], roots[j * k % n].y));
    }
    x[k] = minus(even, times_minus_i(odd));
    x[n - k] = plus(even, times_minus_i(odd));
  }
}

// n is a power of two times an odd number. Having no common factor, they need no twiddles (Good
// and Thomas).
INLINE void any_dft(Complex* x, int n, constant const float2* roots) {
  const int even = n & -n, odd = n / even;
  Complex y[BINS];
  UNROLLED for (int i = 0; i < n; ++i) y[i] = x[(i / odd * odd + i % odd * even) % n];
  UNROLLED for (int j = 0; j < odd; ++j) small_dft(y + j, odd, even);
  UNROLLED for (int i = 0; i < even; ++i) odd_dft(y + i * odd, odd, roots);
  UNROLLED for (int k = 0; k < n; ++k) x[k] = y[k % even * odd + k % odd];
}

INLINE Complex twiddled(Complex z, int point, Line line) {
  return point == 0 ? z : times(z, from_pair(line.twiddles[point * LANES + line.lane]));
}

// From points to bins, not scaled. Every work-item of the group must call it.
INLINE void line_forward(Complex* x, Line line) {
  any_dft(x, POINTS, point_roots);
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_POINTS(p) SLOT(p, line.lane) = to_pair(twiddled(x[p], p, line));
  EXCHANGE_BARRIER();
  if (holds_bins(line)) {
    FOR_BINS(b) x[b] = from_pair(SLOT(line.lane, b));
    any_dft(x, BINS, lane_roots);
  }
}

// The same steps backwards.
INLINE void line_inverse(Complex* x, Line line) {
  barrier(CLK_LOCAL_MEM_FENCE);
  if (holds_bins(line)) {
    FOR_BINS(b) x[b] = swapped(x[b]);
    any_dft(x, BINS, lane_roots);
    FOR_BINS(b) SLOT(line.lane, b) = to_pair(x[b]);
  }
  EXCHANGE_BARRIER();
  FOR_POINTS(p) x[p] = twiddled(from_pair(SLOT(p, line.lane)), p, line);
  any_dft(x, POINTS, point_roots);
  FOR_POINTS(p) x[p] = swapped(x[p]);
}
