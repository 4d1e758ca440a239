// What the positions and the background are corrected by. A group takes one frame, in units of as
// many pixels as a Real has lanes. Needs ptycho_common.cl.

#ifdef VECTORISED
#define UNIT 16
#define LOAD(values) load_strip(values)
#define IN_WAVE(row, unit) ((unit)*ROWS + (row))
INLINE float over_lanes(Real x) {
  const float8 eight = x.lo + x.hi;
  return dot(eight.lo + eight.hi, (float4)(1));
}
#else
#define UNIT 1
#define LOAD(values) from_pair(*(values))
#define IN_WAVE(row, unit) ((row)*PITCH + (unit))
#define over_lanes(x) (x)
#endif

#define FOR_UNITS(row, unit)                                                       \
  for (int i = get_local_id(0), row, unit;                                         \
       row = i / (PITCH / UNIT), unit = i % (PITCH / UNIT), i < FRAME_SIZE / UNIT; \
       i += GROUP_SIZE)
#define FRAME_KERNEL kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void

// Each frame's PositionSums; see position_correction.hpp.
FRAME_KERNEL position_gradients(global const Complex* stack, global const Place* places,
                                global const float2* probe, global const float2* object,
                                int object_pitch, global float8* results) {
  local float8 shared[GROUP_SIZE];
  const Place place = places[get_group_id(0)];
  stack += get_group_id(0) * (STACK_STEP / UNIT);
  Real sums[8] = {0};
  FOR_UNITS(row, unit) {
    global const float2* pixel =
        window_at(object, object_pitch, place) + row * object_pitch + UNIT * unit;
    const Complex seen = LOAD(pixel);
    const Complex slopes[2] = {
        scaled(minus(LOAD(pixel + object_pitch), LOAD(pixel - object_pitch)), 0.5f),
        scaled(minus(LOAD(pixel + 1), LOAD(pixel - 1)), 0.5f)};
    Real intensity = 0;
    // conj(probe) (s - psi)
    Complex force = make_complex(0, 0);
    FOR_MODES(mode) {
      const Complex illumination =
          LOAD(probe + PROBE_OFFSET(place) + mode * FRAME_SIZE + row * PITCH + UNIT * unit);
      force = plus_conj_times(
          force, illumination,
          minus(stack[mode * FRAME_SIZE / UNIT + IN_WAVE(row, unit)], times(illumination, seen)));
      intensity += power(illumination);
    }
#pragma unroll
    for (int axis = 0; axis < 2; ++axis) {
      sums[axis] += slopes[axis].re * force.re + slopes[axis].im * force.im;
      sums[2 + axis] += intensity * power(slopes[axis]);
      sums[4 + axis] += intensity * (seen.re * slopes[axis].im - seen.im * slopes[axis].re);
    }
    sums[6] += intensity * power(seen);
    sums[7] += seen.re * force.im - seen.im * force.re;
  }
  const int item = get_local_id(0);
#pragma unroll
  for (int i = 0; i < 8; ++i) ((local float*)(shared + item))[i] = over_lanes(sums[i]);
  for (int width = GROUP_SIZE / 2; width > 0; width /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < width) shared[item] += shared[item + width];
  }
  if (item == 0) results[get_group_id(0)] = shared[0];
}

// Sets the waves of the listed frames to psi: their windows have moved under them.
FRAME_KERNEL restart_frames(global Complex* stack, global const Place* places,
                            global const int* frames, global const float2* probe,
                            global const float2* object, int object_pitch) {
  const Place place = places[frames[get_group_id(0)]];
  stack += frames[get_group_id(0)] * (STACK_STEP / UNIT);
  FOR_UNITS(row, unit) {
    const Complex seen =
        LOAD(window_at(object, object_pitch, place) + row * object_pitch + UNIT * unit);
    for (int wave = 0; wave < STACK_STEP / FRAME_SIZE; ++wave) {
      const Complex illumination =
          LOAD(probe + PROBE_OFFSET(place) + wave % MODES * FRAME_SIZE + row * PITCH + UNIT * unit);
      stack[wave * FRAME_SIZE / UNIT + IN_WAVE(row, unit)] = times(illumination, seen);
    }
  }
}

// Adds frames first + i, whose models are models[i], to the sums of Fisher's scoring: [2][slots].
kernel void sum_background(global const float* models, global const Stored* measured, int first,
                           int count, int slots, global float* sums) {
  const int slot = get_global_id(0);
  if (slot >= slots) return;
  float2 sum = 0;
  for (int i = 0; i < count; ++i) {
    const float stored = measured[(first + i) * slots + slot], counts = DECODE(stored),
                model = models[i * slots + slot];
    const float excess = POISSON ? counts - model : 2 * (sqrt(counts * model) - model);
    const float weight = 1 / ((model + 0.25f) * (model + 0.25f));
    sum += counts < 0 ? (float2)(0) : (float2)(excess * weight, weight);
  }
  sums[slot] += sum.x;
  sums[slots + slot] += sum.y;
}
