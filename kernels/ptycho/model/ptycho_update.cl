// From sums over frames to a new probe or object. See ptycho_common.cl for the planes.

// sums <- the sum of the frame groups, added to what it holds if `accumulate`
kernel void add_group_sums(global const float* restrict group_sums, int frame_groups, int size,
                           global float* restrict sums, int accumulate) {
  const int i = get_global_id(0);
  if (i >= size) return;
  float sum = accumulate ? sums[i] : 0.0f;
#pragma unroll 8
  for (int frame_group = 0; frame_group < frame_groups; ++frame_group)
    sum += group_sums[frame_group * size + i];
  sums[i] = sum;
}

// estimate <- (numerator + e estimate) / (denominator + e), with e = damping x the largest
// denominator, so that an unlit pixel keeps its value.
kernel void divide_sums(global float2* restrict estimate, global const float* restrict sums,
                        int size, global const float* restrict largest, float damping) {
  const int i = get_global_id(0);
  if (i >= size) return;
  const float e = damping * largest[0];
  estimate[i] = ((float2)(sums[i], sums[size + i]) + e * estimate[i]) / (sums[2 * size + i] + e);
}

// The support has one plane, and the probe one for each mode.
kernel void confine_probe(global float2* probe, int size, global const uchar* support, int plane) {
  const int i = get_global_id(0);
  if (i < size && !support[i % plane]) probe[i] = 0;
}

kernel void limit_object(global float2* object, int size, float lowest, float highest) {
  const int i = get_global_id(0);
  if (i >= size) return;
  const float modulus = length(object[i]);
  object[i] =
      modulus > 0 ? object[i] * (clamp(modulus, lowest, highest) / modulus) : (float2)(lowest, 0);
}

// The sums that other ranks add to travel three to a pixel.

kernel void pack_shared(global const float* sums, int plane, global const int* pixels, int count,
                        global float* packed) {
  const int i = get_global_id(0);
  if (i >= count) return;
  for (int k = 0; k < 3; ++k) packed[3 * i + k] = sums[k * plane + pixels[i]];
}

// Between rare exchanges, each rank has followed its own frames. The damping draws on the old
// values, so taking the agreed ones makes all ranks agree again.
kernel void unpack_shared(global const float* totals, global const int* pixels, int count,
                          global float* sums, int plane, int syncs_rarely,
                          global const float2* agreed, global float2* values) {
  const int i = get_global_id(0);
  if (i >= count) return;
  for (int k = 0; k < 3; ++k) sums[k * plane + pixels[i]] = totals[3 * i + k];
  if (syncs_rarely) values[pixels[i]] = agreed[i];
}

kernel void keep_shared(global const float2* values, global const int* pixels, int count,
                        global float2* agreed) {
  const int i = get_global_id(0);
  if (i < count) agreed[i] = values[pixels[i]];
}

// With sub-pixel positions, each frame group's sums are those of its own shifted probe. These three
// turn them into gradients, which can be shifted back, and then into sums for the unshifted probe.

kernel void form_gradients(global const float* group_sums, int size, global float2* probes) {
  const int i = get_global_id(0);
  if (i >= size) return;
  group_sums += get_global_id(1) * 3 * size + i;
  probes += get_global_id(1) * size + i;
  *probes = (float2)(group_sums[0], group_sums[size]) - group_sums[2 * size] * *probes;
}

// Those of one step along the rows are frame groups [starts[step], starts[step + 1]).
kernel void add_by_step(global const float2* gradients, global const float* group_sums,
                        global const int* starts, int size, global float2* totals,
                        global float* denominators) {
  const int i = get_global_id(0), step = get_global_id(1);
  if (i >= size) return;
  float2 total = 0;
  float denominator = 0;
  for (int frame_group = starts[step]; frame_group < starts[step + 1]; ++frame_group) {
    total += gradients[frame_group * size + i];
    denominator += group_sums[(3 * frame_group + 2) * size + i];
  }
  totals[step * size + i] = total;
  denominators[step * size + i] = denominator;
}

kernel void add_gradients(global const float2* totals, global const float* denominators, int steps,
                          global const float2* probe, int size, global float* sums,
                          int accumulate) {
  const int i = get_global_id(0);
  if (i >= size) return;
  float2 numerator = 0;
  float denominator = 0;
  for (int step = 0; step < steps; ++step) {
    numerator += totals[step * size + i];
    denominator += denominators[step * size + i];
  }
  numerator += denominator * probe[i];
  sums[i] = numerator.x + (accumulate ? sums[i] : 0.0f);
  sums[size + i] = numerator.y + (accumulate ? sums[size + i] : 0.0f);
  sums[2 * size + i] = denominator + (accumulate ? sums[2 * size + i] : 0.0f);
}
