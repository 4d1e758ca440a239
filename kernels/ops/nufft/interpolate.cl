// Inverse gridding: a group takes the points of one region. With TILED it first copies the
// region and its halo to local memory. Needs gridding.cl.

#define WIDTH_Y (AXES > 1 ? WIDTH : 1)
#define WIDTH_Z (AXES > 2 ? WIDTH : 1)

// The points from `first` to `end`, and the box of cells that they cover.
typedef struct {
  int x, y, z;
  int columns, rows, planes;
  int first, end;
} Region;

INLINE int wrapped(int cell, int size) {
  return cell < size ? cell : cell - size;
}

INLINE Pair cell_at(global const Pair* grid, int x, int y, int z, GRID_PARAMETERS) {
  return grid[(wrapped(z, size_z) * size_y + wrapped(y, size_y)) * size_x + wrapped(x, size_x)];
}

INLINE void find_weights(Scalar* weights, Fixed t) {
  const Scalar nearest = reach(t & (ONE_CELL - 1));
  UNROLL(i, (WIDTH + 7) / 8) {
    const VECTOR(8) w =
        windows(nearest + ((VECTOR(8))(0, 1, 2, 3, 4, 5, 6, 7) + 8 * i) * CELL_REACH);
    const Scalar parts[8] = {w.s0, w.s1, w.s2, w.s3, w.s4, w.s5, w.s6, w.s7};
    UNROLL(j, 8) weights[8 * i + j] = parts[j];
  }
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void interpolate(
    global const Region* regions, global const Fixed* positions, global const int* order,
    global const Pair* grid, int points, global Pair* values, GRID_PARAMETERS) {
  const Region region = regions[get_group_id(0)];
  grid += (long)get_group_id(1) * size_x * size_y * size_z;
  values += (long)get_group_id(1) * points;
#if TILED
  local Pair tile[TILE_Z * TILE_Y * TILE_X];
#if ON_CPU
  for (int z = 0; z < region.planes; ++z) {
    for (int y = 0; y < region.rows; ++y) {
      for (int x = 0; x < region.columns; ++x) {
        tile[(z * TILE_Y + y) * TILE_X + x] =
            cell_at(grid, region.x + x, region.y + y, region.z + z, size_x, size_y, size_z);
      }
      // Rows are read four cells at a time, the last few with a weight of 0.
      UNROLL(x, 3) tile[(z * TILE_Y + y) * TILE_X + region.columns + x] = 0;
    }
  }
#else
  UNROLL(round, (TILE_Z * TILE_Y * TILE_X + GROUP - 1) / GROUP) {
    const uint i = round * GROUP + get_local_id(0);
    const int x = i % TILE_X;
    const int y = AXES < 3 ? i / TILE_X : i / TILE_X % TILE_Y;
    const int z = AXES < 3 ? 0 : i / (TILE_X * TILE_Y);
    if (x < region.columns && y < region.rows && z < region.planes) {
      tile[i] = cell_at(grid, region.x + x, region.y + y, region.z + z, size_x, size_y, size_z);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
#define CELL(x, y, z) tile[((z)*TILE_Y + (y)) * TILE_X + (x)]
#else
#define CELL(i, j, k) \
  cell_at(grid, region.x + (i), region.y + (j), region.z + (k), size_x, size_y, size_z)
#endif

  for (int point = region.first + get_local_id(0); point < region.end; point += GROUP) {
    const FIXED(4) t = position_at(positions, point) -
                       (FIXED(4))((Fixed)region.x, (Fixed)region.y, (Fixed)region.z, 0) * ONE_CELL;
    const int4 corner = convert_int4(t >> FRACTION_BITS);
    Scalar along_x[16], along_y[16];
    find_weights(along_x, t.x);
    find_weights(along_y, t.y);
    Pair sum = 0;
    for (int z = 0; z < WIDTH_Z; ++z) {
      Pair plane = 0;
#if TILED && ON_CPU
      VECTOR(8) sums = 0;
      UNROLL(quad, (WIDTH + 3) / 4) {
        VECTOR(8) columns = 0;
        UNROLL(y, WIDTH_Y) {
          local const Pair* row = &CELL(corner.x + 4 * quad, corner.y + y, corner.z + z);
          columns += (AXES < 2 ? 1 : along_y[y]) * vload8(0, (local const Scalar*)row);
        }
        sums += vload4(quad, along_x).s00112233 * columns;
      }
      plane = sums.s01 + sums.s23 + sums.s45 + sums.s67;
#else
      UNROLL(x, WIDTH) {
        Pair column = 0;
        UNROLL(y, WIDTH_Y) {
          column += (AXES < 2 ? 1 : along_y[y]) * CELL(corner.x + x, corner.y + y, corner.z + z);
        }
        plane += along_x[x] * column;
      }
#endif
      sum += (AXES < 3 ? 1 : window(reach(t.z & (ONE_CELL - 1)) + z * CELL_REACH)) * plane;
    }
    values[order[point]] = sum;
  }
}
