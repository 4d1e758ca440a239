// One line of an FFT, held in the registers of LANES work-items of a group. Point p of lane l is
// element l + LANES p. Of its transform, bin b of lane l is frequency l + BIN_LANES b, and the
// lanes from BIN_LANES on hold nothing. line_fft.cl or rectangle_fft.cl follows.

#define LINE_LENGTH (POINTS * LANES)
#define BIN_LANES (LINE_LENGTH / BINS)

#define FOR_POINTS(p) _Pragma("unroll") for (int p = 0; p < POINTS; ++p)
#define FOR_BINS(b) _Pragma("unroll") for (int b = 0; b < BINS; ++b)

// SPLIT_EXCHANGE halves the local memory: real and imaginary parts take turns.
#if SPLIT_EXCHANGE
typedef Scalar Slot;
#else
typedef Pair Slot;
#endif

typedef struct {
  int lane;
  local Slot* slots;
  int slot_step;
  global const Pair* twiddles;
} Line;

INLINE bool holds_bins(Line line) {
  return BIN_LANES == LANES || line.lane < BIN_LANES;
}
