// The frame update for CPUs, of any shape. A work-item takes whole frames, which stay in its
// cache from the first transform to the last, sixteen lines at a time.
//
// A frame of the stack is [strip of 16 columns][row], with zeros beyond the last column. Spectra
// and counts are [strip of 16 rows][column], both axes in the transforms' own order.
// Needs vector_fft.cl, ptycho_common.cl, and the transforms column_* and row_*.

#define CPU_KERNEL kernel __attribute__((reqd_work_group_size(1, 1, 1))) void
#define COLUMN_STRIPS (PITCH / 16)
#define ROW_STRIPS ((ROWS + 15) / 16)
#define SPECTRUM_SIZE (ROW_STRIPS * PITCH)

typedef struct {
  global Complex* spectrum;
  global Complex* column;
} Scratch;

INLINE Scratch own_scratch(global Complex* all) {
  global Complex* mine = all + get_global_id(0) * (SPECTRUM_SIZE + ROW_STRIPS * 16);
  const Scratch scratch = {mine, mine + SPECTRUM_SIZE};
  return scratch;
}

// Sixteen interleaved values, at any alignment.
INLINE Complex load_strip(global const float2* values) {
  const float16 low = vload16(0, (global const float*)values);
  const float16 high = vload16(1, (global const float*)values);
  return make_complex((float16)(low.even, high.even), (float16)(low.odd, high.odd));
}

