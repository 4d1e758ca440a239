// What each element does to a ray. Needs trace_source.cl. trace/steps.cpp fills the steps.
//
// Every formula is in small differences from the ray along the axis, whose own terms have been
// cancelled by hand. That is why single precision keeps a path to a thousandth of a wavelength.

enum {
  screen_step,
  aperture_step,
  lens_step,
  object_step,
  ideal_lens_step,
  zone_plate_step,
  mirror_step,
  grating_step,
  crystal_step
};

typedef struct {
  int kind, constants, list, list_size, deflection;
  float drift, half_width, half_length, cos_in, sin_in, cos_out, sin_out, detuning;
  float numbers[12];
} Step;

#define PAIR(step, i) vload2(0, (step)->numbers + (i))

float2 pair_over(float2 a, float2 b) {
  return pair_times(a, (float2)(b.x, -b.y) / dot(b, b));
}

float2 pair_root(float2 a) {
  const float large = sqrt((fabs(a.x) + sqrt(dot(a, a))) / 2), small = fabs(a.y) / (2 * large);
  return a.x >= 0 ? (float2)(large, copysign(small, a.y)) : (float2)(small, copysign(large, a.y));
}

float power_of(const Ray* ray) {
  return dot(ray->field_x, ray->field_x) + dot(ray->field_z, ray->field_z);
}

void dim(Ray* ray, float amplitude) {
  ray->field_x *= amplitude;
  ray->field_z *= amplitude;
}

// One less the direction's cosine with the axis.
float shortfall(float2 direction) {
  const float squared = dot(direction, direction);
  return squared / (1 + sqrt(1 - squared));
}

void drift(Ray* ray, float distance) {
  const float lost = shortfall(ray->direction), way = distance / (1 - lost);
  ray->place += way * ray->direction;
  ray->path += way * lost;
}

// Numbers: the low blades, the high blades, whether it is round, and whether it is a stop.
void pass_aperture(Ray* ray, global const Step* step) {
  const float2 low = PAIR(step, 0), high = PAIR(step, 2),
               share = (2 * ray->place - low - high) / (high - low);
  const int is_inside = step->numbers[4] != 0 ? dot(share, share) <= 1
                                              : all(ray->place >= low) && all(ray->place <= high);
  if (is_inside == (step->numbers[5] != 0)) dim(ray, 0);
}

// The constants are delta and the attenuation.
void refract(Ray* ray, float2 constants, float thickness, float2 slopes) {
  ray->direction -= constants.x * slopes;
  ray->path -= constants.x * thickness;
  dim(ray, exp(-constants.y * thickness / 2));
}

// Numbers: the centre, the curved axes, the radius, half the aperture, the web, the faces, the
// count, and whether it is a circle. The list is the figure error.
void pass_lens(Ray* ray, global const Step* step, float2 constants, global const float* list) {
  const float2 axes = PAIR(step, 2), arm = axes * (ray->place - PAIR(step, 0));
  const float radius = step->numbers[4], reach = step->numbers[5], faces = step->numbers[7];
  const float place = axes.x * axes.y > 0 ? sqrt(dot(arm, arm)) : arm.x + arm.y,
              inside = clamp(place, -reach, reach);
  const float depth =
      step->numbers[9] != 0 ? sqrt(fmax(radius * radius - inside * inside, 0)) : radius;
  float thickness = step->numbers[6] + faces * inside * inside / (radius + depth);
  float2 slopes = faces * arm / depth;
  if (step->list_size > 0) {
    const float scale = (step->list_size - 1) / (2 * reach), index = (inside + reach) * scale;
    const int below = min((int)index, step->list_size - 2);
    thickness += mix(list[below], list[below + 1], index - below);
    slopes += axes * scale * (list[below + 1] - list[below]);
  }
  refract(ray, constants, step->numbers[8] * thickness,
          fabs(place) < reach ? step->numbers[8] * slopes : (float2)0);
}

// Numbers: the offset, the pixel, and the columns. The list is the map.
void pass_object(Ray* ray, global const Step* step, float2 constants, global const float* map) {
  const int columns = (int)step->numbers[3];
  const int2 last = (int2)(columns, step->list_size / columns) - 1;
  const float2 place = (ray->place - PAIR(step, 0)) / step->numbers[2] + convert_float2(last) / 2;
  const float2 index = clamp(place, (float2)0, convert_float2(last)), share = index - floor(index);
  const int2 first = convert_int2(index), next = min(first + 1, last);
  const float2 low = (float2)(map[first.y * columns + first.x], map[first.y * columns + next.x]);
  const float2 high = (float2)(map[next.y * columns + first.x], map[next.y * columns + next.x]);
  const float2 row = mix(low, high, share.y);
  const float2 slopes =
      (float2)(row.y - row.x, mix(high.x - low.x, high.y - low.y, share.x)) / step->numbers[2];
  refract(ray, constants, mix(row.x, row.y, share.x), select((float2)0, slopes, place == index));
}

