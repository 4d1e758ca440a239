// Whole beamlines. Needs trace_elements.cl.

// `light` is the mean wavenumber, the lowest detuning, and the tables' points in a unit of
// detuning.
#define BEAMLINE_PARAMETERS                                                               \
  global const Source *source, global const Cell *cells, global const Ray *given,         \
      global const Step *steps, global const float *tables, float4 light, int step_count, \
      uint2 first, int count
#define BEAMLINE_ARGUMENTS source, cells, given, steps, tables, light, step_count, first, count

// `given` holds the rays of this call, if they come from a file.
INLINE void start(Ray* ray, int index, BEAMLINE_PARAMETERS) {
  if (given)
    *ray = given[index];
  else
    emit(ray, upsample(first.y, first.x) + index, source, cells);
}

INLINE void take_step(Ray* ray, global const Step* step, global const float* tables, float4 light) {
  if (!(power_of(ray) > LEAST_POWER)) return;
  const float wavenumber = light.x * (1 + ray->detuning);
  global const float* list = tables + step->list;
  float2 constants = 0;
  if (step->constants >= 0) {
    const float place = clamp((ray->detuning - light.y) * light.z, 0.0f, TABLE_POINTS - 1.0f);
    const int below = min((int)place, TABLE_POINTS - 2);
    constants = mix(vload2(below, tables + step->constants),
                    vload2(below + 1, tables + step->constants), place - below);
  }
  if (step->kind == aperture_step) pass_aperture(ray, step);
  if (step->kind == lens_step) pass_lens(ray, step, constants, list);
  if (step->kind == object_step) pass_object(ray, step, constants, list);
  if (step->kind == ideal_lens_step) focus(ray, PAIR(step, 0));
  if (step->kind == zone_plate_step) pass_zone_plate(ray, step, constants, wavenumber);
  if (step->kind >= mirror_step) reflect(ray, step, constants, list, wavenumber);
}

// One ray's arithmetic is a long chain. A CPU overlaps several chains if it takes each step for
// several rays in turn.
INLINE void trace(Ray* rays, int rays_count, int index, BEAMLINE_PARAMETERS) {
  for (int i = 0; i < rays_count; ++i)
    start(rays + i, min(index + i, count - 1), BEAMLINE_ARGUMENTS);
  for (global const Step* step = steps; step < steps + step_count; ++step) {
    for (int i = 0; i < rays_count; ++i) drift(rays + i, step->drift);
    for (int i = 0; i < rays_count; ++i) take_step(rays + i, step, tables, light);
  }
}

INLINE bool has_arrived(const Ray* ray) {
  return power_of(ray) > LEAST_POWER && isfinite(ray->path);
}

kernel void keep_rays(BEAMLINE_PARAMETERS, global float* rays) {
  const int index = get_global_id(0);
  if (index >= count) return;
  Ray ray;
  trace(&ray, 1, index, BEAMLINE_ARGUMENTS);
  const bool arrives = has_arrived(&ray);
  vstore4(arrives ? (float4)(ray.place, ray.direction) : (float4)0, 3 * index, rays);
  vstore4(arrives ? (float4)(ray.field_x, ray.field_z) : (float4)0, 3 * index + 1, rays);
  vstore4(arrives ? (float4)(ray.footprint, ray.detuning, ray.path) : (float4)0, 3 * index + 2,
          rays);
}

// A bin is two words.
void add_to_bin(global uint* bins, int bin, uint counts) {
  if (atomic_add(bins + 2 * bin, counts) > UINT_MAX - counts) atomic_inc(bins + 2 * bin + 1);
}

// A work-item takes BLOCK rays, and gives the moments that trace/tracer.hpp lists. `centre` and
// `scale` are for x, z and the detuning, and the last scale turns power into counts.
kernel void count_rays(BEAMLINE_PARAMETERS, float4 centre, float4 scale, int points,
                       global uint* bins, global float* moments) {
  const int block = get_global_id(0);
  if (block * BLOCK >= count) return;
  float8 sums = 0;
  Ray rays[RAYS_AT_ONCE];
  for (int index = block * BLOCK; index < min(count, (block + 1) * BLOCK); ++index) {
    if (index % RAYS_AT_ONCE == 0) trace(rays, RAYS_AT_ONCE, index, BEAMLINE_ARGUMENTS);
    const Ray ray = rays[index % RAYS_AT_ONCE];
    if (!has_arrived(&ray)) continue;
    const float power = power_of(&ray);
    const float3 at = ((float3)(ray.place, ray.detuning) - centre.xyz) * scale.xyz;
    sums +=
        (float8)(power, power * at.xy, power * at.xy * at.xy, power * at.z, power * at.z * at.z, 1);
    const int3 bin = convert_int3(floor(clamp(at + 0.5f, -1.0f, 2.0f) * points));
    const int3 is_inside = bin >= 0 & bin < points;
    const uint counts = (uint)fmin(power * scale.w + 0.5f, 4e9f);
    if (is_inside.x && is_inside.y) add_to_bin(bins, bin.y * points + bin.x, counts);
    if (is_inside.z && light.z > 0) add_to_bin(bins, points * points + bin.z, counts);
  }
  vstore8(sums, block, moments);
}
