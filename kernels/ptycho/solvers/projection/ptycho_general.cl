// The frame update for any shape, around a library's FFT of a batch of waves.
// A work-item takes one sample of the probe through blocks of BLOCK waves, and loads a whole block
// before it uses any. Blocks go last to first, against the library's order, so that each pass
// starts on what the one before left in the cache. Needs ptycho_common.cl.

#define FOR_BLOCKS(top, count)                                        \
  for (int top = count - 1 - (int)get_global_id(1) * BLOCK; top >= 0; \
       top -= (int)get_global_size(1) * BLOCK)
#define FOR_WAVES(k) _Pragma("unroll") for (int k = 0; k < BLOCK; ++k)
// The last block repeats wave 0 when it loads, and must skip the repeats when it stores.
#define WAVE(top, k) max(top - k, 0)

// waves[i] <- y, or psi alone if `fresh`, of frame first + i. RAAR keeps y if it `updates`.
kernel void form_waves(global float2* waves, global float2* stack,
                       global const Place* restrict places, int first, int count, int fresh,
                       int updates, float beta, global const float2* restrict probe,
                       global const float2* object, int object_pitch) {
  const int sample = get_global_id(0), pixel = sample % FRAME_SIZE;
  if (sample >= PROBE_SIZE) return;
  object += pixel / COLUMNS * object_pitch + pixel % COLUMNS;
  stack += sample;
#define FRAME(k) (first + WAVE(top, k))
  FOR_BLOCKS(top, count) {
    float2 s[BLOCK], y[BLOCK], seen[BLOCK];
    FOR_WAVES(k) s[k] = fresh ? (float2)(0) : stack[FRAME(k) * STACK_STEP];
    FOR_WAVES(k) y[k] = fresh || !RAAR ? (float2)(0) : stack[FRAME(k) * STACK_STEP + PROBE_SIZE];
    FOR_WAVES(k) seen[k] = *window_at(object, object_pitch, places[FRAME(k)]);
    FOR_WAVES(k) {
      const Complex psi =
          times(from_pair(probe[PROBE_OFFSET(places[FRAME(k)]) + sample]), from_pair(seen[k]));
      const float2 wave =
          to_pair(fresh ? psi : reflected(psi, from_pair(s[k]), from_pair(y[k]), beta));
      if (k <= top) waves[(top - k) * PROBE_SIZE + sample] = wave;
      if (k <= top && RAAR && updates) stack[FRAME(k) * STACK_STEP + PROBE_SIZE] = wave;
    }
  }
}

// The near field: multiplies spectra by the transfer function, or `back` by its conjugate.
kernel void apply_transfer(global float2* waves, global const Place* places,
                           global const int4* frame_groups, int first,
                           global const float2* transfer, int back) {
  const int sample = get_global_id(0), pixel = sample % FRAME_SIZE, i = get_global_id(1);
  if (sample >= PROBE_SIZE) return;
  const int2 shift = STEP(frame_groups, places[first + i]);
  const float2 factor = pair_times(ROW_FACTORS(transfer, shift)[pixel / COLUMNS],
                                   COLUMN_FACTORS(transfer, shift)[pixel % COLUMNS]);
  waves += i * PROBE_SIZE + sample;
  *waves = to_pair(times(from_pair(*waves), conjugate_if(back, from_pair(factor))));
}

INLINE float power_of_other_modes(global const float2* wave) {
  float sum = 0;
  for (int mode = 1; mode < MODES; ++mode) sum += power(from_pair(wave[mode * FRAME_SIZE]));
  return sum;
}

kernel void project_spectra(global float2* waves, global const Stored* measured,
                            global const float* background, int first, int count, float beta) {
  const int pixel = get_global_id(0);
  if (pixel >= FRAME_SIZE) return;
  waves += pixel;
  FOR_BLOCKS(top, count) {
    float2 y[BLOCK];
    float counts[BLOCK], powers[BLOCK];
    FOR_WAVES(k) y[k] = waves[WAVE(top, k) * PROBE_SIZE];
    FOR_WAVES(k) counts[k] = measured[(first + WAVE(top, k)) * FRAME_SIZE + pixel];
    FOR_WAVES(k)
      powers[k] = power(from_pair(y[k])) + power_of_other_modes(waves + WAVE(top, k) * PROBE_SIZE);
    FOR_WAVES(k) {
      const float gain =
          modulus_gain(powers[k], DECODE(counts[k]), BACKGROUND ? background[pixel] : 0, beta);
      if (k <= top) waves[(top - k) * PROBE_SIZE] = gain * y[k];
      for (int mode = 1; k <= top && mode < MODES; ++mode)
        waves[(top - k) * PROBE_SIZE + mode * FRAME_SIZE] *= gain;
    }
  }
}

