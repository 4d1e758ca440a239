// Projection matching. tomo/align/matcher.hpp names the terms. Sinograms are [row][view][column].

#define PRODUCTS (TERMS * (TERMS + 1) / 2)

// A sample is nowhere negative, and lies within the circle that every view sees.
kernel void constrain(global float* slices, int size, int is_positive) {
  const int pixel = get_global_id(0);
  if (pixel >= size * size) return;
  const int x = 2 * (pixel % size) - (size - 1), y = 2 * (pixel / size) - (size - 1);
  global float* own = slices + get_global_id(1) * size * size + pixel;
  if (x * x + y * y > size * size || (is_positive && *own < 0)) *own = 0;
}

// It fades toward the frame's edges, and toward those of the shifted view.
float weight_at(int place, float shift, int length) {
  const float room = fmin(place + fmin(shift, 0), length - 1 - place - fmax(shift, 0));
  return clamp(room / 2 - 0.25f, 0.0f, 1.0f);
}

// A work-item sums one column of one view, into [view][product][column]. The measured view is
// smoothed as the filter has smoothed the model.
kernel void sum_products(global const float* measured, global const float* model, int rows,
                         int columns, global const float2* shifts, float2 pivot, float aspect,
                         global float* sums) {
  const int column = get_global_id(0), view = get_global_id(1);
  if (column >= columns) return;
  const long pitch = get_global_size(1) * columns;
  const int left = column > 0, right = column + 1 < columns;
  const float across = weight_at(column, shifts[view].y, columns);
  float own[PRODUCTS];
#pragma unroll
  for (int n = 0; n < PRODUCTS; ++n) own[n] = 0;
  for (int row = 0; row < rows; ++row) {
    const long at = row * pitch + view * columns + column;
    const float weight = across * (rows < LEAST_ROWS ? 1 : weight_at(row, shifts[view].x, rows));
    const float row_slope =
        rows < LEAST_ROWS
            ? 0
            : (model[at + (row + 1 < rows) * pitch] - model[at - (row > 0) * pitch]) / 2;
    const float column_slope = (model[at + right] - model[at - left]) / 2;
    const float terms[TERMS] = {
        1,
        (row - pivot.x) / rows,
        (column - pivot.y) / columns,
        row_slope,
        column_slope,
        column_slope * (row - pivot.x) * aspect - row_slope * (column - pivot.y) / aspect,
        (measured[at - left] + 2 * measured[at] + measured[at + right]) / 4 - model[at]};
#pragma unroll
    for (int i = 0; i < TERMS; ++i) {
#pragma unroll
      for (int j = 0; j < TERMS; ++j) {
        if (j >= i) own[i * TERMS - i * (i + 1) / 2 + j] += weight * terms[i] * terms[j];
      }
    }
  }
#pragma unroll
  for (int n = 0; n < PRODUCTS; ++n) sums[((long)view * PRODUCTS + n) * columns + column] = own[n];
}