// 1 in the lanes of a strip that lie inside the frame, else 0.
INLINE Real inside_frame(int strip) {
  const int16 lanes = (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  return PITCH == COLUMNS ? (Real)(1) : select((Real)(0), (Real)(1), lanes + 16 * strip < COLUMNS);
}

INLINE Real load_counts(global const Stored* frame, int strip, int column) {
  const Real counts = convert_float16(vload16(strip * COLUMNS + column, frame));
  return DECODE(counts);
}

INLINE void add_to_sums(global float* sums, int plane, Complex light, Complex s) {
  const Complex before = make_complex(vload16(0, sums), vload16(0, sums + plane));
  const Complex numerator = plus_conj_times(before, light, s);
  vstore16(numerator.re, 0, sums);
  vstore16(numerator.im, 0, sums + plane);
  vstore16(vload16(0, sums + 2 * plane) + power(light), 0, sums + 2 * plane);
}

// Transforms the columns of 2 psi - s, or of psi alone if `s` is null, into the spectrum.
void transform_columns(Scratch scratch, global const Complex* s, global const float2* probe,
                       global const float2* window, int object_pitch) {
  for (int strip = 0; strip < COLUMN_STRIPS; ++strip) {
    for (int row = 0; row < ROWS; ++row) {
      const Complex psi = times(load_strip(probe + row * PITCH + 16 * strip),
                                load_strip(window + row * object_pitch + 16 * strip));
      scratch.column[row] = s ? minus(plus(psi, psi), s[strip * ROWS + row]) : psi;
    }
    for (int row = ROWS; row < ROW_STRIPS * 16; ++row) scratch.column[row] = make_complex(0, 0);
    column_forward(scratch.column);
    for (int block = 0; block < ROW_STRIPS; ++block) {
      transpose_block(scratch.column + 16 * block, scratch.spectrum + block * PITCH + 16 * strip);
    }
  }
}

// One slice of the frames: the whole update of s, and the slice's probe sums.
CPU_KERNEL update_frames(global Complex* stack, global const Stored* measured,
                         global const int2* corners, int count, int fresh, float weight,
                         global const float2* probe, global const float2* object, int object_pitch,
                         global Complex* all_scratch, global float* slice_sums) {
  const Scratch scratch = own_scratch(all_scratch);
  global float* sums = slice_sums + get_global_id(0) * 3 * FRAME_SIZE;
  for (int i = 0; i < 3 * FRAME_SIZE / 16; ++i) vstore16((Real)(0), i, sums);

  const int end = slice_start(count, get_global_id(0) + 1, get_global_size(0));
  for (int frame = slice_start(count, get_global_id(0), get_global_size(0)); frame < end; ++frame) {
    global Complex* s = stack + frame * (FRAME_SIZE / 16);
    global const float2* window = window_at(object, object_pitch, corners[frame]);
    global const Stored* counts = measured + frame * ROW_STRIPS * COLUMNS * 16;
    transform_columns(scratch, fresh ? 0 : s, probe, window, object_pitch);

    for (int strip = 0; strip < ROW_STRIPS; ++strip) {
      global Complex* y = scratch.spectrum + strip * PITCH;
      row_forward(y);
      for (int column = 0; column < COLUMNS; ++column) {
        const Real gain = modulus_gain(y[column], load_counts(counts, strip, column), weight);
        y[column] = scaled(y[column], gain);
      }
      row_inverse(y);
    }

    for (int strip = 0; strip < COLUMN_STRIPS; ++strip) {
      for (int block = 0; block < ROW_STRIPS; ++block) {
        transpose_block(scratch.spectrum + block * PITCH + 16 * strip, scratch.column + 16 * block);
      }
      column_inverse(scratch.column);
      for (int row = 0; row < ROWS; ++row) {
        const int pixel = row * PITCH + 16 * strip;
        const Complex seen =
            scaled(load_strip(window + row * object_pitch + 16 * strip), inside_frame(strip));
        const Complex updated = plus(scratch.column[row], times(load_strip(probe + pixel), seen));
        s[strip * ROWS + row] = updated;
        add_to_sums(sums + pixel, FRAME_SIZE, seen, updated);
      }
    }
  }
}

// The squared misfit of one slice of the frames first + step i.
CPU_KERNEL compare_frames(global const Stored* measured, global const int2* corners, int first,
                          int step, int count, global const float2* probe,
                          global const float2* object, int object_pitch,
                          global Complex* all_scratch, global float* misfits) {
  const Scratch scratch = own_scratch(all_scratch);
  Real total = 0;
  const int end = slice_start(count, get_global_id(0) + 1, get_global_size(0));
  for (int i = slice_start(count, get_global_id(0), get_global_size(0)); i < end; ++i) {
    const int frame = first + step * i;
    global const Stored* counts = measured + frame * ROW_STRIPS * COLUMNS * 16;
    transform_columns(scratch, 0, probe, window_at(object, object_pitch, corners[frame]),
                      object_pitch);
    Real sum = 0;
    for (int strip = 0; strip < ROW_STRIPS; ++strip) {
      global Complex* y = scratch.spectrum + strip * PITCH;
      row_forward(y);
      for (int column = 0; column < COLUMNS; ++column) {
        sum += squared_misfit(y[column], load_counts(counts, strip, column));
      }
    }
    total += sum;
  }
  vstore16(total, get_global_id(0), misfits);
}

// The object sums of one band of TILE_ROWS rows, from the list of the frames that touch it.
CPU_KERNEL overlap_bands(global const Complex* stack, global const int2* corners,
                         global const int* list_starts, global const int* lists,
                         global const float2* probe, int object_rows, int object_pitch,
                         global float* sums, int accumulate) {
  const int band = get_global_id(0);
  const int top = band * TILE_ROWS;
  const int bottom = min(top + TILE_ROWS, object_rows);
  const int plane = object_rows * object_pitch;
  for (int i = top * object_pitch; !accumulate && i < bottom * object_pitch; ++i) {
    sums[i] = sums[plane + i] = sums[2 * plane + i] = 0;
  }
  for (int entry = list_starts[band]; entry < list_starts[band + 1]; ++entry) {
    global const Complex* s = stack + lists[entry] * (FRAME_SIZE / 16);
    const int2 corner = corners[lists[entry]];
    const int end = min(bottom - corner.x, ROWS);
    for (int strip = 0; strip < COLUMN_STRIPS; ++strip) {
      for (int row = max(top - corner.x, 0); row < end; ++row) {
        add_to_sums(sums + (corner.x + row) * object_pitch + corner.y + 16 * strip, plane,
                    load_strip(probe + row * PITCH + 16 * strip), s[strip * ROWS + row]);
      }
    }
  }
}
