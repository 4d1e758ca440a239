// Rays as trace/rays.hpp describes them, and their source. A ray's number alone decides it.
// Needs trace_lanes.cl.

#define RAY_FLOATS 12
typedef struct {
  Pairs place, direction, field_x, field_z, footprint;
  Lanes detuning, path;
} Ray;

typedef struct {
  float size[2], width[2], divergence[2], fan[2];
  uint key[2];
  int cell_count, is_radial;
} Source;

// A cell's words. The first is an integer.
enum {
  cell_limit,
  cell_detuning,
  cell_detuning_width,
  cell_angle,
  cell_angle_width,
  cell_vertical,
  cell_words
};

typedef struct {
  Words x, y, z, w;
} Draws;

INLINE Draws philox(Words low, Words high, uint purpose, global const uint* key) {
  Words x = low, y = high, z = purpose, w = 0;
#pragma unroll
  for (uint round = 0; round < 10; ++round) {
    const WIDE(ulong) first = WIDE(convert_ulong)(x) * 0xD2511F53,
                      second = WIDE(convert_ulong)(z) * 0xCD9E8D57;
    x = WIDE(convert_uint)(second >> 32) ^ y ^ (key[0] + round * 0x9E3779B9);
    z = WIDE(convert_uint)(first >> 32) ^ w ^ (key[1] + round * 0xBB67AE85);
    y = WIDE(convert_uint)(second);
    w = WIDE(convert_uint)(first);
  }
  const Draws draws = {x, y, z, w};
  return draws;
}

INLINE Lanes uniform_of(Words word) {
  return (WIDE(convert_float)(WIDE(as_int)(word >> 9)) + 0.5f) * 0x1p-23f;
}

// sin(2 pi t) for t from 0 to 1.25, by Taylor's series. PoCL's sinpi costs as much as a mirror.
INLINE Pairs sine_of_turns(Pairs t) {
  const Pairs rising = t > 0.75f ? t - 1 : t;
  const Pairs x = 2 * M_PI_F * (rising > 0.25f ? 0.5f - rising : rising);
  Pairs series = 1;
#pragma unroll
  for (int n = 13; n > 1; n -= 2) series = 1 - x * x * (1.0f / (n * (n - 1))) * series;
  return x * series;
}

INLINE Pairs point_on_circle(Words word) {
  return sine_of_turns(pairs(uniform_of(word) + 0.25f, uniform_of(word)));
}

// Of numbers from 2^-24 to 1, by the series of artanh. It is likewise quicker than PoCL's.
INLINE Lanes logarithm(Lanes x) {
  const Ints exponent = (WIDE(as_int)(x) - as_int(M_SQRT1_2_F)) >> 23;
  const Lanes near_one = WIDE(as_float)(WIDE(as_int)(x) - exponent * (1 << 23)),
              t = (near_one - 1) / (near_one + 1), s = t * t;
  return M_LN2_F * WIDE(convert_float)(exponent) +
         t * (2 + s * (2.0f / 3 + s * (2.0f / 5 + s * (2.0f / 7 + s * (2.0f / 9)))));
}

// Box and Muller's.
INLINE Pairs gaussians(Words for_radius, Words for_angle) {
  return both(sqrt(-2 * logarithm(uniform_of(for_radius)))) * point_on_circle(for_angle);
}

// Gives the place of its first word.
INLINE Ints choose_cell(Words word, global const float* cells, int count) {
  Ints chosen = 0;
  for (int lane = 0; lane < RAY_LANES && count > 1; ++lane) {
    int first = 0;
    for (int last = count - 1; first < last;) {
      const int middle = (first + last) / 2;
      if (as_uint(cells[middle * cell_words + cell_limit]) < LANE(uint, word, lane))
        first = middle + 1;
      else
        last = middle;
    }
    LANE(int, chosen, lane) = first * cell_words;
  }
  return chosen;
}

// `number` is the first lane's, and a multiple of the lanes.
INLINE void emit(Ray* ray, ulong number, global const Source* source, global const float* cells) {
  const Words low = (uint)number + LANE_NUMBERS, high = (uint)(number >> 32);
  Draws in_cell = {0, 0, 0, 0};
  if (source->cell_count > 1) in_cell = philox(low, high, 0, source->key);
  const Draws normal = philox(low, high, 1, source->key);
  const Ints cell = choose_cell(in_cell.x, cells, source->cell_count);
  const Lanes angle = look_up(cells + cell_angle, cell) +
                      (uniform_of(in_cell.z) - 0.5f) * look_up(cells + cell_angle_width, cell);
  ray->place = pairs_at(source->size) * gaussians(normal.x, normal.y);
  ray->direction = both(angle) * (source->is_radial ? point_on_circle(in_cell.w) : pairs(0, 1)) +
                   pairs_at(source->divergence) * gaussians(normal.z, normal.w);
  if (source->width[0] + source->width[1] + source->fan[0] + source->fan[1] != 0) {
    const Draws even = philox(low, high, 2, source->key);
    ray->place += pairs_at(source->width) * (pairs(uniform_of(even.x), uniform_of(even.y)) - 0.5f);
    ray->direction +=
        pairs_at(source->fan) * (pairs(uniform_of(even.z), uniform_of(even.w)) - 0.5f);
  }
  const Lanes vertical = look_up(cells + cell_vertical, cell);
  ray->field_x = pairs(sqrt(1 - fabs(vertical)), 0);
  ray->field_z = pairs(0, copysign(sqrt(fabs(vertical)), vertical));
  ray->footprint = 0;
  ray->detuning = look_up(cells + cell_detuning, cell) +
                  (uniform_of(in_cell.y) - 0.5f) * look_up(cells + cell_detuning_width, cell);
  ray->path = 0;
}
