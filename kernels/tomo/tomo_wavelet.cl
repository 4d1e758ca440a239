// The wavelet-Fourier ring filter. Stripes lie in the bands that are smooth along the views and
// sharp along the columns, and in their lowest harmonics. Only that part is found, built up again
// and subtracted. Images are [row][column], with a work-item for each element of the result.
// Needs tomo_columns.cl, and the low-pass filter `taps`.

#define TAPS 10

float high_tap(int i) {
  return i % 2 == 0 ? -taps[TAPS - 1 - i] : taps[TAPS - 1 - i];
}

kernel void smooth_down(SINOGRAM_PARAMETERS, global float* low) {
  const int column = get_global_id(0);
  const int row = get_global_id(1);
  if (column >= columns) return;
  float sum = 0;
  for (int i = 0; i < TAPS; ++i)
    sum += taps[i] * SINOGRAM[mirrored(2 * row + 1 - i, views) * columns + column];
  low[row * columns + column] = sum;
}

kernel void split_across(global const float* image, int columns, int halved, global float* low,
                         global float* high) {
  const int column = get_global_id(0);
  const int row = get_global_id(1);
  if (column >= halved) return;
  float2 sums = 0;
  for (int i = 0; i < TAPS; ++i) {
    sums += (float2)(taps[i], high_tap(i)) *
            image[row * columns + mirrored(2 * column + 1 - i, columns)];
  }
  low[row * halved + column] = sums.x;
  high[row * halved + column] = sums.y;
}

// roots[n] is exp(-2 pi i n / rows). A harmonic's share is exp(-k^2 / (2 sigma^2)).
kernel void find_harmonics(global const float* band, int rows, int columns,
                           global const float2* roots, float sigma, global float2* harmonics) {
  const int column = get_global_id(0);
  const int k = get_global_id(1);
  if (column >= columns) return;
  float2 sum = 0;
  for (int row = 0, turn = 0; row < rows; ++row, turn += turn + k < rows ? k : k - rows) {
    sum += band[row * columns + column] * roots[turn];
  }
  const float sides = k == 0 || 2 * k == rows ? 1 : 2;
  harmonics[k * columns + column] = sum * (sides * exp(-k * k / (2 * sigma * sigma)) / rows);
}

kernel void sum_harmonics(global const float2* harmonics, int count, int rows, int columns,
                          global const float2* roots, global float* band) {
  const int column = get_global_id(0);
  const int row = get_global_id(1);
  if (column >= columns) return;
  float sum = 0;
  for (int k = 0, turn = 0; k < count; ++k, turn += turn + row < rows ? row : row - rows) {
    const float2 terms = harmonics[k * columns + column] * roots[turn];
    sum += terms.x + terms.y;
  }
  band[row * columns + column] = sum;
}

kernel void join_across(global const float* low, int has_low, global const float* high, int halved,
                        int columns, global float* image) {
  const int column = get_global_id(0);
  const int row = get_global_id(1);
  if (column >= columns) return;
  float sum = 0;
  for (int i = 1 - column % 2; i < TAPS; i += 2) {
    const int at = row * halved + (column + i - 1) / 2;
    sum += (has_low ? taps[i] * low[at] : 0) + high_tap(i) * high[at];
  }
  image[row * columns + column] = sum;
}

// The result replaces the image, or is subtracted from it.
kernel void smooth_up(global const float* low, int subtracts, SINOGRAM_PARAMETERS) {
  const int column = get_global_id(0);
  const int row = get_global_id(1);
  if (column >= columns) return;
  float sum = 0;
  for (int i = 1 - row % 2; i < TAPS; i += 2)
    sum += taps[i] * low[(row + i - 1) / 2 * columns + column];
  global float* own = SINOGRAM + row * columns + column;
  *own = subtracts ? *own - sum : sum;
}
