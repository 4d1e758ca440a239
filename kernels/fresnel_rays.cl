// One ray's wave at a pixel. With its depth d below the image, and u = (transverse offset / d)^2:
//   amplitude * falloff(u) * exp(2 pi i depth_turns excess(u))
// Needs phase.cl.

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
  return wide_product(widen(ray->depth_turns), excess(u));
}

INLINE Complex wave_at(const Ray* ray, Wide u) {
  return scaled(phasor(turns_at(ray, u)), falloff(ray, narrow(u)));
}
