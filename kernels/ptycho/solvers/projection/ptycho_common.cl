// What every form of the frame update shares. Needs stored_frames.cl.
//
// With psi = probe x window and the stack s, one iteration is
//   ADMM   y = 2 psi - s,                     s <- psi + F^-1(gain F y)
//   RAAR   y <- (s + y) / 2 - beta (s - psi),  s <- y + F^-1(gain F y)
// followed by the probe and object updates, each a ratio of sums over frames.
// A set of sums is three planes: the numerator's real and imaginary parts, and the denominator.
//
// A frame's part of the stack is s for each of its MODES, and with RAAR then y for each.

#define STACK_STEP ((RAAR ? 2 : 1) * PROBE_SIZE)

// A place starts with the window's row and column. With SHIFTED, the frames of a frame group share
// a sub-pixel step and so a probe. Place i then also holds frame i's frame group, and the frame
// that comes i-th in the order of the frame groups. A frame group holds its start and end in that
// order, and its step.
#if SHIFTED
typedef int4 Place;
#define PROBE_OFFSET(place) ((place).z * PROBE_SIZE)
#define STEP(frame_groups, place) ((frame_groups)[(place).z].zw)
#define IN_TURN(places, i) ((places)[i].w)
#define FRAME_GROUP(frame_groups, count, index, number) ((frame_groups)[index].xy)
#else
typedef int2 Place;
#define PROBE_OFFSET(place) 0
#define STEP(frame_groups, place) ((int2)(0))
#define IN_TURN(places, i) (i)
#define FRAME_GROUP(frame_groups, count, index, number) \
  ((int2)(frame_group_start(count, index, number), frame_group_start(count, (index) + 1, number)))
#endif

// What goes into the transform. `y` is read only by RAAR.
INLINE Complex reflected(Complex psi, Complex s, Complex y, float beta) {
#if RAAR
  return minus(scaled(plus(s, y), 0.5f), scaled(minus(s, psi), beta));
#else
  return minus(plus(psi, psi), s);
#endif
}

// The modulus r with the least misfit(r^2 + background) + beta (r - modulus)^2 / 2.
INLINE Real best_modulus(Real modulus, Real counts, Real background, float beta) {
  if (RAAR) return sqrt(fmax(counts - background, 0.0f));
  const float stiffness = beta + (POISSON ? 0.5f : 1.0f);
  const Real pull = beta * modulus;
  Real r = POISSON ? (pull + sqrt(pull * pull + 2 * stiffness * counts)) / (2 * stiffness)
                   : (pull + sqrt(counts)) / stiffness;
  // That was the answer without a background. Newton's method goes on from there.
  for (int step = 0; step < (BACKGROUND ? 4 : 0); ++step) {
    const Real inverse = 1 / (r * r + background + 1e-12f);
    const Real ratio = POISSON ? counts * inverse / 2 : sqrt(counts * inverse);
    const Real bend = ratio * inverse * (POISSON ? background - r * r : background);
    r = fmax(r - ((stiffness - ratio) * r - pull) / fmax(stiffness - bend, beta / 2),
             pull / stiffness);
  }
  return r;
}

// From an unscaled y's power over all modes: the change that the data ask of it, over y, times the
// factors that two unscaled transforms lack. Masked pixels keep the model's value.
INLINE Real modulus_gain(Real power, Real counts, Real background, float beta) {
  const Real inverse = rsqrt(power + 1e-30f);
#if BACKGROUND || POISSON
  const Real wanted = best_modulus(UNITARY * power * inverse, counts, background, beta);
  const float weight = RAAR ? 2 * UNITARY : UNITARY;
#else
  const Real wanted = sqrt(counts);
  const float weight = RAAR ? 2 * UNITARY : UNITARY / (1 + beta);
#endif
  return counts < 0.0f ? 0.0f : weight * (wanted * inverse - UNITARY);
}

INLINE Real model_counts(Real power, Real background) {
  return BACKGROUND ? UNITARY * UNITARY * power + background : UNITARY * UNITARY * power;
}

INLINE global const float2* window_at(global const float2* object, int object_pitch, Place place) {
  return object + place.x * object_pitch + place.y;
}

// The near field's transfer function is a row's factor times a column's. Each has a table for each
// sub-pixel step, which moves the wave back.
#define ROW_FACTORS(transfer, step) ((transfer) + ((step).x + STEPS / 2) * TRANSFER_ROWS)
#define COLUMN_FACTORS(transfer, step) \
  ((transfer) + (STEPS + 1) * TRANSFER_ROWS + ((step).y + STEPS / 2) * COLUMNS)

#ifndef VECTORISED
INLINE void store_sums(global float* sums, int plane, Complex numerator, float denominator,
                       int accumulate) {
  sums[0] = numerator.re + (accumulate ? sums[0] : 0.0f);
  sums[plane] = numerator.im + (accumulate ? sums[plane] : 0.0f);
  sums[2 * plane] = denominator + (accumulate ? sums[2 * plane] : 0.0f);
}
#endif
