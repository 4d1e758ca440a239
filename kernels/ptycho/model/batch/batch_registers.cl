// One pass over the stack: a group keeps a whole frame in its registers, from the exit wave to chi.
// 10 or 12 bytes a sample. Needs frame_fft.cl and batch_stack.cl.

// Between a wave at the detector and its spectrum, for the near field.
INLINE void filter_frame(Complex* x, global const float2* table, bool back) {
  FOR_EACH(k, REGISTERS) {
    const int2 bin = frame_bin(get_local_id(0), k);
    x[k] = times(x[k], transfer_at(table, bin.x, bin.y, back));
  }
}

kernel __attribute__((reqd_work_group_size(FRAME_ITEMS, 1, 1))) void compare_frames(
    BATCH_PARAMETERS) {
  local float room[EXCHANGE_FLOATS];
  const int t = get_local_id(0), i = get_group_id(1);
  global const float2* window =
      window_of(unknowns, object_columns, corners[i]) + t / SIDE * object_columns + t % SIDE;
  stack += i * PROBE_SIZE + t;
  light += i * light_step + t;
  transfers += i * TABLE_SIZE;
  Complex x[REGISTERS];
#pragma unroll 1
  FOR_MODES(mode) {
    FOR_EACH(k, REGISTERS) {
      x[k] = from_pair(
          pair_times(light[mode * FRAME_SIZE + k * FRAME_ITEMS], window[4 * k * object_columns]));
    }
    frame_forward(x, room, twiddles);
    if (NEAR_FIELD) filter_frame(x, transfers, false);
    if (NEAR_FIELD) frame_inverse(x, room, twiddles);
    if (mode < MODES - 1)
      FOR_EACH(k, REGISTERS) stack[mode * FRAME_SIZE + k * FRAME_ITEMS] = to_pair(x[k]);
  }
  fit_parts[i * PARTS + t] =
      as_part(compare_in_registers(x, stack, FRAME_ITEMS, t, GAIN(poses[first + i]), loss,
                                   measured + i * SLOTS, background, slopes + i * SLOTS));
#pragma unroll 1
  for (int mode = MODES - 1; mode >= 0; --mode) {
    if (mode < MODES - 1)
      FOR_EACH(k, REGISTERS) x[k] = from_pair(stack[mode * FRAME_SIZE + k * FRAME_ITEMS]);
    if (NEAR_FIELD) frame_forward(x, room, twiddles);
    if (NEAR_FIELD) filter_frame(x, transfers, true);
    frame_inverse(x, room, twiddles);
    FOR_EACH(k, REGISTERS) stack[mode * FRAME_SIZE + k * FRAME_ITEMS] = to_pair(x[k]);
  }
}
