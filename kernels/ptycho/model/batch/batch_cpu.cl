// The gradient on a CPU. A work-item takes whole frames, which stay in its cache from the first
// transform to the last. It adds their gradients to its own band of the object, so that no two
// cores write to one place. Needs frame_fft_cpu.cl and batch_model.cl.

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

// As in cpu_model.cpp: the box around one work-item's windows. The bands are in the order of their
// tops, so they no longer overlap if each is stored ROWS further down than the one before.
typedef struct {
  int top, bottom, left, right;
} Band;

// A row has its real parts, and then its imaginary parts, each `pitch` long.
INLINE global float* row_of_band(global float* planes, int pitch, int item, int row) {
  return planes + (long)(item * ROWS + row) * 2 * pitch;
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

INLINE int16 columns_in(int strip) {
  return 16 * strip + (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
}

// One mode for each work-item.
CPU_KERNEL prepare_probe(global const float2* unknowns, int is_shifted, global Complex* scratches,
                         global Complex* probe) {
  const int mode = get_global_id(0);
  const Scratch scratch = {scratches + mode * MODE_SCRATCH,
                           scratches + mode * MODE_SCRATCH + SPECTRUM_SIZE};
  probe += mode * IMAGE_SIZE;
  FOR_STRIPS(strip) {
    const int16 is_inside = columns_in(strip) < COLUMNS;
    FOR_ROWS(row) {
      const Complex values = load_strip(unknowns + (mode * ROWS + row) * COLUMNS + 16 * strip);
      probe[strip * ROWS + row] =
          make_complex(is_inside ? values.re : (Real)(0), is_inside ? values.im : (Real)(0));
    }
  }
  if (!is_shifted) return;
  wave_to_spectrum(scratch, probe);
  for (int k = 0; k < SPECTRUM_SIZE; ++k) probe[k] = scratch.spectrum[k];
}

typedef struct {
  global const float2* window;
  int object_columns;
  // The window's place in the band.
  global float* sums;
  int pitch;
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

// Adds to the object's gradient and to the probe's. Gives d loss / d shift.
float2 from_detector(Frame frame, global const Complex* probe, Scratch scratch, Kept kept) {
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
      global float *re = frame.sums + row * 2 * frame.pitch + 16 * strip, *im = re + frame.pitch;
      const Complex sum =
          plus_conj_times(make_complex(vload16(0, re), vload16(0, im)), light[i], chi);
      vstore16(sum.re, 0, re);
      vstore16(sum.im, 0, im);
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

void clear_sums(global float* planes, int pitch, Band band, global Complex* all_kept) {
  for (int row = band.top; row < band.bottom; ++row) {
    global float* sums = row_of_band(planes, pitch, get_global_id(0), row);
    for (int i = band.left; i < band.right; ++i) sums[i] = 0;
    for (int i = band.left; i < band.right; ++i) sums[pitch + i] = 0;
  }
  FOR_MODES(mode) {
    global Complex* sums = kept_by(all_kept, get_global_id(0), mode).probe_gradient;
    for (int i = 0; i < IMAGE_SIZE; ++i) sums[i] = make_complex(0, 0);
  }
}

// `order` has the batch's frames, band after band.
CPU_KERNEL differentiate_frames(global const float2* unknowns, int object_columns,
                                global const Complex* probe, global const Stored* measured,
                                global const int2* corners, int first, int count,
                                global const int* order, global const Band* bands,
                                global const float4* poses, int is_shifted, int loss,
                                global const float* background, global const float2* ramps,
                                global const float2* transfers, global const float* frequencies,
                                global Complex* scratches, global Complex* all_kept,
                                global float* planes, int pitch, global float* slopes,
                                global float8* frame_sums) {
  const int item = get_global_id(0), end = frame_group_start(count, item + 1, get_global_size(0));
  clear_sums(planes, pitch, bands[item], all_kept);
  for (int turn = frame_group_start(count, item, get_global_size(0)); turn < end; ++turn) {
    const int i = order[turn];
    const Frame frame = {window_of(unknowns, object_columns, corners[i]),
                         object_columns,
                         row_of_band(planes, pitch, item, corners[i].x) + corners[i].y,
                         pitch,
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
                             kept_by(all_kept, item, mode));
    }
    frame_sums[first + i] = (float8)(sum_of_lanes(fit.loss), sum_of_lanes(fit.misfit),
                                     sum_of_lanes(fit.gain_slope), 0, slope, 0, 0);
  }
  if (!is_shifted) return;
  FOR_MODES(mode) {
    global Complex* sums = kept_by(all_kept, item, mode).probe_gradient;
    const Scratch scratch = {sums, own_scratch(scratches, mode).column};
    spectrum_to_wave(scratch, kept_by(all_kept, item, mode).light);
  }
}

// These two add all work-items' sums to the gradient. Here a work-item takes a row from `top` on.
CPU_KERNEL collect_object(global float* restrict planes, int pitch, global const Band* bands,
                          int items, int top, int object_columns, global float2* restrict unknowns,
                          int gradient) {
  const int row = top + get_global_id(0);
  unknowns += gradient + OBJECT_START + row * object_columns;
  for (int item = 0; item < items; ++item) {
    const Band band = bands[item];
    if (row < band.top || row >= band.bottom) continue;
    global const float* sums = row_of_band(planes, pitch, item, row);
    for (int i = band.left; i < band.right; ++i) unknowns[i] += (float2)(sums[i], sums[pitch + i]);
  }
}

// A work-item takes a strip of a mode.
CPU_KERNEL collect_probe(global Complex* all_kept, int items, int is_shifted,
                         global float2* unknowns, int gradient) {
  const int strip = get_global_id(0), mode = get_global_id(1);
  const Kept own = kept_by(all_kept, 0, mode);
  global Complex* sums = (is_shifted ? own.light : own.probe_gradient) + strip * ROWS;
  for (int item = 1; item < items; ++item) {
    FOR_ROWS(row) sums[row] = plus(sums[row], sums[item * MODES * 4 * IMAGE_SIZE + row]);
  }
  FOR_ROWS(row) {
    global const float* parts = (global const float*)(sums + row);
    global float2* values = unknowns + gradient + (mode * ROWS + row) * COLUMNS + 16 * strip;
    for (int i = 0; i < min(16, COLUMNS - 16 * strip); ++i)
      values[i] += (float2)(parts[i], parts[16 + i]);
  }
}
