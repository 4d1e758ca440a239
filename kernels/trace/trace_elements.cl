// What drifts, apertures and transmitting elements do to a ray. Needs trace_source.cl.
// trace/steps.cpp fills the steps.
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

#define PAIR(step, i) pairs_at((step)->numbers + (i))

INLINE Lanes power_of(const Ray* ray) {
  return inner(ray->field_x, ray->field_x) + inner(ray->field_z, ray->field_z);
}

INLINE void dim(Ray* ray, Lanes amplitude) {
  ray->field_x *= both(amplitude);
  ray->field_z *= both(amplitude);
}

INLINE void keep_only(Ray* ray, Ints passes) {
  dim(ray, passes ? (Lanes)1 : (Lanes)0);
}

// One less the direction's cosine with the axis.
INLINE Lanes shortfall(Pairs direction) {
  const Lanes squared = inner(direction, direction);
  return squared / (1 + sqrt(1 - squared));
}

INLINE void drift(Ray* ray, Lanes distance) {
  const Lanes lost = shortfall(ray->direction), way = distance / (1 - lost);
  ray->place += both(way) * ray->direction;
  ray->path += way * lost;
}

// Numbers: the low blades, the high blades, whether it is round, and whether it is a stop.
INLINE void pass_aperture(Ray* ray, global const Step* step) {
  const Pairs low = PAIR(step, 0), high = PAIR(step, 2), place = ray->place,
              share = (2 * place - low - high) / (high - low);
  const Ints is_inside = step->numbers[4] != 0 ? inner(share, share) <= 1
                                               : place.lo >= low.lo && place.hi >= low.hi &&
                                                     place.lo <= high.lo && place.hi <= high.hi;
  keep_only(ray, step->numbers[5] != 0 ? !is_inside : is_inside);
}

// The constants are delta and the attenuation.
INLINE void refract(Ray* ray, Pairs constants, Lanes thickness, Pairs slopes) {
  ray->direction -= both(constants.lo) * slopes;
  ray->path -= constants.lo * thickness;
  dim(ray, exp(-constants.hi * thickness / 2));
}

// Numbers: the centre, the curved axes, the radius, half the aperture, the web, the faces, the
// count, and whether it is a circle. The list is the figure error.
INLINE void pass_lens(Ray* ray, global const Step* step, Pairs constants,
                      global const float* list) {
  const Pairs axes = PAIR(step, 2), arm = axes * (ray->place - PAIR(step, 0));
  const float radius = step->numbers[4], reach = step->numbers[5], faces = step->numbers[7],
              count = step->numbers[8];
  const bool is_round = step->numbers[2] * step->numbers[3] > 0;
  const Lanes place = is_round ? sqrt(inner(arm, arm)) : arm.lo + arm.hi,
              inside = clamp(place, -reach, reach);
  const Lanes depth =
      step->numbers[9] != 0 ? sqrt(fmax(radius * radius - inside * inside, 0.0f)) : (Lanes)radius;
  Lanes thickness = step->numbers[6] + faces * inside * inside / (radius + depth);
  Pairs slopes = faces * arm / both(depth);
  if (step->list_size > 0) {
    const float scale = (step->list_size - 1) / (2 * reach);
    const Lanes index = (inside + reach) * scale;
    const Ints below = index_below(index, step->list_size - 2);
    const Lanes low = look_up(list, below), high = look_up(list + 1, below);
    thickness += mix(low, high, index - WIDE(convert_float)(below));
    slopes += axes * both(scale * (high - low));
  }
  refract(ray, constants, count * thickness, both(fabs(place)) < reach ? count * slopes : (Pairs)0);
}

// Numbers: the offset, the pixel, and the columns. The list is the map.
INLINE void pass_object(Ray* ray, global const Step* step, Pairs constants,
                        global const float* map) {
  const int columns = (int)step->numbers[3], rows = step->list_size / columns;
  const float pixel = step->numbers[2];
  const Pairs last = pairs(columns - 1, rows - 1),
              place = (ray->place - PAIR(step, 0)) / pixel + last / 2,
              index = clamp(place, (Pairs)0, last), share = index - floor(index);
  const Ints left = index_below(index.lo, columns - 1), right = min(left + 1, (Ints)(columns - 1)),
             top = index_below(index.hi, rows - 1) * columns,
             bottom = min(top + columns, (Ints)((rows - 1) * columns));
  const Pairs low = pairs(look_up(map, top + left), look_up(map, top + right)),
              high = pairs(look_up(map, bottom + left), look_up(map, bottom + right)),
              row = mix(low, high, both(share.hi));
  const Pairs slopes =
      pairs(row.hi - row.lo, mix(high.lo - low.lo, high.hi - low.hi, share.lo)) / pixel;
  refract(ray, constants, mix(row.lo, row.hi, share.lo), place == index ? slopes : (Pairs)0);
}

INLINE void focus(Ray* ray, Pairs powers) {
  ray->direction -= powers * ray->place;
  ray->path -= inner(powers * ray->place, ray->place) / 2;
}

// Numbers: the power, the outer and inner radii, and the zones' thickness.
INLINE void pass_zone_plate(Ray* ray, global const Step* step, Pairs constants, Lanes wavenumber) {
  const float thickness = step->numbers[3];
  const Lanes radius = sqrt(inner(ray->place, ray->place)),
              through = thickness > 0 ? exp(-constants.hi * thickness / 2) : (Lanes)0,
              sine = sin(wavenumber * constants.lo * thickness / 2);
  dim(ray, sqrt((1 - through) * (1 - through) + 4 * through * sine * sine) / M_PI_F);
  keep_only(ray, radius <= step->numbers[1] && radius >= step->numbers[2]);
  focus(ray, both(step->numbers[0] / (1 + ray->detuning)));
}
