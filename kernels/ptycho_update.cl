// From sums over frames to a new probe or object. See ptycho_common.cl for the planes.

// sums <- the sum of the slices, added to what it holds if `accumulate`
kernel void add_slices(global const float* restrict slice_sums, int slices, int size,
                       global float* restrict sums, int accumulate) {
  const int i = get_global_id(0);
  if (i >= size) return;
  float sum = accumulate ? sums[i] : 0.0f;
#pragma unroll 8
  for (int slice = 0; slice < slices; ++slice) sum += slice_sums[slice * size + i];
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
