// The direct sum where angles are small: a wave is then a column's factor times a row's, times
// 1 + i cross u_z, and the sum is a product of matrices. For fresnel_tiles.cl; needs
// fresnel_rays.cl. Without CROSS_TERM the last factor is left out. With OWN_FACTORS each group
// finds its tile's factors, and otherwise find_factors stores them for all.

#ifdef VECTORISED
typedef struct {
  Real x, y, z, w;
} Quad;
// A CPU streams through a unit's factors, and a GPU reads neighbouring units at once.
#define FACTOR_AT(unit, units, ray) ((size_t)(unit)*count + (ray))
#else
typedef VECTOR(4) Quad;
#define FACTOR_AT(unit, units, ray) ((ray) * (units) + (unit))
#endif

INLINE Quad make_quad(Complex a, Complex b) {
  const Quad quad = {a.re, a.im, b.re, b.im};
  return quad;
}

// A column's factor is its wave, and that times i cross.
INLINE Quad column_factor(const Ray* ray, global const Stored* x) {
  const Wide u = slope_squared(ray, load_wide(x), ray->x);
  const Complex wave = wave_at(ray, u);
  const Real cross = LITERAL(1.5707963267948966) * narrow(widen(ray->depth_turns)) * narrow(u);
  return make_quad(wave, scaled(times_minus_i(wave), CROSS_TERM ? cross : 0));
}

// A row's is the field, and u_z.
INLINE void find_row_factor(const Ray* ray, global const Stored* z, Quad factor[2]) {
  const Wide u = slope_squared(ray, load_wide(z), ray->z);
  const Complex wave = scaled(wave_at(ray, u), 1 / falloff(ray, 0));
  factor[0] = make_quad(times(wave, amplitude_of(ray, 0)), times(wave, amplitude_of(ray, 1)));
  factor[1] = make_quad(times(wave, amplitude_of(ray, 2)), make_complex(narrow(u), 0));
}

#if OWN_FACTORS

#define SOURCE_PARAMETERS \
  global const Ray *restrict rays, int first_ray, global const Stored *x, global const Stored *z
#define SOURCE_ARGUMENTS rays, first_ray, x, z

#else

kernel void find_factors(global const Ray* rays, int first, int count, global const Stored* x,
                         int column_units, global const Stored* z, int row_units,
                         global Quad* column_factors, global Quad* row_factors) {
  const int index = get_global_id(0) / (column_units + row_units);
  const int unit = get_global_id(0) % (column_units + row_units);
  if (index >= count) return;
  const Ray ray = load_ray(rays + first + index);
  if (unit < column_units) {
    column_factors[FACTOR_AT(unit, column_units, index)] =
        column_factor(&ray, x + unit * REAL_LANES);
  } else {
    const int row_unit = unit - column_units;
    Quad factor[2];
    find_row_factor(&ray, z + row_unit * REAL_LANES, factor);
    FOR(i, 2) row_factors[2 * FACTOR_AT(row_unit, row_units, index) + i] = factor[i];
  }
}

#define SOURCE_PARAMETERS \
  global const Quad *restrict column_factors, global const Quad *restrict row_factors
#define SOURCE_ARGUMENTS column_factors, row_factors

#endif

INLINE void add_row(Complex sums[COLUMNS][3], const Quad columns[COLUMNS], Quad first,
                    Quad second) {
  FOR(c, COLUMNS) {
    Complex wave = make_complex(columns[c].x, columns[c].y);
    if (CROSS_TERM) wave = plus(wave, scaled(make_complex(columns[c].z, columns[c].w), second.z));
    sums[c][0] = plus_times(sums[c][0], wave, make_complex(first.x, first.y));
    sums[c][1] = plus_times(sums[c][1], wave, make_complex(first.z, first.w));
    sums[c][2] = plus_times(sums[c][2], wave, make_complex(second.x, second.y));
  }
}

#ifdef VECTORISED

#define STAGE_QUADS 1

INLINE Quad from_lane(global const Quad* quad, int lane) {
  global const Scalar* parts = (global const Scalar*)quad + lane;
  return make_quad(make_complex(parts[0], parts[16]), make_complex(parts[32], parts[48]));
}

