// What mirrors, gratings and crystals do to a ray. Needs trace_elements.cl.
// A surface's frame is across it, along it, and out of it.

// From x and z to across the plane of incidence and away from the surface, for so many quarter
// turns.
INLINE Pairs turned(Pairs pair, int quarters) {
  pair = quarters & 1 ? pairs(-pair.hi, pair.lo) : pair;
  return quarters & 2 ? -pair : pair;
}

typedef struct {
  Pairs slopes;
  Lanes height;
} Shape;

// A cubic through the four nearest of the measured heights.
INLINE void add_heights(Shape* shape, global const Step* step, global const float* list,
                        Lanes along) {
  const int last = step->list_size - 1;
  const float scale = last / (2 * step->half_length);
  const Lanes index = (along + step->half_length) * scale;
  const Ints i = index_below(index, last - 1);
  const Lanes t = index - WIDE(convert_float)(i), b = look_up(list, i), c = look_up(list, i + 1);
  const Lanes a = i > 0 ? look_up(list, max(i - 1, (Ints)0)) : 2 * b - c,
              d = i + 2 <= last ? look_up(list, min(i + 2, (Ints)last)) : 2 * c - b;
  const Lanes square = 2 * a - 5 * b + 4 * c - d, cube = 3 * (b - c) + d - a;
  shape->slopes.hi += scale * (c - a + t * (2 * square + 3 * t * cube)) / 2;
  shape->height += b + t * (c - a + t * (square + t * cube)) / 2;
}

// Numbers: xx, ss, sh and hh; whether it is a toroid, and its curvatures; the pitch error. The list
// is the measured heights.
INLINE Shape mirror_shape(global const Step* step, global const float* list, Pairs at) {
  Shape shape;
  if (step->numbers[4] != 0) {
    const float along = step->numbers[5], across = step->numbers[6];
    const Lanes side = sqrt(1 - across * across * at.lo * at.lo),
                trough = across * at.lo * at.lo / (1 + side);
    const Lanes curvature = along / (1 - along * trough),
                end = sqrt(1 - curvature * curvature * at.hi * at.hi);
    shape.slopes = pairs(across * at.lo / (side * end), curvature * at.hi / end);
    shape.height = trough + curvature * at.hi * at.hi / (1 + end);
  } else {
    const Lanes linear = 1 - step->numbers[2] * at.hi, rest = inner(PAIR(step, 0) * at, at);
    const Lanes root = sqrt(linear * linear - 4 * step->numbers[3] * rest);
    shape.height = 2 * rest / (linear + root);
    shape.slopes =
        (2 * PAIR(step, 0) * at + pairs(0, step->numbers[2] * shape.height)) / both(root);
  }
  shape.slopes.hi += step->numbers[7];
  shape.height += step->numbers[7] * at.hi;
  if (step->list_size > 0) add_heights(&shape, step, list, at.hi);
  return shape;
}

// Complex amplitudes.
typedef struct {
  Pairs s, p;
} Reflectivity;

// Fresnel's, with the factor of Nevot and Croce.
INLINE Reflectivity coating_reflectivity(Lanes sine, Pairs constants, Lanes wavenumber,
                                         float roughness) {
  const Pairs less = pairs(-constants.lo, constants.hi / (2 * wavenumber)),
              chi = 2 * less + pair_times(less, less);
  const Pairs outside = pairs(sine, 0), inside = pair_root(chi + outside * both(sine)),
              for_p = outside + chi * both(sine);
  Pairs smooth = pairs(1, 0);
  if (roughness > 0) {
    const Pairs exponent =
        both(-2 * wavenumber * roughness * wavenumber * roughness * sine) * inside;
    smooth = both(exp(exponent.lo)) * pairs(cos(exponent.hi), sin(exponent.hi));
  }
  const Reflectivity made = {pair_times(smooth, pair_over(outside - inside, outside + inside)),
                             pair_times(smooth, pair_over(for_p - inside, for_p + inside))};
  return made;
}

INLINE Pairs darwin_amplitude(Pairs z, Pairs coupling, float b) {
  const Pairs root = pair_root(pair_times(z, z) + b * pair_times(coupling, coupling));
  return pair_over(b * coupling, both(inner(z, root)) > 0 ? z + root : z - root) / sqrt(-b);
}

// Numbers, after a grating's first three: the sine of Bragg's angle, that less the sine of the
// planes' angle, this sine, its cosine, b, chi_0 and chi_h. All is in units of |chi_0|, lest
// squares underflow.
INLINE Reflectivity crystal_reflectivity(global const Step* step, Pairs direction, Lanes longer) {
  const float sine = step->numbers[5], b = step->numbers[7], unit = 1 / fabs(step->numbers[8]);
  const Lanes deviation = step->numbers[4] + step->numbers[3] * longer +
                          sine * shortfall(direction) + step->numbers[6] * direction.hi;
  const Pairs z = unit * ((1 - b) / 2 * PAIR(step, 8) +
                          pairs(2 * b * step->numbers[3] * (1 + longer) * deviation, 0)),
              coupling = unit * PAIR(step, 10);
  const Reflectivity made = {darwin_amplitude(z, coupling, b),
                             darwin_amplitude(z, coupling * (1 - 2 * sine * sine), b)};
  return made;
}

