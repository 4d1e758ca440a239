// Transforms of whole frames on a CPU, sixteen lines at a time.
//
// A wave is [strip of 16 columns][row], with zeros beyond the last column. Spectra are
// [strip of 16 rows][column], both axes in the transforms' own order. Counts are as the spectra, or
// in the NEAR_FIELD as the waves. Needs vector_fft.cl, stored_frames.cl, and the transforms
// column_* and row_*.

#define CPU_KERNEL kernel __attribute__((reqd_work_group_size(1, 1, 1))) void
#define COLUMN_STRIPS (PITCH / 16)
#define ROW_STRIPS ((ROWS + 15) / 16)
#define SPECTRUM_SIZE (ROW_STRIPS * PITCH)
#define MODE_SCRATCH (SPECTRUM_SIZE + ROW_STRIPS * 16)

// The detector is seen in strips, each a line of vectors.
#define DETECTOR_STRIPS (NEAR_FIELD ? COLUMN_STRIPS : ROW_STRIPS)
#define DETECTOR_LENGTH (NEAR_FIELD ? ROWS : COLUMNS)
#define DETECTOR_SIZE (DETECTOR_STRIPS * DETECTOR_LENGTH * 16)

// One mode's. The next mode's is MODE_SCRATCH further.
typedef struct {
  global Complex* spectrum;
  global Complex* column;
} Scratch;

INLINE Scratch own_scratch(global Complex* all, int mode) {
  global Complex* mine = all + (get_global_id(0) * MODES + mode) * MODE_SCRATCH;
  const Scratch scratch = {mine, mine + SPECTRUM_SIZE};
  return scratch;
}

INLINE Real load_counts(global const Stored* frame, int index) {
  const Real counts = convert_float16(vload16(index, frame));
  return DECODE(counts);
}

#define BACKGROUND_AT(index) (BACKGROUND ? vload16(index, background) : (Real)(0))

void column_to_spectrum(Scratch scratch, int strip) {
  for (int row = ROWS; row < ROW_STRIPS * 16; ++row) scratch.column[row] = make_complex(0, 0);
  column_forward(scratch.column);
  for (int block = 0; block < ROW_STRIPS; ++block) {
    transpose_block(scratch.column + 16 * block, scratch.spectrum + block * PITCH + 16 * strip);
  }
}

void spectrum_to_column(Scratch scratch, int strip) {
  for (int block = 0; block < ROW_STRIPS; ++block) {
    transpose_block(scratch.spectrum + block * PITCH + 16 * strip, scratch.column + 16 * block);
  }
  column_inverse(scratch.column);
}

INLINE Real power_of_modes(global const Complex* y) {
  Real sum = power(*y);
  for (int mode = 1; mode < MODES; ++mode) sum += power(y[mode * MODE_SCRATCH]);
  return sum;
}

INLINE float sum_of_lanes(Real values) {
  const float8 eight = values.lo + values.hi;
  const float4 four = eight.lo + eight.hi;
  return four.x + four.y + four.z + four.w;
}