void focus(Ray* ray, float2 powers) {
  ray->direction -= powers * ray->place;
  ray->path -= dot(powers * ray->place, ray->place) / 2;
}

// Numbers: the power, the outer and inner radii, and the zones' thickness.
void pass_zone_plate(Ray* ray, global const Step* step, float2 constants, float wavenumber) {
  const float radius = sqrt(dot(ray->place, ray->place)), thickness = step->numbers[3];
  const float through = thickness > 0 ? exp(-constants.y * thickness / 2) : 0;
  const float contrast = (1 - through) * (1 - through) +
                         4 * through * pown(sin(wavenumber * constants.x * thickness / 2), 2);
  dim(ray, radius <= step->numbers[1] && radius >= step->numbers[2] ? sqrt(contrast) / M_PI_F : 0);
  focus(ray, step->numbers[0] / (1 + ray->detuning));
}

// From x and z to across the plane of incidence and away from the surface, for so many quarter
// turns.
float2 turned(float2 pair, int quarters) {
  pair = quarters & 1 ? (float2)(-pair.y, pair.x) : pair;
  return quarters & 2 ? -pair : pair;
}

// Numbers: xx, ss, sh and hh; whether it is a toroid, and its curvatures; the pitch error. The list
// is the measured heights. Gives the slopes across and along, and the height.
INLINE float3 mirror_shape(global const Step* step, global const float* list, float2 at) {
  float3 shape;
  if (step->numbers[4] != 0) {
    const float along = step->numbers[5], across = step->numbers[6];
    const float side = sqrt(1 - across * across * at.x * at.x),
                trough = across * at.x * at.x / (1 + side);
    const float curvature = along / (1 - along * trough),
                end = sqrt(1 - curvature * curvature * at.y * at.y);
    shape = (float3)(across * at.x / (side * end), curvature * at.y / end,
                     trough + curvature * at.y * at.y / (1 + end));
  } else {
    const float linear = 1 - step->numbers[2] * at.y, rest = dot(PAIR(step, 0) * at, at);
    const float root = sqrt(linear * linear - 4 * step->numbers[3] * rest),
                height = 2 * rest / (linear + root);
    shape =
        (float3)((2 * PAIR(step, 0) * at + (float2)(0, step->numbers[2] * height)) / root, height);
  }
  shape += step->numbers[7] * (float3)(0, 1, at.y);
  if (step->list_size == 0) return shape;
  const float scale = (step->list_size - 1) / (2 * step->half_length),
              index = (at.y + step->half_length) * scale;
  const int i = (int)clamp(index, 0.0f, step->list_size - 2.0f);
  const float t = index - i, b = list[i], c = list[i + 1];
  const float a = i > 0 ? list[i - 1] : 2 * b - c,
              d = i + 2 < step->list_size ? list[i + 2] : 2 * c - b;
  const float square = 2 * a - 5 * b + 4 * c - d, cube = 3 * (b - c) + d - a;
  return shape + (float3)(0, scale * (c - a + t * (2 * square + 3 * t * cube)) / 2,
                          b + t * (c - a + t * (square + t * cube)) / 2);
}

// Fresnel's, for s and p, with the factor of Nevot and Croce.
float4 coating_reflectivity(float sine, float2 constants, float wavenumber, float roughness) {
  const float2 less = (float2)(-constants.x, constants.y / (2 * wavenumber)),
               chi = 2 * less + pair_times(less, less);
  const float2 outside = (float2)(sine, 0), inside = pair_root(chi + outside * sine),
               for_p = outside + chi * sine;
  float2 smooth = (float2)(1, 0);
  if (roughness > 0) {
    const float2 exponent = -2 * wavenumber * roughness * wavenumber * roughness * sine * inside;
    smooth = exp(exponent.x) * (float2)(cos(exponent.y), sin(exponent.y));
  }
  return (float4)(pair_times(smooth, pair_over(outside - inside, outside + inside)),
                  pair_times(smooth, pair_over(for_p - inside, for_p + inside)));
}

