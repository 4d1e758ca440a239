// Rays as trace/rays.hpp describes them, and their source. A ray's number alone decides it.
// Needs complex.cl.

typedef struct {
  float2 place, direction, field_x, field_z, footprint;
  float detuning, path;
} Ray;

typedef struct {
  float2 size, width, divergence, fan;
  uint2 key;
  int cell_count, is_radial;
} Source;

typedef struct {
  uint limit;
  float detuning, detuning_width, angle, angle_width, vertical;
} Cell;

INLINE uint4 philox(uint4 counter, uint2 key) {
#pragma unroll
  for (int round = 0; round < 10; ++round) {
    const ulong first = (ulong)0xD2511F53 * counter.x, second = (ulong)0xCD9E8D57 * counter.z;
    counter = (uint4)((uint)(second >> 32) ^ counter.y ^ key.x, (uint)second,
                      (uint)(first >> 32) ^ counter.w ^ key.y, (uint)first);
    key += (uint2)(0x9E3779B9, 0xBB67AE85);
  }
  return counter;
}

float4 uniform_of(uint4 words) {
  return (convert_float4(words >> 9) + 0.5f) * 0x1p-23f;
}

// sin(2 pi t) for t from 0 to 1.25, by Taylor's series. PoCL's sinpi costs as much as a mirror.
float8 sine_of_turns(float8 t) {
  const float8 rising = t > 0.75f ? t - 1 : t;
  const float8 x = 2 * M_PI_F * (rising > 0.25f ? 0.5f - rising : rising);
  float8 series = 1;
#pragma unroll
  for (int n = 13; n > 1; n -= 2) series = 1 - x * x * (1.0f / (n * (n - 1))) * series;
  return x * series;
}

// Of numbers from 2^-24 to 1, by the series of artanh. It is likewise quicker than PoCL's.
INLINE float2 logarithm(float2 x) {
  const int2 exponent = (as_int2(x) - as_int(M_SQRT1_2_F)) >> 23;
  const float2 near_one = as_float2(as_int2(x) - exponent * (1 << 23)),
               t = (near_one - 1) / (near_one + 1), s = t * t;
  return M_LN2_F * convert_float2(exponent) +
         t * (2 + s * (2.0f / 3 + s * (2.0f / 5 + s * (2.0f / 7 + s * (2.0f / 9)))));
}

INLINE void emit(Ray* ray, ulong number, global const Source* source, global const Cell* cells) {
  const uint2 own = (uint2)((uint)number, (uint)(number >> 32));
  const bool has_choice = source->cell_count > 1;
  const uint4 words = has_choice ? philox((uint4)(own, 0, 0), source->key) : (uint4)0;
  const float4 in_cell = uniform_of(words),
               gaussian = uniform_of(philox((uint4)(own, 1, 0), source->key));
  const float4 even = any(source->width + source->fan != 0)
                          ? uniform_of(philox((uint4)(own, 2, 0), source->key)) - 0.5f
                          : (float4)0;
  int first = 0;
  for (int last = source->cell_count - 1; first < last;) {
    const int middle = (first + last) / 2;
    if (cells[middle].limit < words.x)
      first = middle + 1;
    else
      last = middle;
  }
  global const Cell* cell = cells + first;
  // Box and Muller's Gaussians. One call gives all the sines and cosines.
  const float8 circle = sine_of_turns((float8)(gaussian.yy, gaussian.ww, in_cell.ww, 0, 0) +
                                      (float8)(0.25f, 0, 0.25f, 0, 0.25f, 0, 0, 0));
  const float2 radii = sqrt(-2 * logarithm(gaussian.xz));
  const float angle = cell->angle + (in_cell.z - 0.5f) * cell->angle_width;
  ray->place = source->size * radii.x * circle.s01 + source->width * even.xy;
  ray->direction = angle * (source->is_radial ? circle.s45 : (float2)(0, 1)) +
                   source->divergence * radii.y * circle.s23 + source->fan * even.zw;
  ray->field_x = (float2)(sqrt(1 - fabs(cell->vertical)), 0);
  ray->field_z = (float2)(0, copysign(sqrt(fabs(cell->vertical)), cell->vertical));
  ray->footprint = 0;
  ray->detuning = cell->detuning + (in_cell.y - 0.5f) * cell->detuning_width;
  ray->path = 0;
}
