// The frame update for CPUs, of any shape. A work-item takes whole frames, which stay in its
// cache from the first transform to the last, sixteen lines at a time.
//
// The stack holds waves as frame_fft_cpu.cl describes. Needs that, and ptycho_common.cl.

// 1 in the lanes of a strip that lie inside the frame, else 0.
INLINE Real inside_frame(int strip) {
  const int16 lanes = (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  return PITCH == COLUMNS ? (Real)(1) : select((Real)(0), (Real)(1), lanes + 16 * strip < COLUMNS);
}

INLINE void add_to_sums(global float* sums, int plane, Complex illumination, Complex s) {
  const Complex before = make_complex(vload16(0, sums), vload16(0, sums + plane));
  const Complex numerator = plus_conj_times(before, illumination, s);
  vstore16(numerator.re, 0, sums);
  vstore16(numerator.im, 0, sums + plane);
  vstore16(vload16(0, sums + 2 * plane) + power(illumination), 0, sums + 2 * plane);
}

// Transforms the columns of y, or of psi alone if `fresh`. RAAR keeps y unless `s` is null.
void transform_columns(Scratch scratch, global Complex* s, bool fresh, float beta,
                       global const float2* probe, global const float2* window, int object_pitch) {
  for (int strip = 0; strip < COLUMN_STRIPS; ++strip) {
    for (int row = 0; row < ROWS; ++row) {
      const Complex psi = times(load_strip(probe + row * PITCH + 16 * strip),
                                load_strip(window + row * object_pitch + 16 * strip));
      const int index = strip * ROWS + row, kept = index + (RAAR ? PROBE_SIZE / 16 : 0);
      scratch.column[row] = fresh ? psi : reflected(psi, s[index], s[kept], beta);
      if (RAAR && s) s[kept] = scratch.column[row];
    }
    column_to_spectrum(scratch, strip);
  }
}

// The near field: filters the rows of the spectrum, to the detector or `back`.
void apply_transfer(Scratch scratch, global const float2* transfer, int2 step, bool back) {
  for (int strip = 0; strip < ROW_STRIPS; ++strip) {
    global Complex* y = scratch.spectrum + strip * PITCH;
    const Complex of_rows = load_strip(ROW_FACTORS(transfer, step) + 16 * strip);
    row_forward(y);
    for (int column = 0; column < COLUMNS; ++column) {
      y[column] = times(
          y[column],
          conjugate_if(back, times(of_rows, from_pair(COLUMN_FACTORS(transfer, step)[column]))));
    }
    row_inverse(y);
  }
}

// Finishes the transform of one strip of the detector, in every mode. Gives the first mode's.
INLINE global Complex* reach_detector(global Complex* all_scratch, int strip) {
  FOR_MODES(mode) {
    if (NEAR_FIELD) spectrum_to_column(own_scratch(all_scratch, mode), strip);
    if (!NEAR_FIELD) row_forward(own_scratch(all_scratch, mode).spectrum + strip * PITCH);
  }
  const Scratch first = own_scratch(all_scratch, 0);
  return NEAR_FIELD ? first.column : first.spectrum + strip * PITCH;
}

void project(global Complex* all_scratch, global const Stored* counts,
             global const float* background, float beta) {
  for (int strip = 0; strip < DETECTOR_STRIPS; ++strip) {
    global Complex* y = reach_detector(all_scratch, strip);
    for (int i = 0, index = strip * DETECTOR_LENGTH; i < DETECTOR_LENGTH; ++i, ++index) {
      const Real gain = modulus_gain(power_of_modes(y + i), load_counts(counts, index),
                                     BACKGROUND_AT(index), beta);
      FOR_MODES(mode) y[mode * MODE_SCRATCH + i] = scaled(y[mode * MODE_SCRATCH + i], gain);
    }
    FOR_MODES(mode) {
      if (NEAR_FIELD) column_to_spectrum(own_scratch(all_scratch, mode), strip);
      if (!NEAR_FIELD) row_inverse(y + mode * MODE_SCRATCH);
    }
  }
}

// One mode's new s, and its probe sums.
void restore_columns(Scratch scratch, global Complex* s, global const float2* probe,
                     global const float2* window, int object_pitch, global float* sums) {
  for (int strip = 0; strip < COLUMN_STRIPS; ++strip) {
    spectrum_to_column(scratch, strip);
    for (int row = 0; row < ROWS; ++row) {
      const int pixel = row * PITCH + 16 * strip, index = strip * ROWS + row;
      const Complex seen =
          scaled(load_strip(window + row * object_pitch + 16 * strip), inside_frame(strip));
      const Complex updated =
          plus(scratch.column[row],
               RAAR ? s[index + PROBE_SIZE / 16] : times(load_strip(probe + pixel), seen));
      s[index] = updated;
      add_to_sums(sums + pixel, PROBE_SIZE, seen, updated);
    }
  }
}

// For some of the frame groups: the whole update of s, and the frame group's probe sums.
CPU_KERNEL update_frames(global Complex* stack, global const Stored* measured,
                         global const float* background, global const Place* places,
                         global const int4* frame_groups, int frame_group_count, int count,
                         int fresh, float beta, global const float2* probe,
                         global const float2* object, int object_pitch,
                         global const float2* transfer, global Complex* all_scratch,
                         global float* group_sums) {
  for (int frame_group = get_global_id(0); frame_group < frame_group_count;
       frame_group += get_global_size(0)) {
    global float* sums = group_sums + frame_group * 3 * PROBE_SIZE;
    for (int i = 0; i < 3 * PROBE_SIZE / 16; ++i) vstore16((Real)(0), i, sums);
    const int2 range = FRAME_GROUP(frame_groups, count, frame_group, frame_group_count);
    for (int i = range.x; i < range.y; ++i) {
      const int frame = IN_TURN(places, i);
      const Place place = places[frame];
      global Complex* s = stack + frame * (STACK_STEP / 16);
      global const float2* illumination = probe + PROBE_OFFSET(place);
      global const float2* window = window_at(object, object_pitch, place);
      FOR_MODES(mode) {
        const Scratch scratch = own_scratch(all_scratch, mode);
        transform_columns(scratch, s + mode * FRAME_SIZE / 16, fresh, beta,
                          illumination + mode * FRAME_SIZE, window, object_pitch);
        if (NEAR_FIELD) apply_transfer(scratch, transfer, STEP(frame_groups, place), false);
      }
      project(all_scratch, measured + frame * DETECTOR_SIZE, background, beta);
      FOR_MODES(mode) {
        const Scratch scratch = own_scratch(all_scratch, mode);
        if (NEAR_FIELD) apply_transfer(scratch, transfer, STEP(frame_groups, place), true);
        restore_columns(scratch, s + mode * FRAME_SIZE / 16, illumination + mode * FRAME_SIZE,
                        window, object_pitch, sums + mode * FRAME_SIZE);
      }
    }
  }
}

// The squared misfit of each frame first + i. With a background, also the model's counts.
CPU_KERNEL compare_frames(global const Stored* measured, global const float* background,
                          global const Place* places, global const int4* frame_groups, int first,
                          int count, global const float2* probe, global const float2* object,
                          int object_pitch, global const float2* transfer,
                          global Complex* all_scratch, int of_noise, global float* misfits,
                          global float* models) {
  const int end = frame_group_start(count, get_global_id(0) + 1, get_global_size(0));
  for (int entry = frame_group_start(count, get_global_id(0), get_global_size(0)); entry < end;
       ++entry) {
    const int frame = first + entry;
    const Place place = places[frame];
    FOR_MODES(mode) {
      const Scratch scratch = own_scratch(all_scratch, mode);
      transform_columns(scratch, 0, true, 0, probe + PROBE_OFFSET(place) + mode * FRAME_SIZE,
                        window_at(object, object_pitch, place), object_pitch);
      if (NEAR_FIELD) apply_transfer(scratch, transfer, STEP(frame_groups, place), false);
    }
    Real sum = 0;
    for (int strip = 0; strip < DETECTOR_STRIPS; ++strip) {
      global const Complex* y = reach_detector(all_scratch, strip);
      for (int i = 0, index = strip * DETECTOR_LENGTH; i < DETECTOR_LENGTH; ++i, ++index) {
        const Real model = model_counts(power_of_modes(y + i), BACKGROUND_AT(index));
        sum +=
            squared_misfit(model, load_counts(measured + frame * DETECTOR_SIZE, index), of_noise);
        if (BACKGROUND) vstore16(model, index, models + entry * DETECTOR_SIZE);
      }
    }
    misfits[entry] = sum_of_lanes(sum);
  }
}

// The object sums of one band of TILE_ROWS rows, from the list of the frames that touch it.
CPU_KERNEL overlap_bands(global const Complex* stack, global const Place* places,
                         global const Tile* tiles, int first_tile, global const int* lists,
                         global const float2* probe, int object_rows, int object_pitch,
                         global float* sums, int accumulate) {
  tiles += first_tile + get_global_id(0);
  const int top = tiles->number * TILE_ROWS;
  const int bottom = min(top + TILE_ROWS, object_rows);
  const int plane = object_rows * object_pitch;
  for (int i = top * object_pitch; !accumulate && i < bottom * object_pitch; ++i) {
    sums[i] = sums[plane + i] = sums[2 * plane + i] = 0;
  }
  for (int entry = tiles->list_start; entry < tiles[1].list_start; ++entry) {
    const Place place = places[lists[entry]];
    const int end = min(bottom - place.x, ROWS);
    FOR_MODES(mode) {
      global const Complex* s = stack + lists[entry] * (STACK_STEP / 16) + mode * FRAME_SIZE / 16;
      global const float2* illumination = probe + PROBE_OFFSET(place) + mode * FRAME_SIZE;
      for (int strip = 0; strip < COLUMN_STRIPS; ++strip) {
        for (int row = max(top - place.x, 0); row < end; ++row) {
          add_to_sums(sums + (place.x + row) * object_pitch + place.y + 16 * strip, plane,
                      load_strip(illumination + row * PITCH + 16 * strip), s[strip * ROWS + row]);
        }
      }
    }
  }
}
