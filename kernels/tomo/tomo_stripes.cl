// Vo's and Titarenko's ring filters. Sorted sinograms are [column][PITCH ranks].
// Needs tomo_columns.cl.

// Floats as integers of the same order, and back.
uint ordered(uint bits) {
  return bits ^ (bits >> 31 ? 0xffffffff : 0x80000000);
}
float unordered(uint key) {
  return as_float(key ^ (key >> 31 ? 0x80000000 : 0xffffffff));
}

// A bitonic sort of each column, padded to KEYS. A key is a value and its view.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void sort_columns(
    SINOGRAM_PARAMETERS, global ulong* scratch, global float* sorted, global int* sorted_views) {
#if LOCAL_KEYS
  local ulong keys[KEYS];
#else
  global ulong* keys = scratch + get_group_id(0) * KEYS;
#endif
  const int item = get_local_id(0);
  for (int column = get_group_id(0); column < columns; column += get_num_groups(0)) {
    for (int i = item; i < KEYS; i += GROUP) {
      keys[i] =
          i < views ? (ulong)ordered(as_uint(SINOGRAM[i * columns + column])) << 32 | i : ULONG_MAX;
    }
    for (int run = 2; run <= KEYS; run *= 2) {
      for (int gap = run / 2; gap > 0; gap /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        for (int i = item; i < KEYS / 2; i += GROUP) {
          const int low = 2 * i - (i & (gap - 1));
          const ulong a = keys[low];
          const ulong b = keys[low + gap];
          const ulong change = (a > b) == ((low & run) == 0) ? a ^ b : 0;
          keys[low] = a ^ change;
          keys[low + gap] = b ^ change;
        }
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    for (int i = item; i < views; i += GROUP) {
      sorted[column * PITCH + i] = unordered(keys[i] >> 32);
      sorted_views[column * PITCH + i] = (int)keys[i];
    }
  }
}

// The median of SIZE columns, for a stretch of them. The window stays sorted in registers: each
// step takes one value out and puts one in.
#define MEDIAN_KERNEL(name, SIZE)                                                                 \
  kernel void name(global const RANKS* sorted, int columns, int stretch, global RANKS* medians) { \
    const int pitch = PITCH / vec_step(RANKS);                                                    \
    const int rank = get_global_id(0);                                                            \
    const int first = get_global_id(1) * stretch;                                                 \
    if (rank >= pitch) return;                                                                    \
    RANKS window[SIZE + 1];                                                                       \
    _Pragma("unroll") for (int i = 0; i <= SIZE; ++i) window[i] = INFINITY;                       \
    for (int column = first - SIZE + 1; column < min(first + stretch, columns); ++column) {       \
      const RANKS in = sorted[mirrored(column + SIZE / 2, columns) * pitch + rank];               \
      RANKS out = INFINITY;                                                                       \
      if (column > first) out = sorted[mirrored(column - SIZE / 2 - 1, columns) * pitch + rank];  \
      RANKS below = -INFINITY;                                                                    \
      _Pragma("unroll") for (int i = 0; i < SIZE; ++i) {                                          \
        const RANKS kept = window[i] < out ? window[i] : window[i + 1];                           \
        const RANKS lower = kept < in ? kept : in;                                                \
        window[i] = below > lower ? below : lower;                                                \
        below = kept;                                                                             \
      }                                                                                           \
      if (column >= first) medians[column * pitch + rank] = window[SIZE / 2];                     \
    }                                                                                             \
  }
MEDIAN_KERNEL(narrow_median, NARROW)
MEDIAN_KERNEL(wide_median, WIDE)

// Puts sorted values back: the medians where a column's factor is 0, else its own over the factor.
kernel void unsort_columns(SINOGRAM_PARAMETERS, global const float* sorted,
                           global const float* medians, global const int* sorted_views,
                           global const float* factors) {
  const int column = get_global_id(1);
  const int at = column * PITCH + get_global_id(0);
  if (get_global_id(0) >= views) return;
  SINOGRAM[sorted_views[at] * columns + column] =
      factors[column] == 0 ? medians[at] : sorted[at] / factors[column];
}

// Of `count` values `step` apart, by Kahan's sum: stripes are small differences between means.
float mean_of(global const float* values, int step, int count) {
  float sum = 0;
  float lost = 0;
  for (int i = 0; i < count; ++i) {
    const float term = values[i * step] - lost;
    const float next = sum + term;
    lost = next - sum - term;
    sum = next;
  }
  return sum / count;
}

kernel void column_means(SINOGRAM_PARAMETERS, global float* means) {
  const int column = get_global_id(0);
  if (column < columns) means[column] = mean_of(SINOGRAM + column, columns, views);
}

// Each column's mean over that of its medians, without the `dropped` ranks at either end.
kernel void column_ratios(global const float* sorted, global const float* medians, int views,
                          int columns, int dropped, global float* ratios) {
  const int column = get_global_id(0);
  if (column >= columns) return;
  const float usual = mean_of(medians + column * PITCH + dropped, 1, views - 2 * dropped);
  const float own = mean_of(sorted + column * PITCH + dropped, 1, views - 2 * dropped);
  ratios[column] = usual == 0 ? 1 : own / usual;
}

// How far each column strays from its running mean over ten views, in each stretch of views.
kernel void column_roughness(SINOGRAM_PARAMETERS, int stretch, global float* roughness) {
  const int column = get_global_id(0);
  if (column >= columns) return;
  global const float* own = SINOGRAM + column;
  float sum = 0;
  const int first = get_global_id(1) * stretch;
  for (int view = first; view < min(first + stretch, views); ++view) {
    float excess = 0;
    for (int i = -5; i < 5; ++i)
      excess += own[mirrored(view + i, views) * columns] - own[view * columns];
    sum += fabs(excess) / 10;
  }
  roughness[get_global_id(1) * columns + column] = sum;
}

// `anchors` are the sound columns on either side of a dead one, and of a sound one itself.
kernel void bridge_columns(SINOGRAM_PARAMETERS, global const int2* anchors) {
  const int column = get_global_id(0);
  if (column >= columns) return;
  const int2 ends = anchors[column];
  global float* row = SINOGRAM + get_global_id(1) * columns;
  if (ends.x != ends.y)
    row[column] = mix(row[ends.x], row[ends.y], (float)(column - ends.x) / (ends.y - ends.x));
}

kernel void add_to_columns(SINOGRAM_PARAMETERS, global const float* offsets) {
  const int column = get_global_id(0);
  if (column < columns) SINOGRAM[get_global_id(1) * columns + column] += offsets[column];
}
