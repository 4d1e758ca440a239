// What the forms for GPUs share. Each leaves chi for a batch of frames in a stack, and each
// work-item's share of its frame's fit in `fit_parts`. Needs batch_model.cl.

// `light` is the probe, or with `light_step` a stack of shifted probes.
#define BATCH_PARAMETERS                                                                    \
  global float2 *stack, global const float2 *unknowns, int object_columns,                  \
      global const int2 *corners, global const float2 *light, int light_step,               \
      global const Stored *measured, global const float4 *poses, int first, int loss,       \
      global const float *background, global const float2 *transfers, global float *slopes, \
      global float4 *fit_parts, global const float2 *twiddles

INLINE float4 as_part(Fit fit) {
  return (float4)(fit.loss, fit.misfit, fit.gain_slope, 0);
}

INLINE Complex transfer_at(global const float2* table, int row, int column, bool back) {
  return conjugate_if(back, from_pair(pair_times(table[row], table[FIRST_COLUMN + column])));
}

#ifdef DETECTED
// For forms in which each of a frame's PARTS work-items holds DETECTED pixels. The host stores the
// counts as [pixel / 4][work-item][pixel % 4], for wide reads.

#if COUNTS_ARE_16_BIT
typedef ushort4 Stored4;
#else
typedef float4 Stored4;
#endif

// Turns the waves at the detector into their gradients. The last mode's are in x. The other modes'
// are at `others`, `step` apart, and stay there.
INLINE Fit compare_in_registers(Complex* x, global float2* others, int step, int item, float gain,
                                int loss, global const Stored* counts,
                                global const float* background, global float* slopes) {
  const float scale = gain * UNITARY * UNITARY;
  Fit fit = {0, 0, 0};
  float4 four;
#pragma unroll
  for (int k = 0; k < DETECTED; ++k) {
    const int slot = (k / 4 * PARTS + item) * 4 + k % 4;
    four = k % 4 == 0 ? convert_float4(*(global const Stored4*)(counts + slot)) : four.yzwx;
    float sum = power(x[k]);
    for (int mode = 0; mode < MODES - 1; ++mode)
      sum += power(from_pair(others[mode * FRAME_SIZE + k * step]));
    const float slope =
        compare_pixel(scale * sum, BACKGROUND ? background[slot] : 0, DECODE(four.x), loss, &fit);
    x[k] = scaled(x[k], 2 * scale * slope);
    for (int mode = 0; mode < MODES - 1; ++mode)
      others[mode * FRAME_SIZE + k * step] *= 2 * scale * slope;
    if (BACKGROUND) slopes[slot] = slope;
  }
  return fit;
}
#endif
