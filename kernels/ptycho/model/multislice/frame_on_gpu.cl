// What a worker's frames share on GPUs, where a work-item's element is one pixel. It follows the
// frame's own file, which defines
//   Frame, start_frame, FRAME_IMAGES, ROOM_SIZE    the frame, and the scratch that it needs
//   FOR_OWN(k), get, set                           the work-item's elements
//   PLACE(k), pixel_at(k), bin_at(k)               where one is kept, and its row and column
//   to_spectrum, to_wave                           the transforms, which are not scaled

#define IMAGE_SIZE (ROWS * COLUMNS)

typedef float2 Kept;
#define to_kept to_pair
#define from_kept from_pair
#define total(value) (value)

INLINE Complex load_pixel(global const float2* image, int pitch, int k) {
  return from_pair(image[pixel_at(k).x * pitch + pixel_at(k).y]);
}

INLINE void store_pixel(global float2* image, int k, Complex value) {
  image[PLACE(k)] = to_pair(value);
}

INLINE Complex factor_at(global const float2* table, int k) {
  return from_pair(pair_times(table[bin_at(k).x], table[FIRST_COLUMN + bin_at(k).y]));
}

INLINE float of_row(global const float* table, int k) {
  return table[bin_at(k).x];
}

INLINE float of_column(global const float* table, int k) {
  return table[FIRST_COLUMN + bin_at(k).y];
}

INLINE float load_counts(global const Stored* frame, int place) {
  const float counts = frame[place];
  return DECODE(counts);
}

// A pixel's place from the window's middle, as a share of the window.
INLINE float way_down(uint place) {
  return (float)(place / COLUMNS) / ROWS - 0.5f;
}

INLINE float way_across(uint place) {
  return (float)(place % COLUMNS) / COLUMNS - 0.5f;
}
