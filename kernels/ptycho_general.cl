// The frame update for any shape, around a library's FFT of a batch of waves.
// A work-item takes one pixel through one slice of the batch. Needs ptycho_common.cl.

// Runs over this work-item's waves, if it has a pixel.
#define FOR_SLICE(i, count)                                                       \
  const int end = slice_start(count, get_global_id(1) + 1, get_global_size(1));   \
  _Pragma("unroll 4") for (int i = slice_start(count, get_global_id(1), get_global_size(1)); i < end; ++i)

// waves[i] <- 2 psi - s, or psi alone if `fresh`, of frame first + step i
kernel void form_waves(global float2* restrict waves, global const float2* restrict stack,
                       global const int2* restrict corners, int first, int step, int count,
                       int fresh, global const float2* restrict probe,
                       global const float2* restrict object, int object_pitch) {
  const int pixel = get_global_id(0);
  if (pixel >= FRAME_SIZE) return;
  const int in_window = pixel / COLUMNS * object_pitch + pixel % COLUMNS;
  const Complex light = from_pair(probe[pixel]);
  FOR_SLICE(i, count) {
    const int frame = first + step * i;
    const Complex seen = from_pair(window_at(object, object_pitch, corners[frame])[in_window]);
    const float2 psi = to_pair(times(light, seen));
    waves[i * FRAME_SIZE + pixel] = fresh ? psi : 2 * psi - stack[frame * FRAME_SIZE + pixel];
  }
}

kernel void project_spectra(global float2* restrict waves, global const Stored* restrict measured,
                            int first, int count, float weight) {
  const int pixel = get_global_id(0);
  if (pixel >= FRAME_SIZE) return;
  FOR_SLICE(i, count) {
    const float2 y = waves[i * FRAME_SIZE + pixel];
    const float counts = measured[(first + i) * FRAME_SIZE + pixel];
    waves[i * FRAME_SIZE + pixel] = y * modulus_gain(from_pair(y), DECODE(counts), weight);
  }
}

// s <- psi + waves[i], and this slice's probe sums: conj(window) s and |window|^2
kernel void absorb_waves(global const float2* restrict waves, global float2* restrict stack,
                         global const int2* restrict corners, int first, int count,
                         global const float2* restrict probe, global const float2* restrict object,
                         int object_pitch, global float* restrict slice_sums, int accumulate) {
  const int pixel = get_global_id(0);
  if (pixel >= FRAME_SIZE) return;
  const int in_window = pixel / COLUMNS * object_pitch + pixel % COLUMNS;
  const Complex light = from_pair(probe[pixel]);
  Complex numerator = make_complex(0, 0);
  float denominator = 0;
  FOR_SLICE(i, count) {
    const Complex seen = from_pair(window_at(object, object_pitch, corners[first + i])[in_window]);
    const Complex s = plus(from_pair(waves[i * FRAME_SIZE + pixel]), times(light, seen));
    stack[(first + i) * FRAME_SIZE + pixel] = to_pair(s);
    numerator = plus_conj_times(numerator, seen, s);
    denominator += power(seen);
  }
  store_sums(slice_sums + get_global_id(1) * 3 * FRAME_SIZE + pixel, FRAME_SIZE, numerator,
             denominator, accumulate);
}

// Each work-item's share of the squared misfit between waves[i] and frame first + step i.
kernel void compare_spectra(global const float2* restrict waves,
                            global const Stored* restrict measured, int first, int step, int count,
                            global float* restrict misfits) {
  const int pixel = get_global_id(0);
  if (pixel >= FRAME_SIZE) return;
  float sum = 0;
  FOR_SLICE(i, count) {
    const float counts = measured[(first + step * i) * FRAME_SIZE + pixel];
    sum += squared_misfit(from_pair(waves[i * FRAME_SIZE + pixel]), DECODE(counts));
  }
  misfits[get_global_id(1) * FRAME_SIZE + pixel] = sum;
}
