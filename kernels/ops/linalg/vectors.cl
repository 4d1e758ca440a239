// Elementwise steps on vectors of floats. A complex number is two of them.

// `result` may be x or y.
kernel void combine(global float* result, float a, global const float* x, float b,
                    global const float* y, int count) {
  const int i = get_global_id(0);
  if (i < count) result[i] = a * x[i] + b * y[i];
}

// ADMM's step for an L1 norm over groups of floats, over-relaxed. With v = mixed + multipliers,
// split = v max(0, 1 - threshold / |v|), and multipliers = v - split. `image` enters as the
// sparsifier's result, and leaves as split - multipliers.
kernel void shrink_groups(global float* image, global float* split, global float* multipliers,
                          int groups, int size, float threshold, float relaxation) {
  if (get_global_id(0) >= groups) return;
  const int first = get_global_id(0) * size;
  float power = 0;
  for (int i = first; i < first + size; ++i) {
    multipliers[i] += relaxation * image[i] + (1 - relaxation) * split[i];
    power += multipliers[i] * multipliers[i];
  }
  const float norm = sqrt(power);
  const float kept = norm > threshold ? 1 - threshold / norm : 0;
  for (int i = first; i < first + size; ++i) {
    split[i] = kept * multipliers[i];
    multipliers[i] -= split[i];
    image[i] = split[i] - multipliers[i];
  }
}
