// The gradient on a CPU. A work-item takes whole frames, which stay in its cache from the first
// transform to the last. Needs frame_fft_cpu.cl and batch_model.cl.

#define WAVE_SIZE (FRAME_SIZE / 16)
// The probe and its gradient are kept as waves, or as spectra while frames are shifted.
#define IMAGE_SIZE SPECTRUM_SIZE
#define FOR_STRIPS(strip) for (int strip = 0; strip < COLUMN_STRIPS; ++strip)
#define FOR_ROWS(row) for (int row = 0; row < ROWS; ++row)
#define FOR_SPECTRUM(strip, column)                \
  for (int strip = 0; strip < ROW_STRIPS; ++strip) \
    for (int column = 0; column < COLUMNS; ++column)

// One mode's images that outlast a transform.
typedef struct {
  // The shifted probe.
  global Complex* light;
  // In the near field: the spectrum on the way to the detector, and the wave there.
  global Complex* filtered;
  global Complex* detected;
  // Over all of this work-item's frames.
  global Complex* probe_gradient;
} Kept;

INLINE Kept kept_by(global Complex* all, int item, int mode) {
  global Complex* own = all + (item * MODES + mode) * 4 * IMAGE_SIZE;
  const Kept kept = {own, own + IMAGE_SIZE, own + 2 * IMAGE_SIZE, own + 3 * IMAGE_SIZE};
  return kept;
}

INLINE void forward_rows(Scratch scratch) {
  for (int strip = 0; strip < ROW_STRIPS; ++strip) row_forward(scratch.spectrum + strip * PITCH);
}

INLINE void inverse_rows(Scratch scratch) {
  for (int strip = 0; strip < ROW_STRIPS; ++strip) row_inverse(scratch.spectrum + strip * PITCH);
}

void wave_to_spectrum(Scratch scratch, global const Complex* wave) {
  FOR_STRIPS(strip) {
    FOR_ROWS(row) scratch.column[row] = wave[strip * ROWS + row];
    column_to_spectrum(scratch, strip);
  }
  forward_rows(scratch);
}

void spectrum_to_wave(Scratch scratch, global Complex* wave) {
  inverse_rows(scratch);
  FOR_STRIPS(strip) {
    spectrum_to_column(scratch, strip);
    FOR_ROWS(row) wave[strip * ROWS + row] = scratch.column[row];
  }
}

INLINE Complex factor_at(global const float2* table, int strip, int column) {
  return times(load_strip(table + 16 * strip), from_pair(table[FIRST_COLUMN + column]));
}

// d loss / d shift, from a spectrum that holds the ramp exp(-2 pi i f shift) and its gradient.
INLINE float2 shift_slope(global const Complex* gradient, global const Complex* spectrum,
                          global const float* frequencies) {
  Real of_rows = 0, of_columns = 0;
  FOR_SPECTRUM(strip, column) {
    const int k = strip * PITCH + column;
    const Real turning = conj_times(gradient[k], spectrum[k]).im;
    of_rows += turning * vload16(strip, frequencies);
    of_columns += turning * frequencies[FIRST_COLUMN + column];
  }
  return 2 * M_PI_F * (float2)(sum_of_lanes(of_rows), sum_of_lanes(of_columns));
}

INLINE global float* lane_of(global Complex* wave, int row, int column) {
  return (global float*)(wave + column / 16 * ROWS + row) + column % 16;
}

// One mode for each work-item.
CPU_KERNEL prepare_probe(global const float2* unknowns, int is_shifted, global Complex* scratches,
                         global Complex* probe) {
  const int mode = get_global_id(0);
  const Scratch scratch = {scratches + mode * MODE_SCRATCH,
                           scratches + mode * MODE_SCRATCH + SPECTRUM_SIZE};
  probe += mode * IMAGE_SIZE;
  FOR_ROWS(row) {
    for (int column = 0; column < PITCH; ++column) {
      const float2 value =
          column < COLUMNS ? unknowns[(mode * ROWS + row) * COLUMNS + column] : (float2)(0);
      lane_of(probe, row, column)[0] = value.x;
      lane_of(probe, row, column)[16] = value.y;
    }
  }
  if (!is_shifted) return;
  wave_to_spectrum(scratch, probe);
  for (int k = 0; k < SPECTRUM_SIZE; ++k) probe[k] = scratch.spectrum[k];
}

typedef struct {
  global const float2* window;
  int object_columns;
  bool is_shifted;
  global const float2* ramps;
  global const float2* transfers;
  global const float* frequencies;
} Frame;

