// The sum of every ray at every pixel. Needs fresnel_rays.cl and partial_sums.cl.
//
// A group takes one tile of the image and one part of the rays. Its work-items stand ACROSS by
// DOWN, each with COLUMNS by ROWS sums in registers, for one after another of ROW_SETS sets of
// rows. Along both axes of the image, a unit is as many pixels as a Real has lanes.

#define FOR(index, count) _Pragma("unroll") for (int index = 0; index < (count); ++index)
#define FOR_SUMS(r, c, p) FOR(r, ROWS) FOR(c, COLUMNS) FOR(p, 3)

#if SEPARABLE

// Where angles are small, a wave is a column's factor times a row's, times 1 + i cross u_z.
typedef struct __attribute__((aligned(16))) {
  Complex plain, cross;
} ColumnFactor;

typedef struct __attribute__((aligned(16))) {
  Complex field[3];
  Real u, spare;
} RowFactor;

// A CPU streams through a unit's factors, and a GPU reads neighbouring units at once.
#ifdef VECTORISED
#define FACTOR_AT(unit, units, ray) ((size_t)(unit)*count + (ray))
#define ROW_VALUE(factor, member) (((global const Scalar*)&factor->member)[row % REAL_LANES])
#else
#define FACTOR_AT(unit, units, ray) ((ray) * (units) + (unit))
#define ROW_VALUE(factor, member) own.member
#endif

kernel void find_factors(global const Ray* rays, int first, int count, global const Stored* x,
                         int column_units, global const Stored* z, int row_units,
                         global ColumnFactor* column_factors, global RowFactor* row_factors) {
  const int index = get_global_id(0) / (column_units + row_units);
  const int unit = get_global_id(0) % (column_units + row_units);
  if (index >= count) return;
  const Ray ray = rays[first + index];
  if (unit < column_units) {
    const Wide u = slope_squared(&ray, load_wide(x + unit * REAL_LANES), ray.x);
    const Complex wave = wave_at(&ray, u);
    const Real cross = LITERAL(1.5707963267948966) * narrow(widen(ray.depth_turns)) * narrow(u);
    const ColumnFactor factor = {wave, scaled(times_minus_i(wave), cross)};
    column_factors[FACTOR_AT(unit, column_units, index)] = factor;
  } else {
    const int row_unit = unit - column_units;
    const Wide u = slope_squared(&ray, load_wide(z + row_unit * REAL_LANES), ray.z);
    const Complex wave = scaled(wave_at(&ray, u), 1 / falloff(&ray, 0));
    RowFactor factor = {.u = narrow(u)};
    FOR(p, 3) factor.field[p] = times(wave, amplitude_of(&ray, p));
    row_factors[FACTOR_AT(row_unit, row_units, index)] = factor;
  }
}

#define SOURCE_PARAMETERS \
  global const ColumnFactor *restrict column_factors, global const RowFactor *restrict row_factors
#define SOURCE_ARGUMENTS column_factors, row_factors

INLINE void add_ray(Complex sums[ROWS][COLUMNS][3], SOURCE_PARAMETERS, int index, int count,
                    int unit, int column_units, int first_row, int row_units) {
  ColumnFactor columns[COLUMNS];
  FOR(c, COLUMNS) columns[c] = column_factors[FACTOR_AT(unit + c * ACROSS, column_units, index)];
  FOR(r, ROWS) {
    const uint row = first_row + r;
    global const RowFactor* factor = row_factors + FACTOR_AT(row / REAL_LANES, row_units, index);
    const RowFactor own = *factor;
    FOR(c, COLUMNS) {
      const Complex wave = plus(columns[c].plain, scaled(columns[c].cross, ROW_VALUE(factor, u)));
      FOR(p, 3) {
        const Complex field =
            make_complex(ROW_VALUE(factor, field[p].re), ROW_VALUE(factor, field[p].im));
        sums[r][c][p] = plus_times(sums[r][c][p], wave, field);
      }
    }
  }
}

#else

#define SOURCE_PARAMETERS                                                      \
  global const Ray *restrict rays, int first, global const Stored *restrict x, \
      global const Stored *restrict z
#define SOURCE_ARGUMENTS rays, first, x, z

INLINE void add_ray(Complex sums[ROWS][COLUMNS][3], SOURCE_PARAMETERS, int index, int count,
                    int unit, int column_units, int first_row, int row_units) {
  const Ray ray = rays[first + index];
  Wide u_x[COLUMNS];
  FOR(c, COLUMNS)
  u_x[c] = slope_squared(&ray, load_wide(x + (unit + c * ACROSS) * REAL_LANES), ray.x);
  FOR(r, ROWS) {
    const Wide u_z = slope_squared(&ray, widen(z[first_row + r]), ray.z);
    FOR(c, COLUMNS) {
      const Complex wave = scaled(phasor(turns_at(&ray, wide_sum(u_x[c], u_z))),
                                  falloff(&ray, narrow(u_x[c]) + narrow(u_z)));
      FOR(p, 3) sums[r][c][p] = plus_times(sums[r][c][p], wave, amplitude_of(&ray, p));
    }
  }
}

#endif

kernel __attribute__((reqd_work_group_size(ACROSS * DOWN, 1, 1))) void sum_rays(
    SOURCE_PARAMETERS, int count, int part_size, int column_units, int row_units,
    global Real* partials) {
  const int tiles_across = column_units / (ACROSS * COLUMNS), rows = row_units * REAL_LANES;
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
#pragma unroll UNROLL
      for (int index = start; index < min(start + SHORT_SUM, end); ++index) {
        add_ray(sums, SOURCE_ARGUMENTS, index, count, unit, column_units, first_row + set * ROWS,
                row_units);
      }
      FOR_SUMS(r, c, p) totals[set][r][c][p] = plus(totals[set][r][c][p], sums[r][c][p]);
    }
  }

  const size_t plane = (size_t)rows * column_units;
  partials += 6 * part * plane + (size_t)first_row * column_units + unit;
  for (int set = 0; set < ROW_SETS; ++set) {
    FOR_SUMS(r, c, p) {
      global Real* real = partials + 2 * p * plane + (set * ROWS + r) * column_units + c * ACROSS;
      real[0] = totals[set][r][c][p].re;
      real[plane] = totals[set][r][c][p].im;
    }
  }
}
