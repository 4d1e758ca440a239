// The transforms of a square frame in memory: GROUP_LINES rows or columns at a time go through the
// registers. Needs frame_in_memory.cl and a Line's FFT.

#define ROOM_SIZE (FRAME_ROOM + GROUP_LINES * LINE_SLOTS)

INLINE void transform_lines(Frame* frame, bool are_columns, bool back) {
  // Neighbouring work-items take neighbours in memory.
  const uint item = get_local_id(0);
  const int member = are_columns ? item % GROUP_LINES : item / LANES;
  const Line line = {are_columns ? item / GROUP_LINES : item % LANES,
                     frame->room + member * (are_columns ? 1 : LINE_SLOTS),
                     are_columns ? GROUP_LINES : 1, frame->twiddles};
  const int step = are_columns ? FRAME_PITCH : 1;
  barrier(FRAME_FENCE);
#pragma unroll 1
  for (int first = 0; first < LINE_LENGTH; first += GROUP_LINES) {
    FRAME_SPACE float2* own =
        frame->x + (first + member) * (are_columns ? 1 : FRAME_PITCH) + line.lane * step;
    Complex x[BINS];
    FOR_BINS(b) x[b] = make_complex(0, 0);
    if (back) {
      if (holds_bins(line)) FOR_BINS(b) x[b] = from_pair(own[b * BIN_LANES * step]);
      line_inverse(x, line);
      FOR_POINTS(p) own[p * LANES * step] = to_pair(x[p]);
    } else {
      FOR_POINTS(p) x[p] = from_pair(own[p * LANES * step]);
      line_forward(x, line);
      if (holds_bins(line)) FOR_BINS(b) own[b * BIN_LANES * step] = to_pair(x[b]);
    }
  }
}

INLINE void transform_frame(Frame* frame, bool back) {
  transform_lines(frame, false, back);
  transform_lines(frame, true, back);
  barrier(FRAME_FENCE);
}

#define to_spectrum(frame) transform_frame(frame, false)
#define to_wave(frame) transform_frame(frame, true)
