// Back-projection with linear interpolation, of SLICES slices at once. Needs complex.cl.
//
// The four pixels of a 2 x 2 block land within four samples of a view, so they share the loads:
//   value(t) = s0 + sum over n < 3 of (s[n + 1] - s[n]) clamp(t - n, 0, 1)
// `filtered` is [view][span], with the axis `axis` past its middle: small numbers keep u exact.

#define JOIN(a, b) a##b
#define FLOATS(lanes) JOIN(float, lanes)
typedef FLOATS(SLICES) Slices;

typedef struct {
  // How far u moves for each column and each row.
  float2 step;
  // The least u of a block, and of a tile, from that of its first pixel.
  float block_lowest, tile_lowest;
  // Each pixel's u from its block's least, plus a half.
  float4 offsets;
} View;

typedef struct {
  Slices shared, own[4];
} Block;

// Adding 1.5 * 2^23 rounds to a whole number, which then stands in the low bits.
#define ROUNDER 12582912.0f

// `at` is the block's least u less a half, counted from `samples`.
#define ADD_VIEW(block, samples, at, offsets)                \
  {                                                          \
    const float rounded = (at) + ROUNDER;                    \
    const int index = as_int(rounded) - as_int(ROUNDER);     \
    const float4 t = (at) - (rounded - ROUNDER) + (offsets); \
    Slices before = (samples)[index];                        \
    block.shared += before;                                  \
    _Pragma("unroll") for (int n = 0; n < 3; ++n) {          \
      const Slices next = (samples)[index + n + 1];          \
      const float4 part = SATURATE(t - n);                   \
      block.own[0] += part.s0 * (next - before);             \
      block.own[1] += part.s1 * (next - before);             \
      block.own[2] += part.s2 * (next - before);             \
      block.own[3] += part.s3 * (next - before);             \
      before = next;                                         \
    }                                                        \
  }

INLINE void store_block(Block block, int2 corner, global float* slices, int size, int count) {
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const int2 pixel = corner + (int2)(i % 2, i / 2);
    if (pixel.x >= size || pixel.y >= size) continue;
    const union {
      Slices all;
      float each[SLICES];
    } sum = {block.shared + block.own[i]};
#pragma unroll
    for (int slice = 0; slice < SLICES; ++slice) {
      if (slice < count) slices[((long)slice * size + pixel.y) * size + pixel.x] = sum.each[slice];
    }
  }
}

#define BACK_PROJECT_PARAMETERS                                                                \
  global const Slices *filtered, global const View *geometry, int views, int span, float axis, \
      int size, int first_tile_row, global float *slices, int first, int count

#define TILE_CORNER ((int2)(get_group_id(0), first_tile_row + get_group_id(1)) * TILE)

// The u of a tile's first pixel.
INLINE float tile_start(View view, int2 corner, int size, float axis) {
  const float2 place = convert_float2(corner) - (size - 1) / 2.0f;
  return axis + place.x * view.step.x + place.y * view.step.y;
}

#if GROUP == 1

#define SATURATE(t) select(select((t), (float4)1, (t) > 1), (float4)0, (t) < 0)
#define STAGE 8

// A few views at a time, which stay in cache while they cross the tile.
kernel __attribute__((reqd_work_group_size(1, 1, 1))) void back_project(BACK_PROJECT_PARAMETERS) {
  const int2 corner = TILE_CORNER;
  Block blocks[TILE * TILE / 4];
  for (int i = 0; i < TILE * TILE / 4; ++i) blocks[i] = (Block){0};
  for (int stage = 0; stage < views; stage += STAGE) {
    const int staged = views - stage < STAGE ? views - stage : STAGE;
    float starts[STAGE];
    for (int i = 0; i < staged; ++i) {
      const View view = geometry[stage + i];
      starts[i] = tile_start(view, corner, size, axis) + view.block_lowest - 0.5f;
    }
    for (int i = 0; i < TILE * TILE / 4; ++i) {
      const float2 place = (float2)(i % (TILE / 2), i / (TILE / 2)) * 2;
      Block block = blocks[i];
      for (int j = 0; j < staged; ++j) {
        const View view = geometry[stage + j];
        const float at = starts[j] + place.x * view.step.x + place.y * view.step.y;
        ADD_VIEW(block, filtered + (long)(stage + j) * span + span / 2, at, view.offsets);
      }
      blocks[i] = block;
    }
  }
  for (int i = 0; i < TILE * TILE / 4; ++i) {
    store_block(blocks[i], corner + 2 * (int2)(i % (TILE / 2), i / (TILE / 2)),
                slices + (long)first * size * size, size, count);
  }
}

#else

#define SATURATE(t) clamp((t), 0.0f, 1.0f)
// Views in local memory at a time, and the samples of each that a tile can touch.
#define STAGE 16
#define REACH 48

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void back_project(
    BACK_PROJECT_PARAMETERS) {
  local Slices samples[STAGE][REACH];
  local float4 lines[STAGE], offsets[STAGE];
  const int item = get_local_id(0);
  const int2 corner = TILE_CORNER;
  // Eight work-items in a row take 4 x 2 blocks, whose samples lie in different banks.
  const int2 block_corner =
      2 * (int2)((item & 3) | (item >> 1 & 12), (item >> 2 & 1) | (item >> 4 & 14));
  const float2 place = convert_float2(block_corner);
  Block block = {0};
  for (int stage = 0; stage < views; stage += STAGE) {
    const int own = item / (GROUP / STAGE);
    const int lane = item % (GROUP / STAGE);
    const int number = min(stage + own, views - 1);
    const View view = geometry[number];
    const float start = tile_start(view, corner, size, axis);
    const int lowest = (int)floor(start + view.tile_lowest - 0.01f);
    Slices fetched[REACH * STAGE / GROUP];
#pragma unroll
    for (int i = 0; i < REACH * STAGE / GROUP; ++i) {
      fetched[i] =
          stage + own < views
              ? filtered[(long)number * span + span / 2 + lowest + lane + i * (GROUP / STAGE)]
              : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int i = 0; i < REACH * STAGE / GROUP; ++i)
      samples[own][lane + i * (GROUP / STAGE)] = fetched[i];
    if (lane == 0) {
      lines[own] = (float4)(view.step, start - lowest + view.block_lowest - 0.5f, 0);
      offsets[own] = view.offsets;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int i = 0; i < STAGE; ++i) {
      const float4 line = lines[i];
      const float at = line.z + place.x * line.x + place.y * line.y;
      ADD_VIEW(block, samples[i], at, offsets[i]);
    }
  }
  store_block(block, corner + block_corner, slices + (long)first * size * size, size, count);
}

#endif
