// Back-projection about an axis that leans along the beam by the angle L. The voxel at x, y and z
// from the middle lands on
//   u = centre + x cos t - y sin t,   v = middle row + z cos L - (x sin t + y cos t) sin L

// A work-item takes one pixel of SLICES slices, which share u. The views are [view][row][column],
// and hold a band of the detector's rows. `first_v` is where the slab's first z lands in that band.
kernel void back_project_leaning(global const float* views, int count, int rows, int columns,
                                 global const float2* turns, int first_view, float centre,
                                 float first_v, float2 lean, int size, int slices,
                                 global float* slab) {
  const int pixel = get_global_id(0), first = get_global_id(1) * SLICES;
  if (pixel >= size * size) return;
  const float x = pixel % size - (size - 1) / 2.0f, y = pixel / size - (size - 1) / 2.0f;
  float sums[SLICES];
#pragma unroll
  for (int i = 0; i < SLICES; ++i) sums[i] = 0;
  for (int view = 0; view < count; ++view) {
    const float2 turn = turns[first_view + view];
    const float u = centre + x * turn.x - y * turn.y;
    const float lowest_v = first_v + first * lean.x - (x * turn.y + y * turn.x) * lean.y;
    // A view fades to zero within one pixel beyond its edges.
    const float inside = clamp(fmin(u + 1, columns - u), 0.0f, 1.0f);
    const int left = clamp((int)u, 0, max(columns - 2, 0));
    const float across = clamp(u - left, 0.0f, 1.0f);
    global const float* column = views + (long)view * rows * columns + left;
#pragma unroll
    for (int i = 0; i < SLICES; ++i) {
      const float v = lowest_v + i * lean.x;
      const int top = clamp((int)v, 0, rows - 1);
      global const float *upper = column + top * columns,
                         *lower = column + min(top + 1, rows - 1) * columns;
      const float value = mix(mix(upper[0], upper[1], across), mix(lower[0], lower[1], across),
                              clamp(v - top, 0.0f, 1.0f));
      sums[i] += inside * clamp(fmin(v + 1, rows - v), 0.0f, 1.0f) * value;
    }
  }
#pragma unroll
  for (int i = 0; i < SLICES; ++i) {
    if (first + i < slices) slab[(long)(first + i) * size * size + pixel] += sums[i];
  }
}
