// Long sums in short parts. Needs phase.cl.

// A running sum is set aside after so many terms. Equal terms round alike, so that the error grows
// with their number, not with its root.
#define SHORT_SUM 32

// partials[part][plane][row][column], padded, are added to totals[row][column][plane]. A small
// image has many parts, so `sharers` work-items of a group take turns through one pixel's.
kernel void gather_parts(global const Scalar* partials, int parts, int sharers, int planes,
                         int rows, int columns, int padded_rows, int padded_columns,
                         global Stored* totals) {
  local Stored shares[LARGEST_GATHER_GROUP];
  const int item = get_local_id(0), width = get_local_size(0) / sharers;
  const int pixel = get_group_id(0) * width + item % width, plane = get_global_id(1);
  const bool is_inside = pixel < rows * columns;
  const size_t plane_size = (size_t)padded_rows * padded_columns;
  const size_t first =
      plane * plane_size + (size_t)(pixel / columns) * padded_columns + pixel % columns;
  Stored share = 0;
#pragma unroll 16
  for (int part = is_inside ? item / width : parts; part < parts; part += sharers) {
    share = stored_plus(share, partials[first + part * planes * plane_size]);
  }
  shares[item] = share;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (!is_inside || item >= width) return;
  totals += (size_t)pixel * planes + plane;
  Stored total = *totals;
  for (int i = 0; i < sharers; ++i) total = stored_sum(total, shares[item + i * width]);
  *totals = total;
}
