// The direct sum where angles are small: a wave is then a column's factor times a row's, times
// 1 + i cross u_z, and the sum is a product of matrices. For fresnel_tiles.cl; needs
// fresnel_rays.cl.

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

// A column has one Quad: its wave, and that times i cross. A row has two: the field, and u_z.
kernel void find_factors(global const Ray* rays, int first, int count, global const Stored* x,
                         int column_units, global const Stored* z, int row_units,
                         global Quad* column_factors, global Quad* row_factors) {
  const int index = get_global_id(0) / (column_units + row_units);
  const int unit = get_global_id(0) % (column_units + row_units);
  if (index >= count) return;
  const Ray ray = load_ray(rays + first + index);
  if (unit < column_units) {
    const Wide u = slope_squared(&ray, load_wide(x + unit * REAL_LANES), ray.x);
    const Complex wave = wave_at(&ray, u);
    const Real cross = LITERAL(1.5707963267948966) * narrow(widen(ray.depth_turns)) * narrow(u);
    column_factors[FACTOR_AT(unit, column_units, index)] =
        make_quad(wave, scaled(times_minus_i(wave), cross));
  } else {
    const int row_unit = unit - column_units;
    const Wide u = slope_squared(&ray, load_wide(z + row_unit * REAL_LANES), ray.z);
    const Complex wave = scaled(wave_at(&ray, u), 1 / falloff(&ray, 0));
    row_factors += 2 * FACTOR_AT(row_unit, row_units, index);
    row_factors[0] =
        make_quad(times(wave, amplitude_of(&ray, 0)), times(wave, amplitude_of(&ray, 1)));
    row_factors[1] = make_quad(times(wave, amplitude_of(&ray, 2)), make_complex(narrow(u), 0));
  }
}

#define SOURCE_PARAMETERS \
  global const Quad *restrict column_factors, global const Quad *restrict row_factors
#define SOURCE_ARGUMENTS column_factors, row_factors

INLINE void add_row(Complex sums[COLUMNS][3], const Quad columns[COLUMNS], Quad first,
                    Quad second) {
  FOR(c, COLUMNS) {
    const Complex wave = make_complex(columns[c].z * second.z + columns[c].x,
                                      columns[c].w * second.z + columns[c].y);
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

INLINE void copy_factors(local Quad* target, global const Quad* source, uint width, int pitch,
                         int rays) {
  FOR(step, STAGED * width / (ACROSS * DOWN)) {
    const uint i = step * ACROSS * DOWN + get_local_id(0);
    target[i] = (int)(i / width) < rays ? source[i / width * pitch + i % width] : 0;
  }
}

INLINE void add_rays(Complex sums[ROWS][COLUMNS][3], SOURCE_PARAMETERS, int first, int end,
                     int count, Place place, local Quad* stage) {
  const uint column = get_local_id(0) % ACROSS, row = get_local_id(0) / ACROSS * ROWS;
  local Quad* staged_rows = stage + STAGED * TILE_COLUMNS;
  for (int start = first; start < end; start += STAGED) {
    barrier(CLK_LOCAL_MEM_FENCE);
    copy_factors(stage, column_factors + FACTOR_AT(place.unit - column, place.column_units, start),
                 TILE_COLUMNS, place.column_units, end - start);
    copy_factors(staged_rows, row_factors + 2 * FACTOR_AT(place.row - row, place.row_units, start),
                 TILE_ROW_QUADS, 2 * place.row_units, end - start);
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