void to_detector(Frame frame, global const Complex* probe, Scratch scratch, Kept kept) {
  if (frame.is_shifted) {
    FOR_SPECTRUM(strip, column) {
      const int k = strip * PITCH + column;
      scratch.spectrum[k] = times(probe[k], factor_at(frame.ramps, strip, column));
    }
    spectrum_to_wave(scratch, kept.light);
  }
  global const Complex* light = frame.is_shifted ? kept.light : probe;
  FOR_STRIPS(strip) {
    FOR_ROWS(row) {
      scratch.column[row] =
          times(light[strip * ROWS + row],
                load_strip(frame.window + row * frame.object_columns + 16 * strip));
    }
    column_to_spectrum(scratch, strip);
  }
  if (!NEAR_FIELD) return;
  forward_rows(scratch);
  FOR_SPECTRUM(strip, column) {
    const int k = strip * PITCH + column;
    kept.filtered[k] = scratch.spectrum[k] =
        times(scratch.spectrum[k], factor_at(frame.transfers, strip, column));
  }
  spectrum_to_wave(scratch, kept.detected);
}

// Turns the waves at the detector into their gradients. In the far field it also does the rows'
// transforms, there and back, while a strip is in the nearest cache.
Fit compare_frame(global Complex* scratches, global Complex* all_kept, float gain, int loss,
                  global const Stored* counts, global const float* background,
                  global float* slopes) {
  const int mode_step = NEAR_FIELD ? 4 * IMAGE_SIZE : MODE_SCRATCH;
  const float scale = gain * UNITARY * UNITARY;
  Fit total = {0, 0, 0};
  for (int strip = 0; strip < DETECTOR_STRIPS; ++strip) {
    global Complex* y = NEAR_FIELD ? kept_by(all_kept, get_global_id(0), 0).detected + strip * ROWS
                                   : own_scratch(scratches, 0).spectrum + strip * PITCH;
    if (!NEAR_FIELD) FOR_MODES(mode) row_forward(y + mode * mode_step);
    Fit fit = {0, 0, 0};
    for (int i = 0, index = strip * DETECTOR_LENGTH; i < DETECTOR_LENGTH; ++i, ++index) {
      Real signal = 0;
      FOR_MODES(mode) signal += scale * power(y[mode * mode_step + i]);
      const Real slope =
          compare_pixel(signal, BACKGROUND_AT(index), load_counts(counts, index), loss, &fit);
      FOR_MODES(mode) y[mode * mode_step + i] = scaled(y[mode * mode_step + i], 2 * scale * slope);
      if (BACKGROUND) vstore16(vload16(index, slopes) + slope, index, slopes);
    }
    if (!NEAR_FIELD) FOR_MODES(mode) row_inverse(y + mode * mode_step);
    total.loss += fit.loss;
    total.misfit += fit.misfit;
    total.gain_slope += fit.gain_slope;
  }
  return total;
}

// Adds to the frame's part of the object's gradient, and to the probe's. Gives d loss / d shift.
float2 from_detector(Frame frame, global const Complex* probe, Scratch scratch, Kept kept,
                     global Complex* patch, bool is_first_mode) {
  float2 slope = 0;
  if (NEAR_FIELD) {
    wave_to_spectrum(scratch, kept.detected);
    if (frame.is_shifted) slope -= shift_slope(scratch.spectrum, kept.filtered, frame.frequencies);
    FOR_SPECTRUM(strip, column) {
      global Complex* y = scratch.spectrum + strip * PITCH + column;
      *y = conj_times(factor_at(frame.transfers, strip, column), *y);
    }
    inverse_rows(scratch);
  }
  global const Complex* light = frame.is_shifted ? kept.light : probe;
  FOR_STRIPS(strip) {
    spectrum_to_column(scratch, strip);
    FOR_ROWS(row) {
      const int i = strip * ROWS + row;
      const Complex chi = scratch.column[row];
      const Complex seen = load_strip(frame.window + row * frame.object_columns + 16 * strip);
      patch[i] = plus_conj_times(is_first_mode ? make_complex(0, 0) : patch[i], light[i], chi);
      if (frame.is_shifted) scratch.column[row] = conj_times(seen, chi);
      if (!frame.is_shifted)
        kept.probe_gradient[i] = plus_conj_times(kept.probe_gradient[i], seen, chi);
    }
    if (frame.is_shifted) column_to_spectrum(scratch, strip);
  }
  if (!frame.is_shifted) return slope;
  forward_rows(scratch);
  FOR_SPECTRUM(strip, column) {
    const int k = strip * PITCH + column;
    scratch.spectrum[k] = conj_times(factor_at(frame.ramps, strip, column), scratch.spectrum[k]);
    kept.probe_gradient[k] = plus(kept.probe_gradient[k], scratch.spectrum[k]);
  }
  return slope + shift_slope(scratch.spectrum, probe, frame.frequencies);
}

