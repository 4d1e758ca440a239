// From a batch's stack of chi to the gradient, without atomics, so that results repeat bit for bit.
// Needs batch_stack.cl.

#define GROUP_SIZE (TILE_ROWS * TILE_COLUMNS)
#define SUM_KERNEL kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void

// A group owns one tile of the object, and walks the list of the frames that touch it. 8 bytes a
// sample.
SUM_KERNEL add_object_gradient(global const float2* restrict stack,
                               global const int2* restrict corners,
                               global const Tile* restrict tiles, global const int* restrict lists,
                               global const float2* light, int light_step, int object_rows,
                               int object_columns, global float2* unknowns, int gradient) {
  tiles += get_group_id(0);
  const int across = (object_columns + TILE_COLUMNS - 1) / TILE_COLUMNS;
  const int2 pixel = (int2)(tiles->number / across * TILE_ROWS + get_local_id(0) / TILE_COLUMNS,
                            tiles->number % across * TILE_COLUMNS + get_local_id(0) % TILE_COLUMNS);
  if (pixel.x >= object_rows || pixel.y >= object_columns) return;
  Complex sum = make_complex(0, 0);
  const int end = tiles[1].list_start;
#pragma unroll 8
  for (int entry = tiles->list_start; entry < end; ++entry) {
    const int i = lists[entry];
    const int2 within = pixel - corners[i];
    const bool inside = (uint)within.x < ROWS && (uint)within.y < COLUMNS;
#pragma unroll
    FOR_MODES(mode) {
      const int sample = mode * FRAME_SIZE + within.x * COLUMNS + within.y;
      // Selects, not a branch, so that the loads of several frames go out together.
      sum = plus_conj_times(sum, from_pair(inside ? light[i * light_step + sample] : (float2)(0)),
                            from_pair(inside ? stack[i * PROBE_SIZE + sample] : (float2)(0)));
    }
  }
  unknowns[gradient + OBJECT_START + pixel.x * object_columns + pixel.y] += to_pair(sum);
}

// Each layer sums some frames. Shifted frames have met their windows already. 8 bytes a sample.
SUM_KERNEL sum_probe_layers(global const float2* restrict stack, int count, int is_shifted,
                            global const float2* restrict unknowns, int object_columns,
                            global const int2* restrict corners, global float2* restrict layers) {
  const int sample = get_global_id(0), layer = get_global_id(1), pixel = sample % FRAME_SIZE;
  if (sample >= PROBE_SIZE) return;
  const int offset = pixel / COLUMNS * object_columns + pixel % COLUMNS;
  const int end = frame_group_start(count, layer + 1, get_global_size(1));
  Complex sum = make_complex(0, 0);
#pragma unroll 8
  for (int i = frame_group_start(count, layer, get_global_size(1)); i < end; ++i) {
    const float2 seen =
        is_shifted ? (float2)(1, 0) : window_of(unknowns, object_columns, corners[i])[offset];
    sum = plus_conj_times(sum, from_pair(seen), from_pair(stack[i * PROBE_SIZE + sample]));
  }
  layers[layer * PROBE_SIZE + sample] = to_pair(sum);
}

SUM_KERNEL add_probe_gradient(global const float2* layers, int count, global float2* unknowns,
                              int gradient) {
  const int sample = get_global_id(0);
  if (sample >= PROBE_SIZE) return;
  float2 sum = 0;
  for (int layer = 0; layer < count; ++layer) sum += layers[layer * PROBE_SIZE + sample];
  unknowns[gradient + sample] += sum;
}

INLINE float4 sum_in_group(float4 own, local float4* room) {
  const int item = get_local_id(0);
  room[item] = own;
  for (int width = GROUP_SIZE / 2; width > 0; width /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < width) room[item] += room[item + width];
  }
  return room[item];
}

// These two take a frame for each group, and fill one half each of its sums.
SUM_KERNEL sum_fits(global const float4* fit_parts, int first, global float4* frame_sums) {
  local float4 room[GROUP_SIZE];
  const int i = get_group_id(0);
  float4 own = 0;
  for (int part = get_local_id(0); part < PARTS; part += GROUP_SIZE)
    own += fit_parts[i * PARTS + part];
  own = sum_in_group(own, room);
  if (get_local_id(0) == 0) frame_sums[2 * (first + i)] = own;
}

// d loss / d shift = -<the frame's gradient for the probe, the probe's slope>. In the near field,
// `moved_back` holds each sample's term from moving the exit wave back.
SUM_KERNEL sum_shift_slopes(global const float2* stack, global const float2* probe_slopes,
                            global const float2* moved_back, int first, global float4* frame_sums) {
  local float4 room[GROUP_SIZE];
  const int i = get_group_id(0);
  float2 own = 0;
  for (int sample = get_local_id(0); sample < PROBE_SIZE; sample += GROUP_SIZE) {
    const float2 gradient = stack[i * PROBE_SIZE + sample];
    own -= (float2)(dot(gradient, probe_slopes[sample]),
                    dot(gradient, probe_slopes[PROBE_SIZE + sample]));
    if (NEAR_FIELD) own += moved_back[i * PROBE_SIZE + sample];
  }
  const float4 sum = sum_in_group((float4)(own, 0, 0), room);
  if (get_local_id(0) == 0) frame_sums[2 * (first + i) + 1] = sum;
}
