// One pass of Stockham's FFT along one axis, with one work-item for each result and no barriers.
// Earlier passes have made transforms of length `done`; this one joins `radix` of them:
//   result[k] = sum over q < radix of source[j + q length / radix] w^(q k), w = exp(-2 pi i /
//   joined)
// `step` elements lie between neighbours along the axis, and roots[n] is exp(-2 pi i n / length).
kernel void plain_fft_pass(global const Pair* source, global Pair* result, global const Pair* roots,
                           int length, int step, int done, int radix, int is_inverse) {
  const int in_line = get_global_id(0);
  if (in_line >= length * step) return;
  const size_t first = get_global_id(1) * length * step + in_line % step;
  const int k = in_line / step, joined = done * radix;
  const int j = k / joined * done + k % done;
  const int turn = k % joined * (length / joined);
  Pair sum = 0, lost = 0;
  for (int q = 0, root = 0; q < radix; ++q) {
    const Pair w = (Pair)(roots[root].x, is_inverse ? -roots[root].y : roots[root].y);
    // Kahan's sum keeps a large prime radix accurate.
    const Pair term =
        pair_times(source[first + (size_t)(j + q * (length / radix)) * step], w) - lost;
    const Pair next = sum + term;
    lost = (next - sum) - term;
    sum = next;
    root -= root < length - turn ? -turn : length - turn;
  }
  result[first + (size_t)k * step] = sum;
}