INLINE void add_rays(Complex sums[ROWS][COLUMNS][3], SOURCE_PARAMETERS, int first, int end,
                     int count, Place place, local Quad* stage) {
  for (int index = first; index < end; ++index) {
    Quad columns[COLUMNS];
    FOR(c, COLUMNS) columns[c] = column_factors[FACTOR_AT(place.unit + c, 0, index)];
    FOR(r, ROWS) {
      const uint row = place.row + r;
      global const Quad* own = row_factors + 2 * FACTOR_AT(row / 16, 0, index);
      add_row(sums[r], columns, from_lane(own, row % 16), from_lane(own + 1, row % 16));
    }
  }
}

#else

// The group's factors for STAGED rays pass through local memory.
#define TILE_COLUMNS (ACROSS * COLUMNS)
#define TILE_ROW_QUADS (2 * DOWN * ROWS)
#define STAGE_QUADS (STAGED * (TILE_COLUMNS + TILE_ROW_QUADS))

#if OWN_FACTORS

// SHARERS work-items find those of one ray. Rays from `end` on get zeros.
#define SHARERS (ACROSS * DOWN / STAGED)
INLINE void stage_factors(local Quad* columns, local Quad* rows, SOURCE_PARAMETERS, int start,
                          int end, Place corner) {
  const int index = get_local_id(0) / SHARERS, share = get_local_id(0) % SHARERS;
  Ray ray = load_ray(rays + first_ray + min(start + index, end - 1));
  FOR(i, 6) ray.amplitude[i / 2][i % 2] *= start + index < end;
  FOR(i, TILE_COLUMNS / SHARERS) {
    const int column = share + i * SHARERS;
    columns[index * TILE_COLUMNS + column] = column_factor(&ray, x + corner.unit + column);
  }
  FOR(i, DOWN * ROWS / SHARERS) {
    const int row = share + i * SHARERS;
    Quad factor[2];
    find_row_factor(&ray, z + corner.row + row, factor);
    FOR(j, 2) rows[index * TILE_ROW_QUADS + 2 * row + j] = factor[j];
  }
}

#else

INLINE void copy_factors(local Quad* target, global const Quad* source, uint width, int pitch,
                         int rays) {
  FOR(step, STAGED * width / (ACROSS * DOWN)) {
    const uint i = step * ACROSS * DOWN + get_local_id(0);
    target[i] = (int)(i / width) < rays ? source[i / width * pitch + i % width] : 0;
  }
}

INLINE void stage_factors(local Quad* columns, local Quad* rows, SOURCE_PARAMETERS, int start,
                          int end, Place corner) {
  copy_factors(columns, column_factors + FACTOR_AT(corner.unit, corner.column_units, start),
               TILE_COLUMNS, corner.column_units, end - start);
  copy_factors(rows, row_factors + 2 * FACTOR_AT(corner.row, corner.row_units, start),
               TILE_ROW_QUADS, 2 * corner.row_units, end - start);
}

#endif

INLINE void add_rays(Complex sums[ROWS][COLUMNS][3], SOURCE_PARAMETERS, int first, int end,
                     int count, Place place, local Quad* stage) {
  const uint column = get_local_id(0) % ACROSS, row = get_local_id(0) / ACROSS * ROWS;
  const Place corner = {place.unit - column, place.row - row, place.column_units, place.row_units};
  local Quad* staged_rows = stage + STAGED * TILE_COLUMNS;
  for (int start = first; start < end; start += STAGED) {
    barrier(CLK_LOCAL_MEM_FENCE);
    stage_factors(stage, staged_rows, SOURCE_ARGUMENTS, start, end, corner);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int index = 0; index < STAGED; ++index) {
      Quad columns[COLUMNS];
      FOR(c, COLUMNS) columns[c] = stage[index * TILE_COLUMNS + column + c * ACROSS];
      FOR(r, ROWS) {
        local const Quad* own = staged_rows + index * TILE_ROW_QUADS + 2 * (row + r);
        add_row(sums[r], columns, own[0], own[1]);
      }
    }
  }
}

#endif
