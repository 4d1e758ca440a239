// Sums of pixels over bins, in two steps: segments within a tile (see rebin_matrix.hpp), then bins.
// A segment is short and the second step is compensated, so float is enough for any number of
// pixels.
//
// PIXEL: the frames' type. WIDTH: the pixels that a work-item corrects at once, 1 or 16.

#define TILE_PIXELS (TILE_ROWS * TILE_COLUMNS)

enum Pass { ALL_PIXELS, WITHIN_WINDOWS, SCATTER_WITHIN_WINDOWS };

// See physics/pixel_validity.hpp.
#if PIXEL_IS_FLOAT
#define IS_NO_WRAPPED_MARKER(value) ((value) != 0x1p32f)
#else
#define IS_NO_WRAPPED_MARKER(value) (-1)
#endif

#define JOIN(a, b) a##b
#define JOINED(a, b) JOIN(a, b)

#if WIDTH == 1
typedef PIXEL Pixels;
typedef float Floats;
typedef int Flags;
#define LOAD(address) (*(address))
#define TO_FLOATS(pixels) ((float)(pixels))
#define TO_FLAGS(truths) (truths)

int count_of(Flags flags) {
  return flags;
}

void store_terms(local float4* terms, Floats s, Floats variance, Floats n, Floats one) {
  *terms = (float4)(s, variance, n, one);
}
#else
typedef JOINED(PIXEL, 16) Pixels;
typedef float16 Floats;
typedef int16 Flags;
#define LOAD(address) vload16(0, address)
#define TO_FLOATS(pixels) convert_float16(pixels)
#define TO_FLAGS(truths) convert_int16(truths)

// True is -1 in a vector.
int count_of(Flags flags) {
  const int8 eight = flags.lo + flags.hi;
  const int4 four = eight.lo + eight.hi;
  return -(four.x + four.y + four.z + four.w);
}

float16 interleaved(float4 a, float4 b, float4 c, float4 d) {
  return (float16)(a.x, b.x, c.x, d.x, a.y, b.y, c.y, d.y, a.z, b.z, c.z, d.z, a.w, b.w, c.w, d.w);
}

void store_terms(local float4* terms, Floats s, Floats variance, Floats n, Floats one) {
  local float* floats = (local float*)terms;
  vstore16(interleaved(s.s0123, variance.s0123, n.s0123, one.s0123), 0, floats);
  vstore16(interleaved(s.s4567, variance.s4567, n.s4567, one.s4567), 1, floats);
  vstore16(interleaved(s.s89ab, variance.s89ab, n.s89ab, one.s89ab), 2, floats);
  vstore16(interleaved(s.scdef, variance.scdef, n.scdef, one.scdef), 3, floats);
}
#endif

// The next WIDTH values of a row that has `left` more; zeros beyond its end.
#define DEFINE_LOAD_PART(name, Vector, Element)                         \
  Vector name(global const Element* values, int left) {                 \
    if (left >= WIDTH) return LOAD(values);                             \
    Element part[WIDTH];                                                \
    for (int i = 0; i < WIDTH; ++i) part[i] = i < left ? values[i] : 0; \
    return LOAD(part);                                                  \
  }
DEFINE_LOAD_PART(load_pixels, Pixels, PIXEL)
DEFINE_LOAD_PART(load_floats, Floats, float)

// Fills `terms` with (s, variance, n, 1) for each valid pixel of a tile, and zeros for the others.
// `limits`: the lowest and highest valid value, then the dummies'. Returns this work-item's number
// of pixels that their values ruled out.
int correct_tile(global const PIXEL* frame, global const float* variances, int rows, int columns,
                 int tile, constant PIXEL* limits, global const float* normalization,
                 global const float* dark, local float4* terms) {
  const int across = (columns + TILE_COLUMNS - 1) / TILE_COLUMNS;
  const int top = tile / across * TILE_ROWS;
  const int left = tile % across * TILE_COLUMNS;
  const Pixels lowest = limits[0], highest = limits[1];
  const Pixels dummy_low = limits[2], dummy_high = limits[3];
  const Floats zero = 0;
  Flags invalid = 0;
  for (int place = get_local_id(0) * WIDTH; place < TILE_PIXELS;
       place += get_local_size(0) * WIDTH) {
    const int row = top + place / TILE_COLUMNS;
    const int column = left + place % TILE_COLUMNS;
    const int remaining = row < rows ? columns - column : 0;
    const size_t in_frame = (size_t)row * columns + column;
    const size_t in_tiles = (size_t)tile * TILE_PIXELS + place;

    const Pixels raw = load_pixels(frame + in_frame, remaining);
    const Floats value = TO_FLOATS(raw);
    const Floats n = LOAD(normalization + in_tiles);
    const Floats s = dark ? value - LOAD(dark + in_tiles) : value;
    // Rusticl 22 miscompiles a comparison in place of this fmax.
    const Floats variance =
        variances ? load_floats(variances + in_frame, remaining) : fmax(value, 1.0f);
    const Flags is_sound =
        TO_FLAGS((raw >= lowest) & (raw <= highest) & ((raw < dummy_low) | (raw > dummy_high))) &
        IS_NO_WRAPPED_MARKER(value) & (variance >= -FLT_MAX) & (variance <= FLT_MAX);
    const Flags counts = is_sound & (n != 0);
    invalid += (!is_sound) & (n != 0);
    store_terms(terms + place, counts ? s : zero, counts ? variance : zero, counts ? n : zero,
                counts ? zero + 1 : zero);
  }
  return count_of(invalid);
}

