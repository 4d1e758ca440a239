// The steps of phase retrieval between its transforms. Images are [image][row][column].

#define FIND_PIXEL(count)             \
  const int pixel = get_global_id(0); \
  if (pixel >= (count)) return;       \
  const long at = get_global_id(1) * (count) + pixel

kernel void subtract_first(global const float* first, global float* second, int pixels) {
  FIND_PIXEL(pixels);
  second[at] -= first[at];
}

// From a pixel to its neighbour.
float phase_step(global const float* potential, global const float* intensity, int step) {
  return (potential[step] - potential[0]) /
         fmax((intensity[step] + intensity[0]) / 2, LEAST_TIE_INTENSITY);
}

// div(grad(potential) / intensity), with no flow through the image's edges.
kernel void phase_curvature(global const float* potential, global const float* intensity, int rows,
                            int columns, global float* curvature) {
  FIND_PIXEL(rows * columns);
  const int row = pixel / columns;
  const int column = pixel % columns;
  float sum = 0;
  if (column > 0) sum += phase_step(potential + at, intensity + at, -1);
  if (column + 1 < columns) sum += phase_step(potential + at, intensity + at, 1);
  if (row > 0) sum += phase_step(potential + at, intensity + at, -columns);
  if (row + 1 < rows) sum += phase_step(potential + at, intensity + at, columns);
  curvature[at] = sum;
}

// The mean of each image's first and last columns.
kernel void side_levels(global const float* images, int count, int rows, int columns,
                        global float* levels) {
  if (get_global_id(0) >= count) return;
  global const float* image = images + get_global_id(0) * rows * columns;
  float sum = 0;
  for (int row = 0; row < rows; ++row)
    sum += image[row * columns] + image[row * columns + columns - 1];
  levels[get_global_id(0)] = sum / (2 * rows);
}
