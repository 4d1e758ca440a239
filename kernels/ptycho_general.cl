// The frame update for any shape, around a library's FFT of a batch of waves.
// A work-item takes one pixel through blocks of BLOCK waves, and loads a whole block before it uses
// any. Blocks go last to first, against the library's order, so that each pass starts on what the
// one before left in the cache. Needs ptycho_common.cl.

#define FOR_BLOCKS(top, count)                                        \
  for (int top = count - 1 - (int)get_global_id(1) * BLOCK; top >= 0; \
       top -= (int)get_global_size(1) * BLOCK)
#define FOR_WAVES(k) _Pragma("unroll") for (int k = 0; k < BLOCK; ++k)
// The last block repeats wave 0 when it loads, and must skip the repeats when it stores.
#define WAVE(top, k) max(top - k, 0)

// waves[i] <- 2 psi - s, or psi alone if `fresh`, of frame first + step i
kernel void form_waves(global float2* waves, global const float2* stack,
                       global const int2* restrict corners, int first, int step, int count,
                       int fresh, global const float2* restrict probe, global const float2* object,
                       int object_pitch) {
  const int pixel = get_global_id(0);
  if (pixel >= FRAME_SIZE) return;
  object += pixel / COLUMNS * object_pitch + pixel % COLUMNS;
  const Complex light = scaled(from_pair(probe[pixel]), fresh ? 1.0f : 2.0f);
  FOR_BLOCKS(top, count) {
    float2 s[BLOCK], seen[BLOCK];
    FOR_WAVES(k)
      s[k] = fresh ? (float2)(0) : stack[(first + step * WAVE(top, k)) * FRAME_SIZE + pixel];
    FOR_WAVES(k) seen[k] = *window_at(object, object_pitch, corners[first + step * WAVE(top, k)]);
    FOR_WAVES(k) {
      const float2 wave = to_pair(times(light, from_pair(seen[k]))) - s[k];
      if (k <= top) waves[(top - k) * FRAME_SIZE + pixel] = wave;
    }
  }
}

kernel void project_spectra(global float2* waves, global const Stored* measured, int first,
                            int count, float weight) {
  const int pixel = get_global_id(0);
  if (pixel >= FRAME_SIZE) return;
  FOR_BLOCKS(top, count) {
    float2 y[BLOCK];
    float counts[BLOCK];
    FOR_WAVES(k) y[k] = waves[WAVE(top, k) * FRAME_SIZE + pixel];
    FOR_WAVES(k) counts[k] = measured[(first + WAVE(top, k)) * FRAME_SIZE + pixel];
    FOR_WAVES(k) {
      const float gain = modulus_gain(from_pair(y[k]), DECODE(counts[k]), weight);
      if (k <= top) waves[(top - k) * FRAME_SIZE + pixel] = gain * y[k];
    }
  }
}

// s <- psi + waves[i], and this slice's probe sums: conj(window) s and |window|^2
kernel void absorb_waves(global const float2* waves, global float2* stack,
                         global const int2* restrict corners, int first, int count,
                         global const float2* restrict probe, global const float2* object,
                         int object_pitch, global float* slice_sums, int accumulate) {
  const int pixel = get_global_id(0);
  if (pixel >= FRAME_SIZE) return;
  object += pixel / COLUMNS * object_pitch + pixel % COLUMNS;
  const Complex light = from_pair(probe[pixel]);
  Complex numerator = make_complex(0, 0);
  float denominator = 0;
  FOR_BLOCKS(top, count) {
    float2 wave[BLOCK], seen[BLOCK];
    FOR_WAVES(k) wave[k] = waves[WAVE(top, k) * FRAME_SIZE + pixel];
    FOR_WAVES(k) seen[k] = *window_at(object, object_pitch, corners[first + WAVE(top, k)]);
    FOR_WAVES(k) {
      const Complex window = from_pair(k <= top ? seen[k] : (float2)(0));
      const Complex s = plus(from_pair(wave[k]), times(light, window));
      if (k <= top) stack[(first + top - k) * FRAME_SIZE + pixel] = to_pair(s);
      numerator = plus_conj_times(numerator, window, s);
      denominator += power(window);
    }
  }
  store_sums(slice_sums + get_global_id(1) * 3 * FRAME_SIZE + pixel, FRAME_SIZE, numerator,
             denominator, accumulate);
}

// Each work-item's share of the squared misfit between waves[i] and frame first + step i.
kernel void compare_spectra(global const float2* waves, global const Stored* measured, int first,
                            int step, int count, global float* misfits) {
  const int pixel = get_global_id(0);
  if (pixel >= FRAME_SIZE) return;
  float sum = 0;
  for (int i = get_global_id(1); i < count; i += get_global_size(1)) {
    const float counts = measured[(first + step * i) * FRAME_SIZE + pixel];
    sum += squared_misfit(from_pair(waves[i * FRAME_SIZE + pixel]), DECODE(counts));
  }
  misfits[get_global_id(1) * FRAME_SIZE + pixel] = sum;
}
