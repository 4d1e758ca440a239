// The steps around a library's FFT, for any shape. Needs batch_stack.cl.

kernel void form_exit_waves(BATCH_PARAMETERS) {
  const int sample = get_global_id(0), i = get_global_id(1), pixel = sample % FRAME_SIZE;
  if (sample >= PROBE_SIZE) return;
  global const float2* window = window_of(unknowns, object_columns, corners[i]);
  stack[i * PROBE_SIZE + sample] = pair_times(
      light[i * light_step + sample], window[pixel / COLUMNS * object_columns + pixel % COLUMNS]);
}

kernel void filter_spectra(global float2* stack, global const float2* transfers, int back) {
  const int sample = get_global_id(0), i = get_global_id(1), pixel = sample % FRAME_SIZE;
  if (sample >= PROBE_SIZE) return;
  const Complex factor =
      transfer_at(transfers + i * TABLE_SIZE, pixel / COLUMNS, pixel % COLUMNS, back);
  stack[i * PROBE_SIZE + sample] = pair_times(stack[i * PROBE_SIZE + sample], to_pair(factor));
}

kernel void compare_waves(BATCH_PARAMETERS) {
  const int i = get_global_id(1);
  const float scale = GAIN(poses[first + i]) * UNITARY * UNITARY;
  Fit fit = {0, 0, 0};
  for (int pixel = get_global_id(0); pixel < FRAME_SIZE; pixel += PARTS) {
    global float2* y = stack + i * PROBE_SIZE + pixel;
    float signal = 0;
    FOR_MODES(mode) signal += scale * power(from_pair(y[mode * FRAME_SIZE]));
    const float counts = measured[i * SLOTS + pixel];
    const float slope =
        compare_pixel(signal, BACKGROUND ? background[pixel] : 0, DECODE(counts), loss, &fit);
    FOR_MODES(mode) y[mode * FRAME_SIZE] *= 2 * scale * slope;
    if (BACKGROUND) slopes[i * SLOTS + pixel] = slope;
  }
  fit_parts[i * PARTS + get_global_id(0)] = as_part(fit);
}
