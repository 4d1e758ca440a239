// The same code follows one ray on a GPU, and eight in a CPU's vectors. `Lanes` has a float for
// each of RAY_LANES rays. `Pairs` has two for each: x and z, or a complex number, as .lo and .hi.

#define INLINE static inline __attribute__((always_inline))

#if RAY_LANES == 8
#define WIDE(name) name##8
#define ANY(condition) any(condition)
#define LANE_NUMBERS (uint8)(0, 1, 2, 3, 4, 5, 6, 7)
typedef float16 Pairs;
#else
#define WIDE(name) name
#define ANY(condition) (condition)
#define LANE_NUMBERS 0u
typedef float2 Pairs;
#endif

typedef WIDE(float) Lanes;
// Give min() and max() two of these: Oclgrind does not widen a plain int.
typedef WIDE(int) Ints;
typedef WIDE(uint) Words;

#define LANE(type, value, lane) ((type*)&(value))[lane]

INLINE Pairs pairs(Lanes first, Lanes second) {
  return (Pairs)(first, second);
}

INLINE Pairs both(Lanes value) {
  return pairs(value, value);
}

// Two numbers that are the same for every ray.
INLINE Pairs pairs_at(global const float* numbers) {
  return pairs(numbers[0], numbers[1]);
}

INLINE Lanes inner(Pairs a, Pairs b) {
  return a.lo * b.lo + a.hi * b.hi;
}

INLINE Pairs pair_times(Pairs a, Pairs b) {
  return pairs(a.lo * b.lo - a.hi * b.hi, a.lo * b.hi + a.hi * b.lo);
}

INLINE Pairs pair_over(Pairs a, Pairs b) {
  return pair_times(a, pairs(b.lo, -b.hi) / both(inner(b, b)));
}

INLINE Pairs pair_root(Pairs a) {
  const Lanes large = sqrt((fabs(a.lo) + sqrt(inner(a, a))) / 2), small = fabs(a.hi) / (2 * large);
  return pairs(a.lo >= 0 ? large : small, copysign(a.lo >= 0 ? small : large, a.hi));
}

// From 0 to `last`, even for the NaN of a lost ray.
INLINE Ints index_below(Lanes place, int last) {
  return WIDE(convert_int)(fmin(fmax(place, 0.0f), (float)last));
}

INLINE Lanes look_up(global const float* list, Ints index) {
  Lanes found;
  for (int lane = 0; lane < RAY_LANES; ++lane)
    LANE(float, found, lane) = list[LANE(int, index, lane)];
  return found;
}
