// Turning and shifting projections, by cubic interpolation.

// For the samples at -1, 0, 1 and 2, around a place t from 0 to 1.
float4 cubic_weights(float t) {
  return (float4)(((-0.5f * t + 1) * t - 0.5f) * t, (1.5f * t - 2.5f) * t * t + 1,
                  ((-1.5f * t + 2) * t + 0.5f) * t, (0.5f * t - 0.5f) * t * t);
}

// Pixel p takes the value at p + turn (p - pivot) + shift, in rows and columns; the image's edges
// go on for ever. The images are [view][row][column]; the results are [row][view][column] if
// `by_row`, else in the same order. An intensity must not overshoot below zero beside an edge.
kernel void warp(global const float* images, int rows, int columns, float4 turn, float2 pivot,
                 global const float2* shifts, int first_view, int are_intensities, int by_row,
                 global float* results) {
  const int pixel = get_global_id(0), view = get_global_id(1);
  if (pixel >= rows * columns) return;
  const int2 own = (int2)(pixel / columns, pixel % columns);
  const float2 arm = convert_float2(own) - pivot;
  const float2 move = (float2)(dot(turn.lo, arm), dot(turn.hi, arm)) + shifts[first_view + view];
  const int2 corner = own + convert_int2(floor(move)) - 1;
  const float4 down = cubic_weights(move.x - floor(move.x)),
               across = cubic_weights(move.y - floor(move.y));
  // Oclgrind misreads scalar bounds for a vector of integers.
  const int4 at = clamp(corner.y + (int4)(0, 1, 2, 3), (int4)(0), (int4)(columns - 1));
  float4 lines[4];
  for (int i = 0; i < 4; ++i) {
    global const float* line =
        images + ((long)view * rows + clamp(corner.x + i, 0, rows - 1)) * columns;
    lines[i] = (float4)(line[at.s0], line[at.s1], line[at.s2], line[at.s3]);
  }
  float value = dot(
      across, down.s0 * lines[0] + down.s1 * lines[1] + down.s2 * lines[2] + down.s3 * lines[3]);
  if (are_intensities) {
    const float2 least = fmin(lines[1].s12, lines[2].s12);
    value = fmax(value, fmin(least.x, least.y) - fabs(fmin(least.x, least.y)) / 2);
  }
  const long line = by_row ? (long)own.x * get_global_size(1) + view : (long)view * rows + own.x;
  results[line * columns + own.y] = value;
}
