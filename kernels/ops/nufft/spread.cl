// Gridding without atomics: a work-item keeps a patch of 4 x PATCH_Y x PATCH_Z cells in registers,
// and visits the points that reach it. Needs gridding.cl.
//
// Points are sorted by bin of z, bin of y, and cell of x, so those of a patch are a few runs.
// `starts` says where each of these keys begins. VECTORS sets of values share the window's cost.

#define ROWS (PATCH_Y * PATCH_Z)
typedef VECTOR(8) Row;

// A box of 2^bits patches. If it is one patch with too many points, it is shared among `parts`
// groups, which write to slots of `partials`.
typedef struct {
  int x, y, z;
  uchar bits_x, bits_y, bits_z, bits;
  int part, parts, slot, spare;
} Region;

typedef struct {
  int x, y, z;
} Patch;

// From the order that the user gave to [set of VECTORS][sorted point][vector].
kernel void sort_values(int entries, int points, int count, global const int* order,
                        global const Pair* values, global Pair* sorted) {
  const int entry = get_global_id(0);
  const int first = get_global_id(1) * VECTORS;
  if (entry >= entries) return;
  global const Pair* mine = values + (long)first * points + order[entry];
#if VECTORS == 1
  sorted[(long)first * entries + entry] = *mine;
#else
  ((global VECTOR(4)*)sorted)[get_global_id(1) * entries + entry] =
      (VECTOR(4))(*mine, first + 1 < count ? mine[points] : (Pair)0);
#endif
}

INLINE Patch patch_in(Region region, int index) {
  const Patch patch = {region.x + (index & ((1 << region.bits_x) - 1)),
                       region.y + (index >> region.bits_x & ((1 << region.bits_y) - 1)),
                       region.z + (index >> (region.bits_x + region.bits_y))};
  return patch;
}

INLINE bool is_on_grid(Patch patch, GRID_PARAMETERS) {
  return 4 * patch.x < size_x && PATCH_Y * patch.y < size_y && PATCH_Z * patch.z < size_z;
}

INLINE global Row* row_of(global Pair* grid, Patch patch, int vector, int row, GRID_PARAMETERS) {
  const int z = PATCH_Z * patch.z + row / PATCH_Y;
  const int y = PATCH_Y * patch.y + row % PATCH_Y;
  return (global Row*)(grid + (((long)vector * size_z + z) * size_y + y) * size_x) + patch.x;
}

INLINE void add_point(Row* sums, Patch patch, FIXED(4) t, global const Pair* value) {
  const VECTOR(4) steps = (VECTOR(4))(0, 1, 2, 3) * CELL_REACH;
  const Row w = windows((Row)(reach(t.x - 4 * patch.x * ONE_CELL) + steps,
                              reach(t.y - PATCH_Y * patch.y * ONE_CELL) + steps));
  const Scalar along_y[4] = {w.s4, w.s5, w.s6, w.s7};
#if VECTORS == 1
  const Pair values[1] = {*value};
#else
  const VECTOR(4) both = *(global const VECTOR(4)*)value;
  const Pair values[2] = {both.lo, both.hi};
#endif
  UNROLL(z, PATCH_Z) {
    const Scalar along_z = AXES < 3 ? 1 : window(reach(t.z - (PATCH_Z * patch.z + z) * ONE_CELL));
    UNROLL(v, VECTORS) {
      const Row row = w.s00112233 * (values[v] * along_z).s01010101;
      UNROLL(y, PATCH_Y) sums[v * ROWS + z * PATCH_Y + y] += (AXES < 2 ? 1 : along_y[y]) * row;
    }
  }
}

// Adds every `step`-th of the patch's points from `first` on. The runs of a plane make one loop,
// so that neighbouring work-items wait for each other once.
INLINE void gather(Row* sums, Patch patch, int first, int step, global const int* starts,
                   global const Fixed* positions, global const Pair* values, GRID_PARAMETERS) {
  const int keys_x = size_x + WIDTH - 1;
  const int bins_y = (size_y - PATCH_Y) / BIN_Y + RUNS;
  for (int plane = 0; plane < PLANES; ++plane) {
    global const int* start =
        starts + ((patch.z + plane) * bins_y + patch.y * (PATCH_Y / BIN_Y)) * keys_x + 4 * patch.x;
    int ends[RUNS], shifts[RUNS];
    int total = 0;
    UNROLL(run, RUNS) {
      shifts[run] = start[run * keys_x] - total;
      total = ends[run] = start[run * keys_x + WIDTH + 3] - shifts[run];
    }
    for (int visit = first; visit < total; visit += step) {
      int shift = shifts[0];
      UNROLL(run, RUNS - 1) shift = visit < ends[run] ? shift : shifts[run + 1];
      add_point(sums, patch, position_at(positions, visit + shift),
                values + (long)(visit + shift) * VECTORS);
    }
  }
}

