// The object sums, Overlap(conj(probe) s) and Overlap(|probe|^2), gathered without atomics.
// A group owns one tile of the object, a pixel for each work-item, and walks the list of the frames
// that touch it. 8 bytes a sample. Needs ptycho_common.cl.

kernel __attribute__((reqd_work_group_size(TILE_COLUMNS * TILE_ROWS, 1, 1))) void overlap_tiles(
    global const float2* restrict stack, global const Place* restrict places,
    global const Tile* restrict tiles, int first_tile, global const int* restrict lists,
    global const float2* restrict probe, int object_rows, int object_pitch,
    global float* restrict sums, int accumulate) {
  tiles += first_tile + get_group_id(0);
  const int tile = tiles->number;
  const int tiles_across = (object_pitch + TILE_COLUMNS - 1) / TILE_COLUMNS;
  const int row = tile / tiles_across * TILE_ROWS + get_local_id(0) / TILE_COLUMNS;
  const int column = tile % tiles_across * TILE_COLUMNS + get_local_id(0) % TILE_COLUMNS;
  if (row >= object_rows || column >= object_pitch) return;

  Complex numerator = make_complex(0, 0);
  float denominator = 0;
  const int end = tiles[1].list_start;
#pragma unroll 8
  for (int entry = tiles->list_start; entry < end; ++entry) {
    const int frame = lists[entry];
    const Place place = places[frame];
    const int2 within = (int2)(row, column) - place.xy;
    const bool inside = (uint)within.x < ROWS && (uint)within.y < COLUMNS;
#pragma unroll
    FOR_MODES(mode) {
      const int pixel = mode * FRAME_SIZE + within.x * COLUMNS + within.y;
      // Selects, not a branch, so that the loads of several frames go out together.
      const Complex s = from_pair(inside ? stack[frame * STACK_STEP + pixel] : (float2)(0));
      const Complex illumination =
          from_pair(inside ? probe[PROBE_OFFSET(place) + pixel] : (float2)(0));
      numerator = plus_conj_times(numerator, illumination, s);
      denominator += power(illumination);
    }
  }
  store_sums(sums + row * object_pitch + column, object_rows * object_pitch, numerator, denominator,
             accumulate);
}
