// Whole beamlines. Needs trace_surfaces.cl.

// `light` is the mean wavenumber, the lowest detuning, and the tables' points in a unit of
// detuning. `given` holds the rays of this call, if they come from a file.
#define BEAMLINE_PARAMETERS                                                               \
  global const Source *source, global const float *cells, global const float *given,      \
      global const Step *steps, global const float *tables, float4 light, int step_count, \
      uint2 first, int count
#define BEAMLINE_ARGUMENTS source, cells, given, steps, tables, light, step_count, first, count

#define RAY_FLOAT(ray, part, lane) LANE(float, ray, (part)*RAY_LANES + (lane))

INLINE void start(Ray* ray, int index, BEAMLINE_PARAMETERS) {
  if (!given) {
    emit(ray, upsample(first.y, first.x) + index, source, cells);
    return;
  }
  for (int lane = 0; lane < RAY_LANES; ++lane) {
#pragma unroll
    for (int part = 0; part < RAY_FLOATS; ++part)
      RAY_FLOAT(*ray, part, lane) = given[RAY_FLOATS * min(index + lane, count - 1) + part];
  }
}

// A lost ray beside others goes on, and its power stays 0 or becomes NaN.
INLINE void take_step(Ray* ray, global const Step* step, global const float* tables, float4 light) {
  if (!ANY(power_of(ray) > LEAST_POWER)) return;
  const Lanes wavenumber = light.x * (1 + ray->detuning);
  global const float* list = tables + step->list;
  Pairs constants = 0;
  if (step->constants >= 0) {
    global const float* table = tables + step->constants;
    const Lanes place = clamp((ray->detuning - light.y) * light.z, 0.0f, TABLE_POINTS - 1.0f);
    const Ints below = index_below(place, TABLE_POINTS - 2);
    constants = mix(pairs(look_up(table, 2 * below), look_up(table + 1, 2 * below)),
                    pairs(look_up(table + 2, 2 * below), look_up(table + 3, 2 * below)),
                    both(place - WIDE(convert_float)(below)));
  }
  if (step->kind == aperture_step) pass_aperture(ray, step);
  if (step->kind == lens_step) pass_lens(ray, step, constants, list);
  if (step->kind == object_step) pass_object(ray, step, constants, list);
  if (step->kind == ideal_lens_step) focus(ray, PAIR(step, 0));
  if (step->kind == zone_plate_step) pass_zone_plate(ray, step, constants, wavenumber);
  if (step->kind >= mirror_step) reflect(ray, step, constants, list, wavenumber);
}

// One ray's arithmetic is a long chain. A CPU overlaps several chains if it takes each step for
// several sets of lanes in turn.
INLINE void trace(Ray* rays, int sets, int index, BEAMLINE_PARAMETERS) {
  for (int i = 0; i < sets; ++i) start(rays + i, index + i * RAY_LANES, BEAMLINE_ARGUMENTS);
  for (global const Step* step = steps; step < steps + step_count; ++step) {
    for (int i = 0; i < sets; ++i) drift(rays + i, step->drift);
    for (int i = 0; i < sets; ++i) take_step(rays + i, step, tables, light);
  }
}

// `index` is the first lane's.
INLINE Ints has_arrived(const Ray* ray, int index, int count) {
  return power_of(ray) > LEAST_POWER && isfinite(ray->path) &&
         WIDE(as_int)(LANE_NUMBERS) < count - index;
}

kernel void keep_rays(BEAMLINE_PARAMETERS, global float* rays) {
  const int index = get_global_id(0) * RAY_LANES;
  if (index >= count) return;
  Ray ray;
  trace(&ray, 1, index, BEAMLINE_ARGUMENTS);
  Ints arrives = has_arrived(&ray, index, count);
  for (int lane = 0; lane < RAY_LANES && index + lane < count; ++lane) {
#pragma unroll
    for (int part = 0; part < RAY_FLOATS; ++part)
      rays[RAY_FLOATS * (index + lane) + part] =
          LANE(int, arrives, lane) ? RAY_FLOAT(ray, part, lane) : 0;
  }
}

// A bin is two words.
INLINE void add_to_bins(global uint* bins, Ints bin, Ints is_inside, Words counts) {
  for (int lane = 0; lane < RAY_LANES; ++lane) {
    if (!LANE(int, is_inside, lane)) continue;
    global uint* own = bins + 2 * LANE(int, bin, lane);
    const uint more = LANE(uint, counts, lane);
#if HAS_OWN_BINS
    *(global ulong*)own += more;
#else
    if (atomic_add(own, more) > UINT_MAX - more) atomic_inc(own + 1);
#endif
  }
}

INLINE Ints bin_at(Lanes share, int points) {
  return WIDE(convert_int)(floor(clamp(share + 0.5f, -1.0f, 2.0f) * points));
}

// Gives the moments that trace/tracer.hpp lists, of BLOCK rays. `centre` and `scale` are for x, z
// and the detuning, and the last scale turns power into counts.
INLINE void count_block(int block, BEAMLINE_PARAMETERS, float4 centre, float4 scale, int points,
                        global uint* bins, global float* moments) {
  Lanes sums[8] = {0};
  Ray rays[SETS_AT_ONCE];
  for (int index = block * BLOCK; index < min(count, (block + 1) * BLOCK); index += RAY_LANES) {
    const int set = index / RAY_LANES % SETS_AT_ONCE;
    if (set == 0) trace(rays, SETS_AT_ONCE, index, BEAMLINE_ARGUMENTS);
    const Ray* ray = rays + set;
    const Ints arrives = has_arrived(ray, index, count);
    if (!ANY(arrives)) continue;
    const Lanes none = 0, power = arrives ? power_of(ray) : none,
                x = arrives ? (ray->place.lo - centre.x) * scale.x : none,
                z = arrives ? (ray->place.hi - centre.y) * scale.y : none,
                energy = arrives ? (ray->detuning - centre.z) * scale.z : none;
    const Lanes terms[8] = {power,
                            power * x,
                            power * z,
                            power * x * x,
                            power * z * z,
                            power * energy,
                            power * energy * energy,
                            arrives ? none + 1 : none};
#pragma unroll
    for (int i = 0; i < 8; ++i) sums[i] += terms[i];
    const Words counts = WIDE(convert_uint)(fmin(power * scale.w + 0.5f, 4e9f));
    const Ints column = bin_at(x, points), row = bin_at(z, points), band = bin_at(energy, points);
    add_to_bins(bins, row * points + column,
                arrives && min(row, column) >= 0 && max(row, column) < points, counts);
    if (light.z > 0)
      add_to_bins(bins, points * points + band, arrives && band >= 0 && band < points, counts);
  }
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    float sum = 0;
    for (int lane = 0; lane < RAY_LANES; ++lane) sum += LANE(float, sums[i], lane);
    moments[8 * block + i] = sum;
  }
}

kernel void count_rays(BEAMLINE_PARAMETERS, float4 centre, float4 scale, int points,
                       global uint* bins, global float* moments) {
  if (HAS_OWN_BINS) bins += 2 * get_global_id(0) * (points + 1) * points;
  for (int block = get_global_id(0); block * (long)BLOCK < count; block += get_global_size(0))
    count_block(block, BEAMLINE_ARGUMENTS, centre, scale, points, bins, moments);
}
