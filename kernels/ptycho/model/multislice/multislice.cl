// The gradient of the whole model. A group of ITEMS work-items, the "worker", takes one frame at a
// time through all its transforms. Needs batch_model.cl, one of frame_in_*.cl, and detector.cl.
//
// A frame is the incoherent sum of WAVES waves: each mode at each of the FLY_POINTS. A wave starts
// as the probe's spectrum times the ramp that shifts it. At each slice s, with the window W,
//   psi = F^H(spectrum),   spectrum = T F(psi W)
// where T leads to the next slice. The gradient chi takes the same way back. Slice s gets the sum
// of conj(psi) chi, which goes to a patch for each frame.
//
// If the probe varies, each frame has a weight for each of the EIGENPROBES, and then two for its
// pointing: the detector pixels by which its beam is turned along rows and columns.

#define WAVES (MODES * FLY_POINTS)
#define WORKER_KERNEL kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void

// For each of the work-item's elements: `store`, a statement, with the `value` of the expression.
#ifndef MAP_OWN
#define MAP_OWN(k, Type, expression, store) \
  FOR_OWN(k) {                              \
    const Type value = expression;          \
    store;                                  \
  }
#endif
#define SET_OWN(frame, k, expression) MAP_OWN(k, Complex, expression, set(frame, k, value))

// Each work-item's share of a frame's sums, as in batch_model.cpp.
enum { loss_sum, misfit_sum, gain_sum, shift_sums = 4, depth_sums = 8, weight_sums = 12 };

// A worker's images, in the order in which they lie in its scratch. Those of a wave are the psi of
// each slice, the wave at the detector, and the spectrum after each slice if a slope needs it.
enum {
  signal_image = FRAME_IMAGES,
  varied_probe_image,
  varied_gradient_image,
  pointing_image,
  patch_images,
  wave_images = patch_images + SLICES
};
enum { detected_image = SLICES, spectrum_images };

typedef struct {
  global const float2* window;
  int object_columns, slice_size;
  global const float2 *ramp, *to_next_slice, *to_detector;
  global const float* frequencies;
  global const Kept *probe, *pointing;
  global Kept* kept;
  global float* sums;
} Wave;

INLINE void keep(Frame* frame, global Kept* image) {
  MAP_OWN(k, Complex, get(frame, k), image[PLACE(k)] = to_kept(value));
}

INLINE void multiply(Frame* frame, global const Kept* image, bool back) {
  SET_OWN(frame, k, times(get(frame, k), conjugate_if(back, from_kept(image[PLACE(k)]))));
}

INLINE void filter(Frame* frame, global const float2* table, bool back) {
  SET_OWN(frame, k, times(get(frame, k), conjugate_if(back, factor_at(table, k))));
}

// The frame is the gradient for a spectrum that has a factor exp(i phase). Then d loss / d phase is
// -Im(conj(gradient) spectrum). This gives its sums with the weights f and f^2 of rows and columns.
INLINE float4 phase_slopes(Frame* frame, global const Kept* spectrum,
                           global const float* frequencies) {
  Real rows = 0, columns = 0, rows_squared = 0, columns_squared = 0;
  FOR_OWN(k) {
    const Real slope = -conj_times(get(frame, k), from_kept(spectrum[PLACE(k)])).im;
    const Real down = of_row(frequencies, k), across = of_column(frequencies, k);
    rows += slope * down;
    columns += slope * across;
    rows_squared += slope * down * down;
    columns_squared += slope * across * across;
  }
  return (float4)(total(rows), total(columns), total(rows_squared), total(columns_squared));
}

INLINE void add_to_sums(global float* sums, float4 values) {
  *(global float4*)sums += values;
}

