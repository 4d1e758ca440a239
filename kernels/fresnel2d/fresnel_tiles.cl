// The sum of every ray at every pixel. Needs add_rays() from fresnel_separable.cl or
// fresnel_pairs.cl, and partial_sums.cl.
//
// A group takes one tile of the image and one part of the rays. Its work-items stand ACROSS by
// DOWN, each with COLUMNS by ROWS sums in registers, for one after another of ROW_SETS sets of
// rows.

#define FOR_SUMS(r, c, p) FOR(r, ROWS) FOR(c, COLUMNS) FOR(p, 3)

kernel __attribute__((reqd_work_group_size(ACROSS * DOWN, 1, 1))) void sum_rays(
    SOURCE_PARAMETERS, int count, int part_size, int column_units, int row_units,
    global Real* partials) {
  local Quad stage[STAGE_QUADS];
  const int tiles_across = column_units / (ACROSS * COLUMNS);
  const int tile = get_group_id(0), part = get_group_id(1), item = get_local_id(0);
  const int unit = tile % tiles_across * ACROSS * COLUMNS + item % ACROSS;
  const int first_row = (tile / tiles_across * DOWN + item / ACROSS) * ROWS * ROW_SETS;
  const int end = min(count, (part + 1) * part_size);

  Complex totals[ROW_SETS][ROWS][COLUMNS][3];
  for (int set = 0; set < ROW_SETS; ++set) {
    FOR_SUMS(r, c, p) totals[set][r][c][p] = make_complex(0, 0);
  }
  for (int start = part * part_size; start < end; start += SHORT_SUM) {
    for (int set = 0; set < ROW_SETS; ++set) {
      Complex sums[ROWS][COLUMNS][3];
      FOR_SUMS(r, c, p) sums[r][c][p] = make_complex(0, 0);
      const Place place = {unit, first_row + set * ROWS, column_units, row_units};
      add_rays(sums, SOURCE_ARGUMENTS, start, min(start + SHORT_SUM, end), count, place, stage);
      FOR_SUMS(r, c, p) totals[set][r][c][p] = plus(totals[set][r][c][p], sums[r][c][p]);
    }
  }

  const size_t plane = (size_t)row_units * REAL_LANES * column_units;
  partials += 6 * part * plane + (size_t)first_row * column_units + unit;
  for (int set = 0; set < ROW_SETS; ++set) {
    FOR_SUMS(r, c, p) {
      global Real* real = partials + 2 * p * plane + (set * ROWS + r) * column_units + c * ACROSS;
      real[0] = totals[set][r][c][p].re;
      real[plane] = totals[set][r][c][p].im;
    }
  }
}
