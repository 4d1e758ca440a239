// The middle fused pass. A group takes GROUP_LINES neighbouring columns of one frame, so that its
// reads coalesce. Needs a Line's FFT and ptycho_common.cl.

#define COLUMN_GROUP (GROUP_LINES * LANES)
#define COLUMN_KERNEL kernel __attribute__((reqd_work_group_size(COLUMN_GROUP, 1, 1))) void

#define POINT_STEP (LANES * COLUMNS)

// This work-item's first point in the stack.
INLINE int first_point(Line line) {
  const int column = get_group_id(0) * GROUP_LINES + get_local_id(0) % GROUP_LINES;
  return get_group_id(1) * STACK_STEP + line.lane * COLUMNS + column;
}

INLINE Line column_line(local float2* slots, global const float2* twiddles) {
  const uint item = get_local_id(0);
  const Line line = {item / GROUP_LINES, slots + item % GROUP_LINES, GROUP_LINES, twiddles};
  return line;
}

#if COUNTS_ARE_16_BIT
typedef ushort4 Stored4;
#else
typedef float4 Stored4;
#endif

// The host stores each frame as [group][bin / 4][work-item][bin % 4], for wide reads.
#define FOURS ((BINS + 3) / 4)
#define ITEMS_WITH_BINS (GROUP_LINES * BIN_LANES)
#define FRAME_SLOTS (4 * FOURS * BIN_LANES * COLUMNS)

// Where a bin's counts are in a stored frame. The background is in the same order.
INLINE int slot_of_bin(int bin) {
  return ((get_group_id(0) * FOURS + bin / 4) * ITEMS_WITH_BINS + get_local_id(0)) * 4 + bin % 4;
}

INLINE void load_counts(global const Stored* frame, Stored4* stored) {
  global const Stored4* mine = (global const Stored4*)(frame + slot_of_bin(0));
  FOR_BINS(b) {
    if (b % 4 == 0) stored[b / 4] = mine[b / 4 * ITEMS_WITH_BINS];
  }
}

INLINE float counts_at(const Stored4* stored, int bin) {
  const Stored4 four = stored[bin / 4];
  const float counts = bin % 4 < 2 ? (bin % 2 ? four.s1 : four.s0) : (bin % 2 ? four.s3 : four.s2);
  return DECODE(counts);
}

#define BACKGROUND_AT(bin) (BACKGROUND ? background[slot_of_bin(bin)] : 0.0f)

INLINE void load_column(Complex* x, global const float2* wave) {
  FOR_POINTS(p) x[p] = from_pair(wave[p * POINT_STEP]);
}

// Leaves the last mode's spectrum in x.
INLINE void add_powers(Complex* x, float* powers, global const float2* stack,
                       global const Stored* frame, Stored4* stored, Line line) {
  FOR_BINS(b) powers[b] = 0;
  for (int mode = 0; mode < MODES - 1; ++mode) {
    load_column(x, stack + mode * FRAME_SIZE);
    line_forward(x, line);
    if (holds_bins(line)) FOR_BINS(b) powers[b] += power(x[b]);
  }
  load_column(x, stack + (MODES - 1) * FRAME_SIZE);
  if (holds_bins(line)) load_counts(frame, stored);
  line_forward(x, line);
  if (holds_bins(line)) FOR_BINS(b) powers[b] = MODES > 1 ? powers[b] + power(x[b]) : power(x[b]);
}

INLINE void scale_and_restore(Complex* x, const float* gains, global float2* wave, Line line) {
  if (holds_bins(line)) FOR_BINS(b) x[b] = scaled(x[b], gains[b]);
  line_inverse(x, line);
  FOR_POINTS(p) wave[p * POINT_STEP] = to_pair(x[p]);
}

// Finishes the transform, applies the gain, and transforms the columns back. 18 or 20 bytes a
// sample. Modes but the last are transformed twice, which is quicker than storing them.
// No `restrict`: with it, compilers delay loading the counts, and hold every twiddle in a register.
COLUMN_KERNEL project_columns(global float2* stack, global const Stored* measured,
                              global const float* background, float beta,
                              global const float2* twiddles) {
  local float2 slots[GROUP_LINES * LINE_SLOTS];
  const Line line = column_line(slots, twiddles);
  stack += first_point(line);
  Complex x[BINS];
  float gains[BINS];
  Stored4 stored[FOURS];
  add_powers(x, gains, stack, measured + get_group_id(1) * FRAME_SLOTS, stored, line);
  if (holds_bins(line))
    FOR_BINS(b) gains[b] = modulus_gain(gains[b], counts_at(stored, b), BACKGROUND_AT(b), beta);
  scale_and_restore(x, gains, stack + (MODES - 1) * FRAME_SIZE, line);
  for (int mode = MODES - 2; mode >= 0; --mode) {
    load_column(x, stack + mode * FRAME_SIZE);
    line_forward(x, line);
    scale_and_restore(x, gains, stack + mode * FRAME_SIZE, line);
  }
}

// Each work-item's share of the squared misfit between entry i and frame first + i. With a
// background, also the model's counts.
COLUMN_KERNEL compare_columns(global const float2* stack, global const Stored* measured, int first,
                              global const float* background, global const float2* twiddles,
                              int of_noise, global float* misfits, global float* models) {
  local float2 slots[GROUP_LINES * LINE_SLOTS];
  const Line line = column_line(slots, twiddles);
  Complex x[BINS];
  float powers[BINS];
  Stored4 stored[FOURS];
  add_powers(x, powers, stack + first_point(line),
             measured + (first + get_group_id(1)) * FRAME_SLOTS, stored, line);
  float sum = 0;
  FOR_BINS(b) {
    if (!holds_bins(line)) continue;
    const float model = model_counts(powers[b], BACKGROUND_AT(b));
    sum += squared_misfit(model, counts_at(stored, b), of_noise);
    if (BACKGROUND) models[get_group_id(1) * FRAME_SLOTS + slot_of_bin(b)] = model;
  }
  misfits[get_group_id(1) * get_global_size(0) + get_global_id(0)] = sum;
}