// Leaves the wave at the detector in the frame.
INLINE void go_forward(Frame* frame, Wave wave) {
  SET_OWN(frame, k, times(from_kept(wave.probe[PLACE(k)]), factor_at(wave.ramp, k)));
#pragma unroll 1
  for (int s = 0; s < SLICES; ++s) {
    global const float2* window = wave.window + s * wave.slice_size;
    to_wave(frame);
    if (EIGENPROBES > 0 && s == 0) multiply(frame, wave.pointing, false);
    keep(frame, wave.kept + s * IMAGE_SIZE);
    SET_OWN(frame, k, times(get(frame, k), load_pixel(window, wave.object_columns, k)));
    to_spectrum(frame);
    if (!NEAR_FIELD && s == SLICES - 1) continue;
    filter(frame, s < SLICES - 1 ? wave.to_next_slice : wave.to_detector, false);
    if (KEEPS_SPECTRA) keep(frame, wave.kept + (spectrum_images + s) * IMAGE_SIZE);
  }
  if (NEAR_FIELD) to_wave(frame);
}

// The waves come back in falling order. Their sum moves to the frame's patch with the last to come.
INLINE void add_to_patch(Frame* frame, global const Kept* restrict psi, global Kept* restrict sum,
                         global float2* restrict patch, int wave) {
  const bool has_sum = wave < WAVES - 1;
  MAP_OWN(k, Complex,
          plus_conj_times(has_sum ? from_kept(sum[PLACE(k)]) : make_complex(0, 0),
                          from_kept(psi[PLACE(k)]), get(frame, k)),
          if (wave > 0) sum[PLACE(k)] = to_kept(value);
          else store_pixel(patch, k, value));
}

INLINE void add_to_image(Frame* frame, global Kept* image) {
  MAP_OWN(k, Complex, plus(from_kept(image[PLACE(k)]), get(frame, k)),
          image[PLACE(k)] = to_kept(value));
}

// From the gradient at the detector to that for the probe's spectrum.
INLINE void go_back(Frame* frame, Wave wave, int number, global Kept* patch_sums,
                    global float2* patches) {
  if (NEAR_FIELD) to_spectrum(frame);
#pragma unroll 1
  for (int s = SLICES - 1; s >= 0; --s) {
    global const float2* window = wave.window + s * wave.slice_size;
    if (NEAR_FIELD || s < SLICES - 1) {
      if (KEEPS_SPECTRA) {
        const float4 slopes =
            phase_slopes(frame, wave.kept + (spectrum_images + s) * IMAGE_SIZE, wave.frequencies);
        add_to_sums(wave.sums + (s < SLICES - 1 ? depth_sums : shift_sums),
                    s < SLICES - 1 ? slopes : 2 * M_PI_F * slopes);
      }
      filter(frame, s < SLICES - 1 ? wave.to_next_slice : wave.to_detector, true);
    }
    to_wave(frame);
    add_to_patch(frame, wave.kept + s * IMAGE_SIZE, patch_sums + s * IMAGE_SIZE,
                 patches + s * ROWS * COLUMNS, number);
    SET_OWN(frame, k, conj_times(load_pixel(window, wave.object_columns, k), get(frame, k)));
    if (EIGENPROBES > 0 && s == 0) multiply(frame, wave.pointing, true);
    to_spectrum(frame);
  }
  filter(frame, wave.ramp, true);
  add_to_sums(wave.sums + shift_sums,
              -2 * M_PI_F * phase_slopes(frame, wave.probe, wave.frequencies));
}

// A frame's own first mode is the shared one plus its weights times the eigenprobes.
INLINE void vary_probe(global const Kept* probes, global const float* weights,
                       global Kept* scratch) {
  FOR_PLACES(place) {
    Complex sum = from_kept(probes[place]);
    for (int e = 0; e < EIGENPROBES; ++e)
      sum = plus(sum, scaled(from_kept(probes[(MODES + e) * IMAGE_SIZE + place]), weights[e]));
    scratch[varied_probe_image * IMAGE_SIZE + place] = to_kept(sum);
    scratch[varied_gradient_image * IMAGE_SIZE + place] = to_kept(make_complex(0, 0));
    const Real half_turns =
        2 * (weights[EIGENPROBES] * way_down(place) + weights[EIGENPROBES + 1] * way_across(place));
    scratch[pointing_image * IMAGE_SIZE + place] =
        to_kept(make_complex(cospi(half_turns), sinpi(half_turns)));
  }
}

