// The steps of tomography that take a pixel at a time. RAW is the detector's type.

// A count in two words, since a large scan can pass 2^32.
void count_one(global uint* tally) {
  if (atomic_inc(tally) == UINT_MAX) atomic_inc(tally + 1);
}

enum { unknown_tally = 0, opaque_tally = 2, filled_tally = 4 };

// (raw - dark) gain, or NaN if that is unknown. A gain of 0 marks a dead pixel. The beam lies
// `share` of the way to that of the next group of flats, whose calibration is `stride` further on.
float corrected(global const RAW* raw, global const float2* dark_and_gain, int stride, float share,
                int column) {
  const float2 own = dark_and_gain[column];
  float gain = own.y;
  if (share > 0) {
    const float next = dark_and_gain[stride + column].y;
    gain = gain * next > 0 ? gain * (next / mix(next, gain, share)) : 0;
  }
  const float value = (raw[column] - own.x) * gain;
  return gain != 0 && fabs(value) < LARGEST_VALUE ? value : NAN;
}

#define CORRECTED(column) corrected(raw, dark_and_gain, stride, share, column)

// The nearest known sample on one side, and its distance.
float2 nearest_known(global const RAW* raw, global const float2* dark_and_gain, int stride,
                     float share, int column, int side, int room) {
  float2 found = (float2)(NAN, 0);
  for (int distance = 1; distance <= min(room, FILL_REACH) && isnan(found.x); ++distance)
    found = (float2)(CORRECTED(column + side * distance), distance);
  return found;
}

// Unknown samples are filled from their row, or else become air. The raw pixels are
// [view][row][column], from `first_raw` on; the results are [row][view][column] if `by_row`, else
// in the same order. `places` is null, or has each view's place among the groups of flats.
kernel void normalise(global const RAW* raw, int first_raw, global const float2* dark_and_gain,
                      int stride, global const float* places, int first_view, int first_row,
                      int views, int rows, int columns, int by_row, int are_intensities,
                      global float* results, global uint* tallies) {
  const uint item = get_global_id(0);
  const int outer = get_global_id(1);
  const int inner = item / columns;
  const int column = item % columns;
  if (inner >= (by_row ? views : rows)) return;
  const int view = by_row ? inner : outer;
  const int row = by_row ? outer : inner;
  const float place = places ? places[first_view + view] : 0;
  const float share = place - (int)place;
  raw += ((long)(first_raw + view) * rows + row) * columns;
  dark_and_gain += (long)place * stride + (first_row + row) * columns;
  float value = CORRECTED(column);
  if (isnan(value)) {
    const float2 left = nearest_known(raw, dark_and_gain, stride, share, column, -1, column);
    const float2 right =
        nearest_known(raw, dark_and_gain, stride, share, column, 1, columns - 1 - column);
    const float2 known = isnan(left.x) ? right : left;
    value = mix(left.x, right.x, left.y / (left.y + right.y));
    if (isnan(left.x + right.x)) value = known.y <= ONE_SIDED_REACH ? known.x : NAN;
    count_one(tallies + unknown_tally);
    if (!isnan(value)) count_one(tallies + filled_tally);
    if (isnan(value)) value = are_intensities;
  }
  results[(long)outer * (by_row ? views : rows) * columns + item] = value;
}

// Eight samples to a work-item, so that CPUs take their logarithms at once.
kernel void take_logarithm(global float* sinograms, int samples, global uint* tallies) {
  const int first = 8 * get_global_id(0);
  global float* own = sinograms + get_global_id(1) * samples + first;
  if (first + 8 <= samples) {
    const float8 values = vload8(0, own);
    if (!any(values < LEAST_TRANSMISSION)) {
      vstore8(-log(values), 0, own);
      return;
    }
  }
  for (int i = 0; i < min(8, samples - first); ++i) {
    if (own[i] < LEAST_TRANSMISSION) count_one(tallies + opaque_tally);
    own[i] = -log(fmax(own[i], LEAST_TRANSMISSION));
  }
}

// Half-acquisition: across the overlap, opposite rays get weights that sum to 1.
kernel void weigh_overlap(global float* sinograms, int samples, int columns,
                          global const float* centres, int first_row) {
  if (get_global_id(0) >= samples) return;
  const float centre = centres[first_row + get_global_id(1)];
  const float reach = 2 * centre < columns - 1 ? centre + 0.5f : centre - columns + 0.5f;
  const float across = clamp(((uint)get_global_id(0) % columns - centre) / reach, -1.0f, 1.0f);
  sinograms[get_global_id(1) * samples + get_global_id(0)] *= (1 + sinpi(across / 2)) / 2;
}

kernel void keep_circle(global float* slices, int size) {
  const int pixel = get_global_id(0);
  if (pixel >= size * size) return;
  const long x = 2 * (pixel % size) - (size - 1);
  const long y = 2 * (pixel / size) - (size - 1);
  if (x * x + y * y > (long)size * size) slices[get_global_id(1) * size * size + pixel] = 0;
}