// The new s from waves[i], and unless SHIFTED this frame group's probe sums: conj(window) s and
// |window|^2
kernel void absorb_waves(global const float2* waves, global float2* stack,
                         global const Place* restrict places, int first, int count,
                         global const float2* restrict probe, global const float2* object,
                         int object_pitch, global float* group_sums, int accumulate) {
  const int sample = get_global_id(0), pixel = sample % FRAME_SIZE;
  if (sample >= PROBE_SIZE) return;
  object += pixel / COLUMNS * object_pitch + pixel % COLUMNS;
  stack += first * STACK_STEP + sample;
  Complex numerator = make_complex(0, 0);
  float denominator = 0;
  FOR_BLOCKS(top, count) {
    float2 wave[BLOCK], seen[BLOCK];
    FOR_WAVES(k) wave[k] = waves[WAVE(top, k) * PROBE_SIZE + sample];
    FOR_WAVES(k) seen[k] = *window_at(object, object_pitch, places[first + WAVE(top, k)]);
    FOR_WAVES(k) {
      const Complex window = from_pair(k <= top ? seen[k] : (float2)(0));
      const Complex base =
          RAAR ? from_pair(stack[WAVE(top, k) * STACK_STEP + PROBE_SIZE])
               : times(from_pair(probe[PROBE_OFFSET(places[first + WAVE(top, k)]) + sample]),
                       window);
      const Complex s = plus(from_pair(wave[k]), base);
      if (k <= top) stack[(top - k) * STACK_STEP] = to_pair(s);
      numerator = plus_conj_times(numerator, window, s);
      denominator += power(window);
    }
  }
  if (!SHIFTED)
    store_sums(group_sums + get_global_id(1) * 3 * PROBE_SIZE + sample, PROBE_SIZE, numerator,
               denominator, accumulate);
}

// With SHIFTED the frame groups cut across the batches, so their sums take a pass of their own.
kernel void sum_frame_groups(global const float2* stack, global const Place* places,
                             global const int4* frame_groups, global const float2* object,
                             int object_pitch, global float* group_sums) {
  const int sample = get_global_id(0), pixel = sample % FRAME_SIZE;
  if (sample >= PROBE_SIZE) return;
  object += pixel / COLUMNS * object_pitch + pixel % COLUMNS;
  Complex numerator = make_complex(0, 0);
  float denominator = 0;
  for (int i = frame_groups[get_global_id(1)].x; i < frame_groups[get_global_id(1)].y; ++i) {
    const Complex window = from_pair(*window_at(object, object_pitch, places[IN_TURN(places, i)]));
    numerator = plus_conj_times(numerator, window,
                                from_pair(stack[IN_TURN(places, i) * STACK_STEP + sample]));
    denominator += power(window);
  }
  store_sums(group_sums + get_global_id(1) * 3 * PROBE_SIZE + sample, PROBE_SIZE, numerator,
             denominator, false);
}

// Each pixel's squared misfit between waves[i] and frame first + i. With a background, also the
// model's counts.
kernel void compare_spectra(global const float2* waves, global const Stored* measured,
                            global const float* background, int first, int of_noise,
                            global float* misfits, global float* models) {
  const int pixel = get_global_id(0), i = get_global_id(1);
  if (pixel >= FRAME_SIZE) return;
  global const float2* wave = waves + i * PROBE_SIZE + pixel;
  const float model = model_counts(power(from_pair(*wave)) + power_of_other_modes(wave),
                                   BACKGROUND ? background[pixel] : 0);
  const float counts = measured[(first + i) * FRAME_SIZE + pixel];
  misfits[i * FRAME_SIZE + pixel] = squared_misfit(model, DECODE(counts), of_noise);
  if (BACKGROUND) models[i * FRAME_SIZE + pixel] = model;
}
