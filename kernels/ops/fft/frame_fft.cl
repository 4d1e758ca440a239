// The FFT of a whole frame of SIDE x SIDE, 64 or 128, in the registers of one group. It has three
// stages, and two exchanges through local memory. Needs complex.cl and small_dft.cl.
//
// Register k of work-item t holds pixel t + FRAME_ITEMS k. Write that pixel as row g + 4 k and
// column c + 16 j. The stages transform over k, over g and j, and over c. FrameFft::bin_at says
// where each frequency ends up. Some bins come out negated, which the inverse undoes.

#define FRAME_ITEMS (4 * SIDE)
#define REGISTERS (SIDE / 4)
#define BLOCKS (SIDE / 16)
#define HALVES (REGISTERS / 16)
// The padding keeps both exchanges free of bank conflicts.
#define EXCHANGE_PITCH (16 * 17)
#define EXCHANGE_FLOATS (REGISTERS * EXCHANGE_PITCH)

#define FOR_EACH(k, count) _Pragma("unroll") for (int k = 0; k < (count); ++k)

// Sixteen values of one part at a time: a whole frame is more than local memory holds.
#define EXCHANGE_PART(part)                    \
  barrier(CLK_LOCAL_MEM_FENCE);                \
  FOR_EACH(i, 16) to[i * to_step] = x[i].part; \
  barrier(CLK_LOCAL_MEM_FENCE);                \
  FOR_EACH(i, 16) x[i].part = from[i * from_step]

INLINE void exchange(Complex* x, local float* to, int to_step, local const float* from,
                     int from_step) {
  EXCHANGE_PART(re);
  EXCHANGE_PART(im);
}

// Between the first two stages. With two halves, the upper work-items hold theirs swapped, so that
// every work-item gives and takes the same registers in each round.
INLINE void exchange_across_rows(Complex* x, local float* room, int t, bool back) {
  FOR_EACH(h, HALVES) {
    local float* first = room + (h ^ (t >> 8)) * 16 * EXCHANGE_PITCH + (t & 255);
    local float* second = room + (t >> 4) * EXCHANGE_PITCH + (t & 15);
    if (!back) exchange(x + 16 * h, first, EXCHANGE_PITCH, second, 16);
    if (back) exchange(x + 16 * h, second, 16, first, EXCHANGE_PITCH);
  }
}

// A transpose among sixteen neighbours, which is its own inverse.
INLINE void exchange_within_rows(Complex* x, local float* room, int t) {
  room += (t >> 4) * EXCHANGE_PITCH;
  FOR_EACH(h, HALVES) exchange(x + 16 * h, room + (t & 15), 17, room + (t & 15) * 17, 1);
}

// Negating the odd inputs swaps the halves of the output.
INLINE void swap_halves_of_transform(Complex* x, int t) {
  if (HALVES > 1) FOR_EACH(k, REGISTERS / 2) x[2 * k + 1] = scaled(x[2 * k + 1], t >> 8 ? -1 : 1);
}

// The twiddles are [g][register] for the rows, and then [frequency of j][c] for the columns.
INLINE void twiddle_rows(Complex* x, global const float2* twiddles, int t) {
  FOR_EACH(k, REGISTERS) x[k] = times(x[k], from_pair(twiddles[t / SIDE * REGISTERS + k]));
}

INLINE void twiddle_columns(Complex* x, global const float2* twiddles, int t) {
  FOR_EACH(j, BLOCKS) {
    const Complex factor = from_pair(twiddles[SIDE + 16 * j + (t & 15)]);
    if (j > 0) FOR_EACH(g, 4) x[g * BLOCKS + j] = times(x[g * BLOCKS + j], factor);
  }
}

INLINE void middle_stage(Complex* x) {
  FOR_EACH(j, BLOCKS) dft4(x + j, BLOCKS);
  FOR_EACH(g, 4) small_dft(x + g * BLOCKS, 1, BLOCKS);
}

// Not scaled. Every work-item of the group must call these two.
INLINE void frame_forward(Complex* x, local float* room, global const float2* twiddles) {
  const int t = get_local_id(0);
  swap_halves_of_transform(x, t);
  small_dft(x, 1, REGISTERS);
  twiddle_rows(x, twiddles, t);
  exchange_across_rows(x, room, t, false);
  middle_stage(x);
  twiddle_columns(x, twiddles, t);
  exchange_within_rows(x, room, t);
  FOR_EACH(h, HALVES) dft16(x + 16 * h, 1);
}

INLINE void frame_inverse(Complex* x, local float* room, global const float2* twiddles) {
  const int t = get_local_id(0);
  FOR_EACH(k, REGISTERS) x[k] = swapped(x[k]);
  FOR_EACH(h, HALVES) dft16(x + 16 * h, 1);
  exchange_within_rows(x, room, t);
  twiddle_columns(x, twiddles, t);
  middle_stage(x);
  exchange_across_rows(x, room, t, true);
  twiddle_rows(x, twiddles, t);
  small_dft(x, 1, REGISTERS);
  swap_halves_of_transform(x, t);
  FOR_EACH(k, REGISTERS) x[k] = swapped(x[k]);
}

// The row and column frequency in a register, after frame_forward.
INLINE int2 frame_bin(int t, int k) {
  const int middle = k / 16 * 16 + (t & 15);
  return (int2)((t >> 4) + REGISTERS * (middle / BLOCKS), middle % BLOCKS + BLOCKS * (k % 16));
}