INLINE void share_varied_gradient(global const Kept* restrict varied,
                                  global const Kept* restrict probes, global const float* weights,
                                  global Kept* restrict gradients, global float* sums) {
  for (int e = -1; e < EIGENPROBES; ++e) {
    const int start = e < 0 ? 0 : (MODES + e) * IMAGE_SIZE;
    const float weight = e < 0 ? 1 : weights[e];
    Real slope = 0;
    FOR_PLACES(place) {
      const Complex own = from_kept(varied[place]);
      gradients[start + place] =
          to_kept(plus(from_kept(gradients[start + place]), scaled(own, weight)));
      slope += conj_times(from_kept(probes[start + place]), own).re;
    }
    if (e >= 0) sums[weight_sums + e] = total(slope);
  }
}

// Turning the beam is the same as giving the first slice a ramp.
INLINE void sum_pointing_slopes(global const float2* patch, Wave wave) {
  Real down = 0, across = 0;
  FOR_OWN(k) {
    const Real slope =
        -conj_times(load_pixel(patch, COLUMNS, k), load_pixel(wave.window, wave.object_columns, k))
             .im;
    down += slope * way_down(PLACE(k));
    across += slope * way_across(PLACE(k));
  }
  wave.sums[weight_sums + EIGENPROBES] = 2 * M_PI_F * total(down);
  wave.sums[weight_sums + EIGENPROBES + 1] = 2 * M_PI_F * total(across);
}

// With RECOMPUTES there is room for one wave's images only, so each wave goes forward twice.
INLINE Wave wave_of(Wave first, int number, global Kept* scratch) {
  const int mode = number % MODES, point = number / MODES;
  first.ramp += point * TABLE_SIZE;
  first.to_detector += point * TABLE_SIZE;
  first.kept += RECOMPUTES ? 0 : number * WAVE_IMAGES * IMAGE_SIZE;
  first.probe = EIGENPROBES > 0 && mode == 0 ? scratch + varied_probe_image * IMAGE_SIZE
                                             : first.probe + mode * IMAGE_SIZE;
  return first;
}

