// The transforms of a frame of any shape in memory, one stage of butterflies at a time. They leave
// the spectrum in vector_fft.cl's order. Needs that file, frame_in_memory.cl, and the
// lists of stages.

#define ROOM_SIZE (FRAME_ROOM + 1)

// Neighbouring work-items take neighbouring lines.
#define FRAME_STAGE(lines, line_step, step, roots, length, block, radix, inverse)           \
  barrier(FRAME_FENCE);                                                                     \
  for (uint i = get_local_id(0); i < ROWS * COLUMNS / radix; i += ITEMS) {                  \
    const int k = i / lines % (block / radix), start = i / lines / (block / radix) * block; \
    FRAME_SPACE Complex* first =                                                            \
        (FRAME_SPACE Complex*)frame->x + i % lines * line_step + (start + k) * step;        \
    FFT_BUTTERFLY(first, block / radix * step, k, roots, length, block, radix, inverse);    \
  }

#define ROW_STAGE(roots, length, block, radix, inverse) \
  FRAME_STAGE(ROWS, FRAME_PITCH, 1, roots, length, block, radix, inverse)
#define COLUMN_STAGE(roots, length, block, radix, inverse) \
  FRAME_STAGE(COLUMNS, 1, FRAME_PITCH, roots, length, block, radix, inverse)

INLINE void to_spectrum(Frame* frame) {
  FORWARD_STAGES;
  barrier(FRAME_FENCE);
}

INLINE void to_wave(Frame* frame) {
  INVERSE_STAGES;
  barrier(FRAME_FENCE);
}
