// The intensity of `count` fields together, over the middle half of their grid.
kernel void add_intensities(global const float2* fields, int count, int points,
                            global float* intensity) {
  const int index = get_global_id(0);
  if (index >= points / 2) return;
  float sum = 0;
  for (int field = 0; field < count; ++field) {
    const float2 value = fields[(size_t)field * points + points / 4 + index];
    sum += dot(value, value);
  }
  intensity[index] = sum;
}
