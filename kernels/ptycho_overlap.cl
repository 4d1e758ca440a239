// The object sums, Overlap(conj(probe) s) and Overlap(|probe|^2), gathered without atomics.
// A group owns one tile of the object and walks the list of the frames that touch it. A work-item
// takes ITEM_ROWS pixels, one below the other. 8 bytes a sample. Needs ptycho_common.cl.

kernel __attribute__((reqd_work_group_size(TILE_COLUMNS * TILE_ROWS / ITEM_ROWS, 1, 1))) void
overlap_tiles(global const float2* restrict stack, global const int2* restrict corners,
              global const int* restrict list_starts, global const int* restrict lists,
              global const float2* restrict probe, int object_rows, int object_pitch,
              global float* restrict sums, int accumulate) {
  const int tile = get_group_id(0);
  const int tiles_across = (object_pitch + TILE_COLUMNS - 1) / TILE_COLUMNS;
  const int top = tile / tiles_across * TILE_ROWS + get_local_id(0) / TILE_COLUMNS * ITEM_ROWS;
  const int column = tile % tiles_across * TILE_COLUMNS + get_local_id(0) % TILE_COLUMNS;

  Complex numerator[ITEM_ROWS];
  float denominator[ITEM_ROWS];
#pragma unroll
  for (int r = 0; r < ITEM_ROWS; ++r) {
    numerator[r] = make_complex(0, 0);
    denominator[r] = 0;
  }
  const int end = list_starts[tile + 1];
#pragma unroll UNROLL
  for (int entry = list_starts[tile]; entry < end; ++entry) {
    const int frame = lists[entry];
    const int2 within = (int2)(top, column) - corners[frame];
    // All loads go out before the first is used.
    float2 light[ITEM_ROWS], s[ITEM_ROWS];
#pragma unroll
    for (int r = 0; r < ITEM_ROWS; ++r) {
      const bool inside = (uint)(within.x + r) < ROWS && (uint)within.y < COLUMNS;
      const int pixel = (within.x + r) * COLUMNS + within.y;
      s[r] = inside ? stack[frame * FRAME_SIZE + pixel] : (float2)(0);
      light[r] = inside ? probe[pixel] : (float2)(0);
    }
#pragma unroll
    for (int r = 0; r < ITEM_ROWS; ++r) {
      numerator[r] = plus_conj_times(numerator[r], from_pair(light[r]), from_pair(s[r]));
      denominator[r] += power(from_pair(light[r]));
    }
  }
#pragma unroll
  for (int r = 0; r < ITEM_ROWS; ++r) {
    if (top + r >= object_rows || column >= object_pitch) continue;
    store_sums(sums + (top + r) * object_pitch + column, object_rows * object_pitch, numerator[r],
               denominator[r], accumulate);
  }
}
