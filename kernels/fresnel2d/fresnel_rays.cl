// One ray's wave at a pixel. With its depth d below the image, and u = (transverse offset / d)^2:
//   amplitude * falloff(u) * exp(2 pi i depth_turns (sqrt(1 + u) - 1))
// Needs phase.cl.

#define FOR(index, count) _Pragma("unroll") for (int index = 0; index < (count); ++index)

#if DOUBLE_RAYS
typedef double RayScalar;
#else
typedef float RayScalar;
#endif

typedef struct __attribute__((aligned(16))) {
  Stored x, z, inverse_depth, depth_turns;
  RayScalar direction, distance_over_depth;
  RayScalar amplitude[3][2];
} Ray;

// In wide loads, which compilers do not find for a struct.
INLINE Ray load_ray(global const Ray* source) {
#ifdef VECTORISED
  return *source;
#else
  union {
    Ray ray;
    uint4 words[sizeof(Ray) / 16];
  } copy;
  FOR(i, sizeof(Ray) / 16) copy.words[i] = ((global const uint4*)source)[i];
  return copy.ray;
#endif
}

// A work-item's first pixel, and the image's size. A unit is as many pixels as a Real has lanes.
typedef struct {
  int unit, row, column_units, row_units;
} Place;

INLINE Complex amplitude_of(const Ray* ray, int component) {
  return make_complex(ray->amplitude[component][0], ray->amplitude[component][1]);
}

// One axis's share of u.
INLINE Wide slope_squared(const Ray* ray, Wide pixel, Stored start) {
  return wide_square(wide_product(wide_difference(pixel, widen(start)), widen(ray->inverse_depth)));
}

// Obliquity over distance, times the depth.
INLINE Real falloff(const Ray* ray, Real u) {
#if NATIVE_SINE
  const Real cosine = native_rsqrt(1 + u);
#else
  const Real cosine = rsqrt(1 + u);
#endif
  return ((Scalar)ray->direction + (Scalar)ray->distance_over_depth * cosine) * cosine;
}

INLINE Wide turns_at(const Ray* ray, Wide u) {
  return times_excess(widen(ray->depth_turns), u);
}

INLINE Complex wave_at(const Ray* ray, Wide u) {
  return scaled(phasor(turns_at(ray, u)), falloff(ray, narrow(u)));
}
