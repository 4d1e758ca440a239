// The yardstick on a CPU: FFresnel2D's sum as a plain loop, in double precision, on one core.
#define _GNU_SOURCE
#include <math.h>
#include <stddef.h>

// `rays` is (count, 18). `field` is (rows, columns, 3), complex.
void plain_fresnel(const double* rays, size_t count, double distance, const double* x,
                   size_t columns, const double* z, size_t rows, double* field) {
  for (const double* ray = rays; ray < rays + 18 * count; ray += 18) {
    double amplitude[3][2];
    for (int i = 0; i < 3; ++i) {
      amplitude[i][0] = ray[6 + i] * cos(ray[13]) + ray[15 + i] * cos(ray[14]);
      amplitude[i][1] = ray[6 + i] * sin(ray[13]) + ray[15 + i] * sin(ray[14]);
    }
    const double depth = distance - ray[1];
    for (size_t pixel = 0; pixel < rows * columns; ++pixel) {
      const double dx = x[pixel % columns] - ray[0];
      const double dz = z[pixel / columns] - ray[2];
      const double squared = dx * dx + dz * dz;
      const double path = sqrt(squared + depth * depth);
      const double gain = (ray[4] + distance / path) * ray[10] / (2 * M_PI * ray[12] * path);
      // The constant phase is left out: the C library is slow on large angles.
      double sine = 0;
      double cosine = 0;
      sincos(ray[10] * squared / (path + depth), &sine, &cosine);
      for (size_t i = 0; i < 3; ++i) {
        field[6 * pixel + 2 * i] += gain * (amplitude[i][0] * cosine - amplitude[i][1] * sine);
        field[6 * pixel + 2 * i + 1] += gain * (amplitude[i][0] * sine + amplitude[i][1] * cosine);
      }
    }
  }
}