#define SPREAD_PARAMETERS                                                                         \
  global const Region *regions, global const int *starts, global const Fixed *positions,          \
      global const Pair *values, int entries, int count, global Pair *grid, global Row *partials, \
      int slots, GRID_PARAMETERS
#define SIZES size_x, size_y, size_z

INLINE global Row* target_of(Region region, Patch patch, int vector, int row, global Pair* grid,
                             global Row* partials, int slots, GRID_PARAMETERS) {
  if (region.parts == 1) return row_of(grid, patch, vector, row, SIZES);
  return partials + ((long)vector * slots + region.slot + region.part) * ROWS + row;
}
#define TARGET(patch, vector, row) \
  target_of(region, patch, vector, row, grid, partials, slots, SIZES)

#if GROUP == 1

kernel __attribute__((reqd_work_group_size(1, 1, 1))) void spread(SPREAD_PARAMETERS) {
  const Region region = regions[get_group_id(0)];
  const int first = get_group_id(1) * VECTORS;
  for (int index = 0; index < 1 << region.bits; ++index) {
    const Patch patch = patch_in(region, index);
    if (!is_on_grid(patch, SIZES)) continue;
    Row sums[VECTORS * ROWS];
    UNROLL(i, VECTORS * ROWS) sums[i] = 0;
    gather(sums, patch, region.part, region.parts, starts, positions,
           values + (long)first * entries, SIZES);
    UNROLL(i, VECTORS * ROWS) {
      if (first + i / ROWS < count) *TARGET(patch, first + i / ROWS, i % ROWS) = sums[i];
    }
  }
}

#else

// A large, sparse region has a patch for each work-item. In a small, dense one several work-items
// share a patch's points, and a reduction follows.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void spread(SPREAD_PARAMETERS) {
  local Scalar shares[8 * PATCH_Y][GROUP + 1];
  const Region region = regions[get_group_id(0)];
  const int first = get_group_id(1) * VECTORS;
  const int item = get_local_id(0);
  const int lanes = GROUP >> region.bits;
  const Patch patch = patch_in(region, (item << region.bits) / GROUP);
  const bool is_used = is_on_grid(patch, SIZES);

  Row sums[VECTORS * ROWS];
  UNROLL(i, VECTORS * ROWS) sums[i] = 0;
  if (is_used) {
    gather(sums, patch, region.part * lanes + (item & (lanes - 1)), region.parts * lanes, starts,
           positions, values + (long)first * entries, SIZES);
  }
  if (lanes == 1) {
    UNROLL(i, VECTORS * ROWS) {
      if (is_used && first + i / ROWS < count) *TARGET(patch, first + i / ROWS, i % ROWS) = sums[i];
    }
    return;
  }
  UNROLL(round, VECTORS * PATCH_Z) {
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL(y, PATCH_Y) {
      const Row row = sums[round * PATCH_Y + y];
      const Scalar parts[8] = {row.s0, row.s1, row.s2, row.s3, row.s4, row.s5, row.s6, row.s7};
      UNROLL(i, 8) shares[8 * y + i][item] = parts[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const int vector = first + round / PATCH_Z;
    for (uint task = item; task < (8 * PATCH_Y) << region.bits; task += GROUP) {
      const int index = task / (8 * PATCH_Y);
      const int i = task % (8 * PATCH_Y);
      Scalar sum = 0;
      for (int lane = 0; lane < lanes; ++lane) sum += shares[i][index * lanes + lane];
      const Patch summed = patch_in(region, index);
      if (vector < count && is_on_grid(summed, SIZES)) {
        ((global Scalar*)TARGET(summed, vector, round % PATCH_Z * PATCH_Y + i / 8))[i % 8] = sum;
      }
    }
  }
}

#endif

// `shared` holds one region for each patch that was cut into parts.
kernel void add_parts(int patches, global const Region* shared, global const Row* partials,
                      int slots, global Pair* grid, GRID_PARAMETERS) {
  const int vector = get_global_id(1);
  const int row = get_global_id(0) % ROWS;
  if (get_global_id(0) / ROWS >= patches) return;
  const Region region = shared[get_global_id(0) / ROWS];
  Row sum = 0;
  Row lost = 0;  // Kahan's sum
  for (int part = 0; part < region.parts; ++part) {
    const Row term = partials[((long)vector * slots + region.slot + part) * ROWS + row] - lost;
    const Row next = sum + term;
    lost = next - sum - term;
    sum = next;
  }
  *row_of(grid, patch_in(region, 0), vector, row, SIZES) = sum;
}
