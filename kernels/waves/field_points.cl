// What is done to a batch of fields point by point. Needs complex.cl. A field is rows of columns,
// and both counts are powers of two. The second axis of a launch counts the fields.

// Two neighbours in a row.
typedef float4 Twin;

INLINE Twin twin_times(Twin a, Twin b) {
  return a.xxzz * b + a.yyww * (Twin)(-b.y, b.x, -b.w, b.z);
}

// A field is the sum over the terms of a member along x times one along z. A work-item makes ROWS
// rows of a twin.
kernel void multiply_factors(global const Twin* along_x, global const Pair* along_z,
                             global const uint2* pairs, int terms, int twins, int rows,
                             global Twin* fields) {
  const int item = get_global_id(0), twin = item & (twins - 1), row = ROWS * (item / twins);
  if (row >= rows) return;
  const uint2 pair = pairs[get_global_id(1)];
  along_x += (long)pair.x * terms * twins + twin;
  along_z += (long)pair.y * terms * rows + row;
  Twin sums[ROWS] = {0};
  for (int term = 0; term < terms; ++term) {
    const Twin own = along_x[term * twins], turned = (Twin)(-own.y, own.x, -own.w, own.z);
#pragma unroll
    for (int i = 0; i < ROWS; ++i)
      sums[i] += along_z[term * rows + i].x * own + along_z[term * rows + i].y * turned;
  }
#pragma unroll
  for (int i = 0; i < ROWS; ++i)
    fields[((long)get_global_id(1) * rows + row + i) * twins + twin] = sums[i];
}

// `axis` is 0 for a factor in each column, 1 for one in each row, and 2 for one at each point. With
// 3, those of the columns are followed by those of the rows.
kernel void apply_mask(global Twin* fields, global const Twin* factors, int axis, int twins,
                       int rows) {
  const int item = get_global_id(0);
  if (item >= twins * rows) return;
  global const Pair* of_rows = (global const Pair*)(factors + (axis == 3 ? twins : 0));
  Twin factor = axis == 1 ? (Twin)(1, 0, 1, 0) : factors[axis == 2 ? item : item & (twins - 1)];
  if (axis & 1) factor = twin_times(factor, of_rows[item / twins].xyxy);
  fields += (long)get_global_id(1) * twins * rows + item;
  *fields = twin_times(factor, *fields);
}

// Of Lagrange's polynomial through the eight points from `first` on. Those outside get 0.
INLINE float8 lagrange_weights(float index, int first, int count) {
  const int8 taps = (int8)(0, 1, 2, 3, 4, 5, 6, 7);
  const float8 arms = (index - first) - convert_float8(taps);
  const float8 others = arms.s12345670 * arms.s23456701 * arms.s34567012 * arms.s45670123 *
                        arms.s56701234 * arms.s67012345 * arms.s70123456;
  const float8 weights = others * (float8)(-1, 7, -21, 35, -35, 21, -7, 1) * (1 / 5040.0f);
  return select((float8)0, weights, first + taps >= 0 & first + taps < count);
}

INLINE Pair weighted_sum(global const Pair* line, int step, int first, int count, float8 weights) {
#define TAP(i) weights.s##i* line[clamp(first + i, 0, count - 1) * step]
  return TAP(0) + TAP(1) + TAP(2) + TAP(3) + TAP(4) + TAP(5) + TAP(6) + TAP(7);
}

// As apply_mask, but each value comes from the column and row that `origins` gives.
kernel void move_and_mask(global const Pair* fields, global const Pair* factors,
                          global const float2* origins, int axis, int columns, int rows,
                          global Pair* moved) {
  const int point = get_global_id(0), column = point & (columns - 1), row = point / columns;
  if (row >= rows) return;
  const long field = (long)get_global_id(1) * columns * rows;
  const int entry = axis == 0 ? column : axis == 1 ? row : point;
  const float2 origin = origins[entry];
  const int2 first = convert_int2(floor(origin)) - 3;
  Pair sum = 0;
  fields += field;
  if (axis == 0) {
    sum = weighted_sum(fields + row * columns, 1, first.x, columns,
                       lagrange_weights(origin.x, first.x, columns));
  } else if (axis == 1) {
    sum = weighted_sum(fields + column, columns, first.y, rows,
                       lagrange_weights(origin.y, first.y, rows));
  } else {
    const float8 in_x = lagrange_weights(origin.x, first.x, columns),
                 in_z = lagrange_weights(origin.y, first.y, rows);
#define ROW(i)                                                                                     \
  in_z.s##i* weighted_sum(fields + clamp(first.y + i, 0, rows - 1) * columns, 1, first.x, columns, \
                          in_x)
    sum = ROW(0) + ROW(1) + ROW(2) + ROW(3) + ROW(4) + ROW(5) + ROW(6) + ROW(7);
  }
  moved[field + point] = pair_times(factors[entry], sum);
}

kernel void add_intensities(global const Twin* fields, int count, int twins,
                            global float2* intensity) {
  const int twin = get_global_id(0);
  if (twin >= twins) return;
  Twin sum = 0;
  for (int i = 0; i < count; ++i)
    sum += fields[(long)i * twins + twin] * fields[(long)i * twins + twin];
  intensity[twin] += sum.even + sum.odd;
}

// The middle point of each block of `strides`.
kernel void thin_out(global const Pair* fields, int columns, int rows, int2 strides,
                     global Pair* kept) {
  const int2 counts = (int2)(columns, rows) / strides;
  const int item = get_global_id(0);
  if (item >= counts.x * counts.y) return;
  const int2 at = (int2)(item & (counts.x - 1), item / counts.x) * strides + strides / 2;
  kept[(long)get_global_id(1) * counts.x * counts.y + item] =
      fields[((long)get_global_id(1) * rows + at.y) * columns + at.x];
}
