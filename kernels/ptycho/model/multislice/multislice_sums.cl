// From what the workers leave to the gradient, without atomics, so that results repeat bit for bit.
// Needs batch_model.cl.

// A group adds the patches to one tile of one slice.
kernel void add_patches(global const float2* restrict patches, global const int2* restrict corners,
                        global const Tile* restrict tiles, global const int* restrict lists,
                        int object_rows, int object_columns, global float2* restrict unknowns,
                        int gradient) {
  const int slice = get_group_id(1);
  tiles += get_group_id(0);
  patches += slice * ROWS * COLUMNS;
  unknowns += gradient + OBJECT_START + slice * object_rows * object_columns;
  const int end = tiles[1].list_start;
#ifdef VECTORISED
  // A tile is a band of whole rows.
  const int top = tiles->number * TILE_ROWS;
  for (int entry = tiles->list_start; entry < end; ++entry) {
    const int2 corner = corners[lists[entry]];
    for (int row = max(top - corner.x, 0); row < min(top + TILE_ROWS - corner.x, ROWS); ++row) {
      global const float2* from = patches + (lists[entry] * SLICES * ROWS + row) * COLUMNS;
      global float2* to = unknowns + (corner.x + row) * object_columns + corner.y;
      for (int i = 0; i < COLUMNS / 8; ++i) {
        vstore16(vload16(i, (global float*)to) + vload16(i, (global const float*)from), i,
                 (global float*)to);
      }
      for (int i = COLUMNS / 8 * 8; i < COLUMNS; ++i) to[i] += from[i];
    }
  }
#else
  const int across = (object_columns + TILE_COLUMNS - 1) / TILE_COLUMNS;
  const int2 pixel = (int2)(tiles->number / across * TILE_ROWS + get_local_id(0) / TILE_COLUMNS,
                            tiles->number % across * TILE_COLUMNS + get_local_id(0) % TILE_COLUMNS);
  if (pixel.x >= object_rows || pixel.y >= object_columns) return;
  float2 sum = 0;
#pragma unroll 8
  for (int entry = tiles->list_start; entry < end; ++entry) {
    const int i = lists[entry];
    const int2 within = pixel - corners[i];
    const bool inside = (uint)within.x < ROWS && (uint)within.y < COLUMNS;
    sum += inside ? patches[(i * SLICES * ROWS + within.x) * COLUMNS + within.y] : (float2)(0);
  }
  unknowns[pixel.x * object_columns + pixel.y] += sum;
#endif
}

// target[start + column] = the sum of a column of a table, for each of several tables.
kernel void sum_columns(global const float* restrict tables, int count, int rows, int columns,
                        global float* restrict target, int start) {
  const int i = get_global_id(0);
  if (i >= count * columns) return;
  tables += (long)(i / columns) * rows * columns + i % columns;
  float sum = 0;
#pragma unroll 16
  for (int row = 0; row < rows; ++row) sum += tables[row * columns];
  target[start + i] = sum;
}