CPU_KERNEL differentiate_frames(global const float2* unknowns, int object_columns,
                                global const Complex* probe, global const Stored* measured,
                                global const int2* corners, int first, int count,
                                global const float4* poses, int is_shifted, int loss,
                                global const float* background, global const float2* ramps,
                                global const float2* transfers, global const float* frequencies,
                                global Complex* scratches, global Complex* all_kept,
                                global Complex* patches, global float* slopes,
                                global float8* frame_sums) {
  const int item = get_global_id(0), end = frame_group_start(count, item + 1, get_global_size(0));
  for (int i = frame_group_start(count, item, get_global_size(0)); i < end; ++i) {
    const Frame frame = {window_of(unknowns, object_columns, corners[i]),
                         object_columns,
                         is_shifted,
                         ramps + i * TABLE_SIZE,
                         transfers + i * TABLE_SIZE,
                         frequencies};
    FOR_MODES(mode) {
      to_detector(frame, probe + mode * IMAGE_SIZE, own_scratch(scratches, mode),
                  kept_by(all_kept, item, mode));
    }
    const Fit fit = compare_frame(scratches, all_kept, GAIN(poses[first + i]), loss,
                                  measured + i * SLOTS, background, slopes + item * SLOTS);
    float2 slope = 0;
    FOR_MODES(mode) {
      slope += from_detector(frame, probe + mode * IMAGE_SIZE, own_scratch(scratches, mode),
                             kept_by(all_kept, item, mode), patches + i * WAVE_SIZE, mode == 0);
    }
    frame_sums[first + i] = (float8)(sum_of_lanes(fit.loss), sum_of_lanes(fit.misfit),
                                     sum_of_lanes(fit.gain_slope), 0, slope, 0, 0);
  }
}

// Adds the patches to one band of TILE_ROWS rows. A row of `planes` has its real parts, and then
// its imaginary parts, each `pitch` long.
CPU_KERNEL add_patches(global const Complex* patches, global const int2* corners,
                       global const Tile* tiles, global const int* lists, int pitch,
                       global float* planes) {
  tiles += get_global_id(0);
  const int top = tiles->number * TILE_ROWS;
  for (int entry = tiles->list_start; entry < tiles[1].list_start; ++entry) {
    const int2 corner = corners[lists[entry]];
    global const Complex* patch = patches + lists[entry] * WAVE_SIZE;
    FOR_STRIPS(strip) {
      for (int row = max(top - corner.x, 0); row < min(top + TILE_ROWS - corner.x, ROWS); ++row) {
        global float* sums = planes + (corner.x + row) * 2 * pitch + corner.y + 16 * strip;
        vstore16(vload16(0, sums) + patch[strip * ROWS + row].re, 0, sums);
        vstore16(vload16(0, sums + pitch) + patch[strip * ROWS + row].im, 0, sums + pitch);
      }
    }
  }
}

// These two move their sums into the gradient, and leave zeros for the next pass.
CPU_KERNEL collect_object(global float* restrict planes, int pitch, int object_columns,
                          global float2* restrict unknowns, int gradient) {
  planes += get_global_id(0) * 2 * pitch;
  unknowns += gradient + OBJECT_START + get_global_id(0) * object_columns;
  for (int i = 0; i < object_columns; ++i) unknowns[i] = (float2)(planes[i], planes[pitch + i]);
  for (int i = 0; i < 2 * pitch; ++i) planes[i] = 0;
}

CPU_KERNEL collect_probe(global Complex* all_kept, int items, int is_shifted,
                         global Complex* scratches, global float2* unknowns, int gradient) {
  const int mode = get_global_id(0);
  const Scratch scratch = {scratches + mode * MODE_SCRATCH,
                           scratches + mode * MODE_SCRATCH + SPECTRUM_SIZE};
  global Complex* wave = kept_by(all_kept, 0, mode).light;
  global Complex* sums = is_shifted ? scratch.spectrum : wave;
  for (int item = 0; item < items; ++item) {
    global Complex* own = kept_by(all_kept, item, mode).probe_gradient;
    for (int i = 0; i < IMAGE_SIZE; ++i) {
      sums[i] = item == 0 ? own[i] : plus(sums[i], own[i]);
      own[i] = make_complex(0, 0);
    }
  }
  if (is_shifted) spectrum_to_wave(scratch, wave);
  FOR_ROWS(row) {
    for (int column = 0; column < COLUMNS; ++column) {
      unknowns[gradient + (mode * ROWS + row) * COLUMNS + column] =
          (float2)(lane_of(wave, row, column)[0], lane_of(wave, row, column)[16]);
    }
  }
}