// Numbers: cos(out) - cos(in) on the axis, and the two terms by which that varies along the
// surface. Gives the direction's part away from the surface, in the frame of the beam that leaves.
INLINE Lanes diffracted(global const Step* step, Pairs direction, Lanes along, Lanes longer) {
  const Lanes varied = along * (step->numbers[1] + along * step->numbers[2]);
  const Lanes excess = step->sin_in * direction.hi - step->cos_in * shortfall(direction) +
                       step->numbers[0] * (longer + varied + longer * varied);
  const Lanes change = -excess * (2 * step->cos_out + excess) - direction.lo * direction.lo;
  const Lanes rise = change / (step->sin_out + sqrt(step->sin_out * step->sin_out + change));
  return step->cos_out * rise - step->sin_out * excess;
}

// In the surface's frame.
typedef struct {
  Pairs start, way;
  Lanes start_out, way_out;
} Line;

// The distance along the line, by Newton's method, whose next step would be about the square of the
// last, in metres. A ray that meets the back of the mirror, or does not settle, is lost.
INLINE Lanes meet_mirror(Ray* ray, const Line* line, Lanes t, global const Step* step,
                         global const float* list) {
  t = clamp(t, -step->half_length, step->half_length);
  Lanes approach = 0, change = 0;
  Ints is_moving = power_of(ray) > LEAST_POWER;
  for (int i = 0; i < 30 && ANY(is_moving); ++i) {
    const Shape shape = mirror_shape(step, list, line->start + both(t) * line->way);
    approach = is_moving ? line->way_out - inner(shape.slopes, line->way) : approach;
    change = is_moving ? (line->start_out + t * line->way_out - shape.height) / approach : change;
    t = is_moving ? t - change : t;
    is_moving = fabs(change) > 5e-5f;
  }
  keep_only(ray, approach < 0 && fabs(change) < 1e-4f);
  return t;
}

INLINE void reflect(Ray* ray, global const Step* step, Pairs constants, global const float* list,
                    Lanes wavenumber) {
  const Pairs place = turned(ray->place, step->deflection),
              direction = turned(ray->direction, step->deflection);
  const Lanes lost = shortfall(direction);
  const Line line = {pairs(place.lo, place.hi * step->sin_in),
                     pairs(direction.lo, (1 - lost) * step->cos_in + direction.hi * step->sin_in),
                     place.hi * step->cos_in,
                     direction.hi * step->cos_in - (1 - lost) * step->sin_in};
  Lanes t = -line.start_out / line.way_out, height = 0;
  if (step->kind == mirror_step) t = meet_mirror(ray, &line, t, step, list);
  const Pairs hit = line.start + both(t) * line.way;
  Pairs leaving;
  Reflectivity reflectivity = {pairs(-1, 0), pairs(-1, 0)};
  if (step->kind == mirror_step) {
    const Shape shape = mirror_shape(step, list, hit);
    const Lanes tilt = inner(shape.slopes, shape.slopes), climb = inner(shape.slopes, line.way);
    const Lanes kick = 2 * (line.way_out - climb) / (1 + tilt),
                rise = 2 * (line.way_out * tilt + climb) / (1 + tilt);
    leaving = pairs(direction.lo + kick * shape.slopes.lo,
                    step->cos_out * rise - step->sin_out * kick * shape.slopes.hi - direction.hi);
    height = shape.height;
    ray->path -= 2 * height * step->sin_in;
    if (step->constants >= 0)
      reflectivity =
          coating_reflectivity(-kick * sqrt(1 + tilt) / 2, constants, wavenumber, step->numbers[8]);
  } else {
    const Lanes longer = (step->detuning - ray->detuning) / (1 + ray->detuning);
    leaving = pairs(direction.lo, diffracted(step, direction, hit.hi, longer));
    ray->path +=
        step->numbers[0] * hit.hi *
        (longer + (1 + longer) * hit.hi * (step->numbers[1] / 2 + hit.hi * step->numbers[2] / 3));
    if (step->kind == crystal_step)
      reflectivity = crystal_reflectivity(step, direction, longer);
    else
      reflectivity.s = reflectivity.p = pairs(step->numbers[3], 0);
    keep_only(ray, line.way_out < 0);
  }
  ray->path += t * lost;
  ray->place =
      turned(pairs(hit.lo, height * step->cos_out - hit.hi * step->sin_out), -step->deflection);
  ray->direction = turned(leaving, -step->deflection);
  drift(ray, -hit.hi * step->cos_out - height * step->sin_out);
  ray->footprint = hit;
  ray->field_x = pair_times(ray->field_x, step->deflection & 1 ? reflectivity.p : reflectivity.s);
  ray->field_z = pair_times(ray->field_z, step->deflection & 1 ? reflectivity.s : reflectivity.p);
  keep_only(ray, fabs(hit.lo) <= step->half_width && fabs(hit.hi) <= step->half_length);
}