// Four pixels' fractions w as the factors of their terms: (w, w^2, w, w).
float16 factors_of(float4 w) {
  const float4 squares = w * w;
  return (float16)(w.x, squares.x, w.xx, w.y, squares.y, w.yy, w.z, squares.z, w.zz, w.w, squares.w,
                   w.ww);
}

// The sums of BinSums or BinScatter. A window is (mean, lowest, highest) of s/n.
float4 sum_segment(int pass, local const float4* terms, global const ushort4* places,
                   global const float4* fractions, uint first, uint end, float4 window) {
  float16 sums = 0;
  float4 scatter = 0;
  float4 weights = 0;
  for (uint i = first; i < end; ++i) {
    const ushort4 place = places[i];
    const float16 four = (float16)(terms[place.x], terms[place.y], terms[place.z], terms[place.w]);
    float4 w = fractions[i];
    if (pass != ALL_PIXELS) {
      const float4 value = four.s048c / four.s26ae;
      w = (value >= window.y) & (value <= window.z) ? w : (float4)0;
    }
    if (pass == SCATTER_WITHIN_WINDOWS) {
      const float4 deviation = w * (four.s048c - window.x * four.s26ae);
      const float4 weight = w * four.s26ae;
      scatter += deviation * deviation;
      weights += weight * weight;
    } else {
      sums += factors_of(w) * four;
    }
  }
  if (pass != SCATTER_WITHIN_WINDOWS) return (sums.s0123 + sums.s4567) + (sums.s89ab + sums.scdef);
  const float4 pairs = (float4)(scatter.lo + scatter.hi, weights.lo + weights.hi);
  return (float4)(pairs.even + pairs.odd, 0, 0);
}

// A group for each tile and frame. A tile's frames are neighbours, so that its part of the matrix
// comes from memory once for all of them.
kernel void sum_segments(int pass, int rows, int columns, int frame_count,
                         global const PIXEL* frames, constant PIXEL* limits,
                         global const float* normalization, global const float* dark,
                         global const float* variances, int shares_variance,
                         global const uint* tile_starts, global const uint* segment_starts,
                         global const uint* segment_bins, global const ushort4* places,
                         global const float4* fractions, int segments, int bins,
                         global const float4* windows, global float4* partials,
                         global int* status) {
  local float4 terms[TILE_PIXELS];
  const int tile = get_group_id(0) / frame_count;
  const size_t frame = get_group_id(0) % frame_count;
  const size_t frame_start = frame * rows * columns;
  if (variances && !shares_variance) variances += frame_start;

  const int invalid = correct_tile(frames + frame_start, variances, rows, columns, tile, limits,
                                   normalization, dark, terms);
  if (invalid > 0 && pass == ALL_PIXELS) atomic_add(&status[2 * frame], invalid);
  barrier(CLK_LOCAL_MEM_FENCE);

  const uint last = tile_starts[tile + 1];
  for (uint segment = tile_starts[tile] + get_local_id(0); segment < last;
       segment += get_local_size(0)) {
    const uint first = segment_starts[segment];
    const uint end = segment_starts[segment + 1];
    // With a constant pass, the common case loses its tests.
    partials[frame * segments + segment] =
        pass == ALL_PIXELS ? sum_segment(ALL_PIXELS, terms, places, fractions, first, end, 0)
                           : sum_segment(pass, terms, places, fractions, first, end,
                                         windows[frame * bins + segment_bins[segment]]);
  }
}

