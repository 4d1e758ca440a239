// The small steps around a pass, for every form. Needs batch_model.cl.

// For pose first + i: the ramps exp(-2 pi i f shift) / length that move its probe, and the near
// field's transfer function, which also moves the wave back.
kernel void fill_tables(global const float4* poses, int first, global const float* frequencies,
                        global const float2* transfer, global float2* ramps,
                        global float2* transfers) {
  const int k = get_global_id(0), i = get_global_id(1);
  if (k >= TABLE_SIZE) return;
  const float4 pose = poses[first + i];
  const float turns = frequencies[k] * (k < FIRST_COLUMN ? pose.x : pose.y);
  const float2 back = phase_factor((int)(long)(turns * 0x1p32f));
  ramps[i * TABLE_SIZE + k] = (float2)(back.x, -back.y) / (k < FIRST_COLUMN ? ROWS : COLUMNS);
  transfers[i * TABLE_SIZE + k] = pair_times(transfer[k], back);
}

// The background in the order of the stored counts.
kernel void square_background(global const float* unknowns, global const int* pixel_in_slot,
                              global float* background) {
  const int slot = get_global_id(0);
  if (slot >= SLOTS) return;
  const int pixel = pixel_in_slot[slot];
  const float root = pixel < ROWS * COLUMNS ? unknowns[2 * BACKGROUND_START + pixel] : 0;
  background[slot] = root * root;
}

// From some layers of d loss / d model.
kernel void add_background_gradient(global const float* slopes, int layers,
                                    global const int* pixel_in_slot, global float* unknowns,
                                    int gradient) {
  const int slot = get_global_id(0);
  if (slot >= SLOTS || pixel_in_slot[slot] == ROWS * COLUMNS) return;
  float sum = 0;
  for (int layer = 0; layer < layers; ++layer) sum += slopes[layer * SLOTS + slot];
  global float* root = unknowns + 2 * BACKGROUND_START + pixel_in_slot[slot];
  root[2 * (long)gradient] += 2 * *root * sum;
}
