// Making a circulant's first column from blocks of lags, and its gains from that column's spectrum.

// Along an axis, element i of a block is lag i, or lag i - size if the block is `negative` there.
INLINE int place_of(int i, int size, int padded, bool negative) {
  return negative ? padded - size + i : i;
}

// Lags that are negative along the first axis are the conjugates of others. Those others count
// twice instead, and the spectrum's real part is taken.
kernel void place_lags(global const Pair* block, global Pair* column, int planes, int rows,
                       int columns, int padded_rows, int padded_columns, int negative_rows,
                       int negative_columns) {
  const int index = get_global_id(0);
  if (index >= planes * rows * columns) return;
  const int x = index % columns;
  const int y = index / columns % rows;
  const int z = index / columns / rows;
  if ((negative_columns && x == 0) || (negative_rows && y == 0)) return;
  const long line = (long)z * padded_rows + place_of(y, rows, padded_rows, negative_rows);
  const bool counts_twice = (THREE_AXES ? z : y) > 0;
  column[line * padded_columns + place_of(x, columns, padded_columns, negative_columns)] =
      block[index] * (counts_twice ? 2 : 1);
}

kernel void take_gains(global const Pair* spectrum, global float* gains, int count, float scale) {
  const int index = get_global_id(0);
  if (index < count) gains[index] = scale * spectrum[index].x;
}