// Kahan's sum of every `step`-th segment in a list.
float4 sum_partials(global const float4* partials, global const uint* list, uint first, uint end,
                    uint step) {
  float4 sum = 0;
  float4 lost = 0;
  for (uint i = first; i < end; i += step) {
    const float4 term = partials[list[i]] - lost;
    const float4 next = sum + term;
    lost = (next - sum) - term;
    sum = next;
  }
  return sum;
}

// A work-item for each bin and frame.
kernel void sum_bins(int bins, int segments, global const uint* bin_starts,
                     global const uint* bin_segments, global const float4* partials,
                     global float4* sums) {
  const size_t bin = get_global_id(0);
  const size_t frame = get_global_id(1);
  if (bin >= bins) return;
  sums[frame * bins + bin] = sum_partials(partials + frame * segments, bin_segments,
                                          bin_starts[bin], bin_starts[bin + 1], 1);
}

// A group of up to WIDE_GROUP, a power of two, for each bin and frame.
kernel void sum_wide_bins(int bins, int segments, global const uint* bin_starts,
                          global const uint* bin_segments, global const float4* partials,
                          global float4* sums) {
  local float4 parts[WIDE_GROUP];
  const uint item = get_local_id(0);
  const size_t bin = get_group_id(0);
  const size_t frame = get_group_id(1);
  parts[item] = sum_partials(partials + frame * segments, bin_segments, bin_starts[bin] + item,
                             bin_starts[bin + 1], get_local_size(0));
  for (uint active = get_local_size(0) / 2; active > 0; active /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < active) parts[item] += parts[item + active];
  }
  if (item == 0) sums[frame * bins + bin] = parts[0];
}

// Sets each window's mean; at the start, also opens it wide.
kernel void centre_windows(int bins, global const float4* sums, int is_start,
                           global float4* windows) {
  if (get_global_id(0) >= bins) return;
  const size_t bin = get_global_id(1) * bins + get_global_id(0);
  float4 window = is_start ? (float4)(0, -INFINITY, INFINITY, 0) : windows[bin];
  window.x = sums[bin].z != 0 ? sums[bin].x / sums[bin].z : 0;
  windows[bin] = window;
}

// One round of Clipping.
kernel void narrow_windows(int bins, global const float4* sums, global const float4* scatter,
                           float threshold, int by_scatter, global float4* windows) {
  if (get_global_id(0) >= bins) return;
  const size_t bin = get_global_id(1) * bins + get_global_id(0);
  const float4 window = windows[bin];
  const float chauvenet = sqrt(2 * log(fmax(sums[bin].w, 3) * rsqrt(2 * M_PI_F)));
  const float deviation = sqrt((by_scatter ? scatter[bin].x : sums[bin].y) / scatter[bin].y);
  const float limit = fmax(threshold, chauvenet) * deviation + SLACK * fabs(window.x);
  windows[bin].yz = (float2)(fmax(window.y, window.x - limit), fmin(window.z, window.x + limit));
}

// Floats in their order, as integers. It is its own inverse.
int in_order(int bits) {
  return bits < 0 ? bits ^ INT_MAX : bits;
}

// One step of the bisection for a bin's lower or upper quantile. The window reaches up to the value
// on trial, and `sums` are those within it. A bracket holds the lowest and highest value that the
// quantile may have, the bin's weight, and the lower quantile once it is known.
kernel void bisect_windows(int bins, global const float4* sums, int step, int steps, int is_upper,
                           float share, global int4* brackets, global float4* windows) {
  if (get_global_id(0) >= bins) return;
  const size_t bin = get_global_id(1) * bins + get_global_id(0);
  int4 bracket = brackets[bin];
  if (step == 0) {
    if (!is_upper) bracket.z = as_int(sums[bin].z);
    bracket.w = bracket.y;
    bracket.xy = (int2)(in_order(as_int(-FLT_MAX)), as_int(FLT_MAX));
  } else {
    const float wanted = share * as_float(bracket.z);
    const int tried = hadd(bracket.x, bracket.y);
    const bool is_enough = is_upper ? sums[bin].z > wanted && share < 1 : sums[bin].z >= wanted;
    bracket.xy =
        is_enough ? (int2)(bracket.x, tried) : (int2)(min(tried + 1, bracket.y), bracket.y);
  }
  brackets[bin] = bracket;
  windows[bin].yz = is_upper && step == steps
                        ? (float2)(as_float(in_order(bracket.w)), as_float(in_order(bracket.y)))
                        : (float2)(-INFINITY, as_float(in_order(hadd(bracket.x, bracket.y))));
}
