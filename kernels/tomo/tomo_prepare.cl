// The steps of tomography that take a pixel at a time. RAW is the detector's type.

// A count in two words, since a large scan can pass 2^32.
void count_one(global uint* tally) {
  if (atomic_inc(tally) == UINT_MAX) atomic_inc(tally + 1);
}

// (raw - dark) gain, where a gain of 0 marks a flat that is not above its dark. What is unknown
// becomes `neutral`. The raw pixels are [view][row][column], from `first_raw` on; the results
// are [row][view][column] if `by_row`, else in the same order.
kernel void normalise(global const RAW* raw, int first_raw, global const float2* dark_and_gain,
                      int first_row, int views, int rows, int columns, int by_row, float neutral,
                      global float* results, global uint* tallies) {
  const uint item = get_global_id(0);
  const int outer = get_global_id(1);
  const int inner = item / columns;
  const int column = item % columns;
  if (inner >= (by_row ? views : rows)) return;
  const int view = by_row ? inner : outer;
  const int row = by_row ? outer : inner;
  const float2 own = dark_and_gain[(first_row + row) * columns + column];
  float value = (raw[((long)(first_raw + view) * rows + row) * columns + column] - own.x) * own.y;
  if (own.y == 0 || !(fabs(value) < LARGEST_VALUE)) {
    value = neutral;
    count_one(tallies);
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
    if (own[i] < LEAST_TRANSMISSION) count_one(tallies + 2);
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
