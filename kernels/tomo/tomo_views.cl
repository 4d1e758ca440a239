// Steps of the pass over whole projections. Images are [view][row][column].

// Of the pixels in the 3 x 3 around this one.
float median_around(global const float* image, int row, int column, int rows, int columns) {
  float sorted[9];
  int count = 0;
  for (int y = max(row - 1, 0); y <= min(row + 1, rows - 1); ++y) {
    for (int x = max(column - 1, 0); x <= min(column + 1, columns - 1); ++x) {
      const float value = image[y * columns + x];
      int place = count++;
      for (; place > 0 && sorted[place - 1] > value; --place) sorted[place] = sorted[place - 1];
      sorted[place] = value;
    }
  }
  return sorted[(count - 1) / 2];
}

// A zinger stands far above the ring of pixels two away. A bright line crosses that ring twice, so
// the ring's second highest value tells the two apart.
kernel void remove_zingers(global const float* images, int rows, int columns, global float* results,
                           global uint* count) {
  const int pixel = get_global_id(0);
  if (pixel >= rows * columns) return;
  const int row = pixel / columns, column = pixel % columns;
  global const float* image = images + get_global_id(1) * rows * columns;
  float2 high = -INFINITY, low = INFINITY;
  int ring = 0;
  for (int y = max(row - 2, 0); y <= min(row + 2, rows - 1); ++y) {
    for (int x = column - 2; x <= column + 2; x += abs(y - row) == 2 ? 1 : 4) {
      if (x < 0 || x >= columns) continue;
      const float value = image[y * columns + x];
      high = (float2)(fmax(high.x, value), fmax(high.y, fmin(high.x, value)));
      low = (float2)(fmin(low.x, value), fmin(low.y, fmax(low.x, value)));
      ++ring;
    }
  }
  const float top = ring < FULL_RING ? high.x : high.y, bottom = ring < FULL_RING ? low.x : low.y;
  float value = image[pixel];
  if (ring > 0 && value > top + ZINGER_SPREADS * (top - bottom) + ZINGER_SHARE * fabs(top)) {
    value = median_around(image, row, column, rows, columns);
    atomic_inc(count);
  }
  results[get_global_id(1) * rows * columns + pixel] = value;
}

kernel void keep_rows(global const float* images, int pixels, int first_kept, int kept,
                      global const float* levels, global float* results) {
  const int pixel = get_global_id(0);
  if (pixel >= kept) return;
  results[get_global_id(1) * kept + pixel] =
      images[get_global_id(1) * pixels + first_kept + pixel] - levels[get_global_id(1)];
}
