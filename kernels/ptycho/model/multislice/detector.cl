// A worker compares its frame with the counts. Needs batch_model.cl and one of frame_in_*.cl.

#define FOR_PLACES(place) for (int place = get_local_id(0); place < IMAGE_SIZE; place += ITEMS)

typedef struct {
  global const Stored* counts;
  global const float* background;
  // d loss / d model, summed over the worker's frames.
  global float* slopes;
  global const int *pixel_in_slot, *slot_of_pixel;
} Detector;

#ifdef BLUR_WEIGHTS
constant float blur_weights[2 * BLUR_REACH + 1] = {BLUR_WEIGHTS};

INLINE void blur_along(int axis, global const float* restrict from, global float* restrict to,
                       Detector detector) {
  for (int slot = get_local_id(0); slot < SLOTS; slot += ITEMS) {
    const int pixel = detector.pixel_in_slot[slot];
    const int own = axis == 0 ? pixel / COLUMNS : pixel % COLUMNS;
    float sum = 0;
#pragma unroll
    for (int d = -BLUR_REACH; d <= BLUR_REACH; ++d) {
      if (pixel < ROWS * COLUMNS && (uint)(own + d) < (axis == 0 ? ROWS : COLUMNS))
        sum += blur_weights[BLUR_REACH + d] *
               from[detector.slot_of_pixel[pixel + d * (axis == 0 ? COLUMNS : 1)]];
    }
    to[slot] = sum;
  }
}

// Light that leaves the frame is lost, so the blur is its own adjoint. The signal's image has room
// for a second frame of real numbers.
INLINE void blur(global float* signal, Detector detector) {
  barrier(CLK_GLOBAL_MEM_FENCE);
  blur_along(0, signal, signal + SLOTS, detector);
  barrier(CLK_GLOBAL_MEM_FENCE);
  blur_along(1, signal + SLOTS, signal, detector);
}
#else
#define blur(signal, detector)
#endif

INLINE Fit compare_places(global Real* restrict signal, float scale, int loss, Detector detector) {
  Fit fit = {0, 0, 0};
#pragma unroll 8
  FOR_PLACES(place) {
    const Real background = BACKGROUND ? ((global const Real*)detector.background)[place] : 0;
    const Real slope = compare_pixel(scale * signal[place], background,
                                     load_counts(detector.counts, place), loss, &fit);
    signal[place] = 2 * scale * slope;
    if (BACKGROUND) ((global Real*)detector.slopes)[place] += slope;
  }
  return fit;
}

// The signal is the waves' summed power. It becomes the factor that turns a wave into its gradient.
INLINE float4 compare_signal(global Real* signal, float gain, int loss, Detector detector) {
  blur((global float*)signal, detector);
  const Fit fit = compare_places(signal, gain * UNITARY * UNITARY, loss, detector);
  blur((global float*)signal, detector);
  return (float4)(total(fit.loss), total(fit.misfit), total(fit.gain_slope), 0);
}
