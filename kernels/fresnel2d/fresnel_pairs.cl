// The direct sum at any angle: each pair of a ray and a pixel gets its own phase. For
// fresnel_tiles.cl; needs fresnel_rays.cl.

typedef int Quad;
#define STAGE_QUADS 1

#define SOURCE_PARAMETERS                                                          \
  global const Ray *restrict rays, int first_ray, global const Stored *restrict x, \
      global const Stored *restrict z
#define SOURCE_ARGUMENTS rays, first_ray, x, z

INLINE void add_rays(Complex sums[ROWS][COLUMNS][3], SOURCE_PARAMETERS, int first, int end,
                     int count, Place place, local Quad* stage) {
  Wide own_x[COLUMNS], own_z[ROWS];
  FOR(c, COLUMNS) own_x[c] = load_wide(x + (place.unit + c * ACROSS) * REAL_LANES);
  FOR(r, ROWS) own_z[r] = widen(z[place.row + r]);
  for (int index = first; index < end; ++index) {
    const Ray ray = load_ray(rays + first_ray + index);
    Wide u_x[COLUMNS];
    FOR(c, COLUMNS) u_x[c] = slope_squared(&ray, own_x[c], ray.x);
    FOR(r, ROWS) {
      const Wide u_z = slope_squared(&ray, own_z[r], ray.z);
      FOR(c, COLUMNS) {
#if LINEAR_FALLOFF
        const Real slope = -ray.direction / 2 - ray.distance_over_depth;
        const Real gain = slope * narrow(u_x[c]) +
                          (slope * narrow(u_z) + (ray.direction + ray.distance_over_depth));
#else
        const Real gain = falloff(&ray, narrow(u_x[c]) + narrow(u_z));
#endif
        const Complex wave = scaled(phasor(turns_at(&ray, wide_sum(u_x[c], u_z))), gain);
        FOR(p, 3) sums[r][c][p] = plus_times(sums[r][c][p], wave, amplitude_of(&ray, p));
      }
    }
  }
}