// Numbers, after a grating's first three: the sine of Bragg's angle, that less the sine of the
// planes' angle, this sine, its cosine, b, chi_0 and chi_h. All is in units of |chi_0|, lest
// squares underflow.
float4 crystal_reflectivity(global const Step* step, float2 direction, float longer) {
  const float sine = step->numbers[5], b = step->numbers[7], unit = 1 / fabs(step->numbers[8]);
  const float deviation = step->numbers[4] + step->numbers[3] * longer +
                          sine * shortfall(direction) + step->numbers[6] * direction.y;
  const float2 z = unit * ((1 - b) / 2 * PAIR(step, 8) +
                           (float2)(2 * b * step->numbers[3] * (1 + longer) * deviation, 0));
  float2 each[2];
  for (int i = 0; i < 2; ++i) {
    const float2 coupling = unit * PAIR(step, 10) * (i == 0 ? 1 : 1 - 2 * sine * sine);
    const float2 root = pair_root(pair_times(z, z) + b * pair_times(coupling, coupling));
    each[i] = pair_over(b * coupling, dot(z, root) > 0 ? z + root : z - root) / sqrt(-b);
  }
  return (float4)(each[0], each[1]);
}

// Numbers: cos(out) - cos(in) on the axis, and the two terms by which that varies along the
// surface. Gives the direction's part away from the surface, in the frame of the beam that leaves.
float diffracted(global const Step* step, float2 direction, float along, float longer) {
  const float varied = along * (step->numbers[1] + along * step->numbers[2]);
  const float excess = step->sin_in * direction.y - step->cos_in * shortfall(direction) +
                       step->numbers[0] * (longer + varied + longer * varied);
  const float change = -excess * (2 * step->cos_out + excess) - direction.x * direction.x;
  const float rise = change / (step->sin_out + sqrt(step->sin_out * step->sin_out + change));
  return step->cos_out * rise - step->sin_out * excess;
}

// The surface's frame is across, along, and out of it.
INLINE void reflect(Ray* ray, global const Step* step, float2 constants, global const float* list,
                    float wavenumber) {
  const float2 place = turned(ray->place, step->deflection),
               direction = turned(ray->direction, step->deflection);
  const float lost = shortfall(direction),
              longer = (step->detuning - ray->detuning) / (1 + ray->detuning);
  const float3 start = (float3)(place.x, place.y * step->sin_in, place.y * step->cos_in);
  const float3 way = (float3)(direction.x, (1 - lost) * step->cos_in + direction.y * step->sin_in,
                              direction.y * step->cos_in - (1 - lost) * step->sin_in);
  float t = -start.z / way.z, approach = way.z, change = 0;
  float3 shape = 0;
  if (step->kind == mirror_step) t = clamp(t, -step->half_length, step->half_length);
  // Newton's method, whose next step would be about the square of the last, in metres.
  for (int i = 0; i < 30 && step->kind == mirror_step && (i == 0 || fabs(change) > 5e-5f); ++i) {
    const float3 point = start + t * way;
    shape = mirror_shape(step, list, point.xy);
    approach = way.z - dot(shape.xy, way.xy);
    change = (point.z - shape.z) / approach;
    t -= change;
  }
  const float2 hit = start.xy + t * way.xy;
  float2 leaving;
  float4 reflectivity = (float4)(-1, 0, -1, 0);
  if (step->kind == mirror_step) {
    shape = mirror_shape(step, list, hit);
    const float tilt = dot(shape.xy, shape.xy),
                kick = 2 * (way.z - dot(shape.xy, way.xy)) / (1 + tilt);
    const float rise = 2 * (way.z * tilt + dot(shape.xy, way.xy)) / (1 + tilt);
    leaving = (float2)(direction.x + kick * shape.x,
                       step->cos_out * rise - step->sin_out * kick * shape.y - direction.y);
    ray->path -= 2 * shape.z * step->sin_in;
    if (step->constants >= 0)
      reflectivity =
          coating_reflectivity(-kick * sqrt(1 + tilt) / 2, constants, wavenumber, step->numbers[8]);
  } else {
    leaving = (float2)(direction.x, diffracted(step, direction, hit.y, longer));
    ray->path +=
        step->numbers[0] * hit.y *
        (longer + (1 + longer) * hit.y * (step->numbers[1] / 2 + hit.y * step->numbers[2] / 3));
    reflectivity = step->kind == crystal_step ? crystal_reflectivity(step, direction, longer)
                                              : -step->numbers[3] * reflectivity;
  }
  ray->path += t * lost;
  ray->place =
      turned((float2)(hit.x, shape.z * step->cos_out - hit.y * step->sin_out), -step->deflection);
  ray->direction = turned(leaving, -step->deflection);
  drift(ray, -hit.y * step->cos_out - shape.z * step->sin_out);
  ray->footprint = hit;
  ray->field_x = pair_times(ray->field_x, step->deflection & 1 ? reflectivity.hi : reflectivity.lo);
  ray->field_z = pair_times(ray->field_z, step->deflection & 1 ? reflectivity.lo : reflectivity.hi);
  if (!(approach < 0 && fabs(change) < 1e-4f && fabs(hit.x) <= step->half_width &&
        fabs(hit.y) <= step->half_length))
    dim(ray, 0);
}