WORKER_KERNEL differentiate_frames(
    global const float2* unknowns, int object_columns, int slice_size, global const Kept* probes,
    global const Stored* measured, global const int2* corners, int first, int count,
    global const float4* poses, global const float* weights, int loss,
    global const float* background, global const float2* ramps, global const float2* transfers,
    global const float2* to_next_slice, global const float* frequencies,
    global const float2* twiddles, global const int* pixel_in_slot, global const int* slot_of_pixel,
    global Kept* scratch, global Kept* probe_gradients, global float2* patches,
    global float* slopes, global float* item_sums) {
  local float2 room[ROOM_SIZE];
  const int worker = get_group_id(0);
  scratch += worker * WORKER_IMAGES * IMAGE_SIZE;
  probe_gradients += worker * (MODES + EIGENPROBES) * IMAGE_SIZE;
  global Real* signal = (global Real*)(scratch + signal_image * IMAGE_SIZE);
  Frame frame;
  start_frame(&frame, scratch, room, twiddles);
  for (int i = worker; i < count; i += get_num_groups(0)) {
    const Wave first_wave = {window_of(unknowns, object_columns, corners[i]),
                             object_columns,
                             slice_size,
                             ramps + i * FLY_POINTS * TABLE_SIZE,
                             to_next_slice,
                             transfers + i * FLY_POINTS * TABLE_SIZE,
                             frequencies,
                             probes,
                             scratch + pointing_image * IMAGE_SIZE,
                             scratch + wave_images * IMAGE_SIZE,
                             item_sums + (i * ITEMS + get_local_id(0)) * FRAME_SUMS};
    global const float* own_weights = weights + (first + i) * (EIGENPROBES + 2);
    for (int n = 0; n < FRAME_SUMS / 4; ++n) ((global float4*)first_wave.sums)[n] = 0;
    if (EIGENPROBES > 0) vary_probe(probes, own_weights, scratch);
#pragma unroll 1
    for (int number = 0; number < WAVES; ++number) {
      const Wave wave = wave_of(first_wave, number, scratch);
      go_forward(&frame, wave);
      MAP_OWN(k, Real, power(get(&frame, k)) + (number > 0 ? signal[PLACE(k)] : 0),
              signal[PLACE(k)] = value);
      if (!RECOMPUTES && number < WAVES - 1) keep(&frame, wave.kept + detected_image * IMAGE_SIZE);
    }
    const Detector detector = {measured + i * SLOTS, background, slopes + worker * SLOTS,
                               pixel_in_slot, slot_of_pixel};
    add_to_sums(
        first_wave.sums,
        compare_signal(signal, GAIN(poses[(first + i) * FLY_POINTS]) / FLY_POINTS, loss, detector));
#pragma unroll 1
    for (int number = WAVES - 1; number >= 0; --number) {
      const Wave wave = wave_of(first_wave, number, scratch);
      global const Kept* detected = wave.kept + detected_image * IMAGE_SIZE;
      if (RECOMPUTES) go_forward(&frame, wave);
      if (!RECOMPUTES && number < WAVES - 1) SET_OWN(&frame, k, from_kept(detected[PLACE(k)]));
      SET_OWN(&frame, k, scaled(get(&frame, k), signal[PLACE(k)]));
      go_back(&frame, wave, number, scratch + patch_images * IMAGE_SIZE,
              patches + i * SLICES * ROWS * COLUMNS);
      add_to_image(&frame, EIGENPROBES > 0 && number % MODES == 0
                               ? scratch + varied_gradient_image * IMAGE_SIZE
                               : probe_gradients + number % MODES * IMAGE_SIZE);
    }
    if (EIGENPROBES > 0) {
      share_varied_gradient(scratch + varied_gradient_image * IMAGE_SIZE, probes, own_weights,
                            probe_gradients, first_wave.sums);
      sum_pointing_slopes(patches + i * SLICES * ROWS * COLUMNS, first_wave);
    }
  }
}

// These two take a mode or an eigenprobe in each group, between the vector and its spectrum.
WORKER_KERNEL transform_probes(global const float2* unknowns, global const float2* twiddles,
                               global Kept* scratch, global Kept* probes) {
  local float2 room[ROOM_SIZE];
  const int probe = get_group_id(0);
  Frame frame;
  start_frame(&frame, scratch + probe * FRAME_IMAGES * IMAGE_SIZE, room, twiddles);
  SET_OWN(&frame, k, load_pixel(unknowns + probe * ROWS * COLUMNS, COLUMNS, k));
  to_spectrum(&frame);
  keep(&frame, probes + probe * IMAGE_SIZE);
}

WORKER_KERNEL restore_probe_gradients(global const Kept* gradients, global const float2* twiddles,
                                      global Kept* scratch, global float2* unknowns, int gradient) {
  local float2 room[ROOM_SIZE];
  const int probe = get_group_id(0);
  Frame frame;
  start_frame(&frame, scratch + probe * FRAME_IMAGES * IMAGE_SIZE, room, twiddles);
  SET_OWN(&frame, k, from_kept(gradients[probe * IMAGE_SIZE + PLACE(k)]));
  to_wave(&frame);
  FOR_OWN(k) store_pixel(unknowns + gradient + probe * ROWS * COLUMNS, k, get(&frame, k));
}
