// Long sums in short parts. Needs phase.cl.

// A running sum is set aside after so many terms. Equal terms round alike, so that the error grows
// with their number, not with its root.
#define SHORT_SUM 32

// partials[part][plane][row][column], padded, are added to totals[row][column][plane].
kernel void gather_parts(global const Scalar* partials, int parts, int planes, int rows,
                         int columns, int padded_rows, int padded_columns, global Stored* totals) {
  const int pixel = get_global_id(0), plane = get_global_id(1);
  if (pixel >= rows * columns) return;
  const size_t plane_size = (size_t)padded_rows * padded_columns;
  partials += plane * plane_size + (size_t)(pixel / columns) * padded_columns + pixel % columns;
  totals += (size_t)pixel * planes + plane;
  Stored total = *totals;
  // A small image has few work-items, so each needs many loads under way.
#pragma unroll 32
  for (int part = 0; part < parts; ++part) {
    total = stored_plus(total, partials[part * planes * plane_size]);
  }
  *totals = total;
}
