// sums[a] (+)= sum over some b of terms[b] exp(2 pi i sign a.b). Of a and b, one is a mode's
// numbers and the other a point in 2^-32 turns, so that their product wraps exactly. A work-item
// takes one a in four vectors, which share the phase factor.

kernel void direct_sums(global const uint4* sum_places, global Pair* sums, int sum_count,
                        global const uint4* term_places, global const Pair* terms, int term_count,
                        int first, int end, int vectors, int sign) {
  const int a = get_global_id(0);
  if (a >= sum_count) return;
  const uint4 place = sum_places[a] * (uint)sign;
  const int own = min(4, vectors - 4 * (int)get_global_id(1));
  sums += 4L * get_global_id(1) * sum_count + a;
  terms += 4L * get_global_id(1) * term_count;

  Pair totals[4] = {(Pair)0, (Pair)0, (Pair)0, (Pair)0};
  // Blocks keep the rounding of long sums small.
  for (int block = first; block < end; block += 128) {
    Pair parts[4] = {(Pair)0, (Pair)0, (Pair)0, (Pair)0};
    for (int b = block; b < min(block + 128, end); ++b) {
      const uint4 turns = place * term_places[b];
      const Pair factor = phase_factor(turns.x + turns.y + turns.z);
      for (int v = 0; v < 4; ++v)
        parts[v] += pair_times(terms[(long)min(v, own - 1) * term_count + b], factor);
    }
    for (int v = 0; v < 4; ++v) totals[v] += parts[v];
  }
  for (int v = 0; v < 4; ++v) {
    global Pair* sum = sums + (long)v * sum_count;
    if (v < own) *sum = first > 0 ? *sum + totals[v] : totals[v];
  }
}
