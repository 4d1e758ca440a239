// A worker's frame on a CPU. The worker is one work-item, and an element is sixteen pixels.
// frame_on_gpu.cl says what is defined here. Needs vector_fft.cl and the transforms column_* and
// row_*.
//
// A wave is [strip of 16 columns][row], and a spectrum [strip of 16 rows][column]. Both are padded
// with zeros to whole blocks of 16 x 16.

#define PADDED_ROWS FIRST_COLUMN
#define PADDED_COLUMNS ((COLUMNS + 15) / 16 * 16)
#define IMAGE_SIZE (PADDED_ROWS * PADDED_COLUMNS / 16)
#define FRAME_IMAGES 2
#define ROOM_SIZE 1
#define FOR_OWN(k) for (uint k = 0; k < IMAGE_SIZE; ++k)
#define PLACE(k) (k)
#define LANE_NUMBERS (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)

typedef Complex Kept;
#define to_kept(value) (value)
#define from_kept(value) (value)

typedef struct {
  global Complex *x, *spare;
} Frame;

INLINE void start_frame(Frame* frame, global Complex* scratch, local float2* room,
                        global const float2* twiddles) {
  // PoCL 7 miscompiles these kernels' loops unless each kernel has a barrier.
  barrier(CLK_GLOBAL_MEM_FENCE);
  frame->x = scratch;
  frame->spare = scratch + IMAGE_SIZE;
}

INLINE Complex get(Frame* frame, uint k) {
  return frame->x[k];
}

INLINE void set(Frame* frame, uint k, Complex value) {
  frame->x[k] = value;
}

void transform_strips(global Complex* wave, global Complex* spectrum) {
  for (int left = 0; left < PADDED_COLUMNS; left += 16, wave += PADDED_ROWS) {
    column_forward(wave);
    for (int top = 0; top < PADDED_ROWS; top += 16)
      transpose_block(wave + top, spectrum + top / 16 * PADDED_COLUMNS + left);
  }
  for (int k = 0; k < IMAGE_SIZE; k += PADDED_COLUMNS) row_forward(spectrum + k);
}

void restore_strips(global Complex* spectrum, global Complex* wave) {
  for (int top = 0; top < PADDED_ROWS; top += 16, spectrum += PADDED_COLUMNS) {
    row_inverse(spectrum);
    for (int left = 0; left < PADDED_COLUMNS; left += 16)
      transpose_block(spectrum + left, wave + left / 16 * PADDED_ROWS + top);
  }
  for (int k = 0; k < IMAGE_SIZE; k += PADDED_ROWS) column_inverse(wave + k);
}

INLINE void take_spare(Frame* frame) {
  global Complex* const used = frame->x;
  frame->x = frame->spare;
  frame->spare = used;
}

INLINE void to_spectrum(Frame* frame) {
  transform_strips(frame->x, frame->spare);
  take_spare(frame);
}

INLINE void to_wave(Frame* frame) {
  restore_strips(frame->x, frame->spare);
  take_spare(frame);
}

INLINE float total(Real values) {
  const float8 eight = values.lo + values.hi;
  return dot(eight.lo + eight.hi, (float4)(1));
}

INLINE Complex load_pixel(global const float2* image, int pitch, uint k) {
  const int row = k % PADDED_ROWS, left = k / PADDED_ROWS * 16;
  if (row >= ROWS) return make_complex(0, 0);
  const Complex strip = load_strip(image + row * pitch + left);
  if (COLUMNS == PADDED_COLUMNS) return strip;
  const int16 is_inside = LANE_NUMBERS < COLUMNS - left;
  return make_complex(select((Real)(0), strip.re, is_inside),
                      select((Real)(0), strip.im, is_inside));
}

INLINE void store_pixel(global float2* image, uint k, Complex value) {
  const int row = k % PADDED_ROWS, left = k / PADDED_ROWS * 16;
  if (row >= ROWS) return;
  float16 pairs[2];
  pairs[0].even = value.re.lo;
  pairs[0].odd = value.im.lo;
  pairs[1].even = value.re.hi;
  pairs[1].odd = value.im.hi;
  global float* target = (global float*)(image + row * COLUMNS + left);
  if (left + 16 <= COLUMNS) {
    vstore16(pairs[0], 0, target);
    vstore16(pairs[1], 1, target);
  } else {
    for (int i = 0; i < COLUMNS % 16 * 2; ++i) target[i] = ((float*)pairs)[i];
  }
}

// A padded column holds zeros, whatever its factor.
#define TABLE_COLUMN(k) (FIRST_COLUMN + min((k) % PADDED_COLUMNS, COLUMNS - 1u))

INLINE Complex factor_at(global const float2* table, uint k) {
  return times(load_strip(table + k / PADDED_COLUMNS * 16), from_pair(table[TABLE_COLUMN(k)]));
}

INLINE Real of_row(global const float* table, uint k) {
  return vload16(k / PADDED_COLUMNS, table);
}

INLINE Real of_column(global const float* table, uint k) {
  return table[TABLE_COLUMN(k)];
}

INLINE Real load_counts(global const Stored* frame, int place) {
  const Real counts = convert_float16(vload16(place, frame));
  return DECODE(counts);
}

INLINE Real way_down(uint place) {
  return (float)(place % PADDED_ROWS) / ROWS - 0.5f;
}

INLINE Real way_across(uint place) {
  return convert_float16(LANE_NUMBERS + (int)(place / PADDED_ROWS * 16)) / COLUMNS - 0.5f;
}
