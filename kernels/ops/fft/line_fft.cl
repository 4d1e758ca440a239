// A Stockham FFT of a Line whose length is a power of two. Its bins lie as its points do. Needs
// line.cl and small_dft.cl.

// One spare slot after every POINTS keeps the exchanges free of bank conflicts.
#define LINE_SLOTS (LINE_LENGTH + LANES)

// A lane does POINTS / radix butterflies; butterfly b takes every (POINTS / radix)-th point from b.
INLINE void line_butterflies(Complex* x, int radix) {
  FOR_POINTS(b) {
    if (b < POINTS / radix) small_dft(x + b, POINTS / radix, radix);
  }
}

// Element index + offset is in slot_of(index) + slot_of(offset), for every pair used below.
// The offsets are constants, so that each access needs no address of its own.
INLINE int slot_of(int index, Line line) {
  return (index + index / POINTS) * line.slot_step;
}

#define EXCHANGE(give, take)                                                            \
  barrier(CLK_LOCAL_MEM_FENCE);                                                         \
  FOR_POINTS(p) {                                                                       \
    const int butterflies = POINTS / radix;                                             \
    to[slot_of(p % butterflies * LANES * radix + p / butterflies * done, line)] = give; \
  }                                                                                     \
  barrier(CLK_LOCAL_MEM_FENCE);                                                         \
  FOR_POINTS(p) {                                                                       \
    const Slot slot = from[slot_of(p * LANES, line)];                                   \
    take;                                                                               \
  }

// Hands the outputs of a stage to the lanes that need them next.
// `done` is the product of the earlier radices.
INLINE void line_exchange(Complex* x, Line line, int radix, int done) {
  local Slot* to = line.slots + slot_of(line.lane / done * done * radix + line.lane % done, line);
  local const Slot* from = line.slots + slot_of(line.lane, line);
#if SPLIT_EXCHANGE
  EXCHANGE(x[p].re, x[p].re = slot);
  EXCHANGE(x[p].im, x[p].im = slot);
#else
  EXCHANGE(to_pair(x[p]), x[p] = from_pair(slot));
#endif
}

// The factors repeat after `done` lanes; reading the first of them spares the cache.
INLINE void line_twiddle(Complex* x, Line line, int radix, int done, int table) {
  global const Pair* mine = line.twiddles + table * LINE_LENGTH + (uint)line.lane % done;
  FOR_POINTS(p) {
    if (p >= POINTS / radix) x[p] = times(x[p], from_pair(mine[p * LANES]));
  }
}

// Not scaled. Every work-item of the group must call it.
INLINE void line_forward(Complex* x, Line line) {
  line_butterflies(x, POINTS);
  line_exchange(x, line, POINTS, 1);
  line_twiddle(x, line, SECOND_RADIX, POINTS, 0);
  line_butterflies(x, SECOND_RADIX);
#if THIRD_RADIX > 1
  line_exchange(x, line, SECOND_RADIX, POINTS);
  line_twiddle(x, line, THIRD_RADIX, POINTS * SECOND_RADIX, 1);
  line_butterflies(x, THIRD_RADIX);
#endif
}

INLINE void line_inverse(Complex* x, Line line) {
  FOR_POINTS(p) x[p] = swapped(x[p]);
  line_forward(x, line);
  FOR_POINTS(p) x[p] = swapped(x[p]);
}
