// The ends of the LineTransform that filters a stack along one axis, which is the columns' if
// INTERLEAVED. It moves waves by their frames' shifts, moves them back, or takes their slope.

// As in frame_shifter.cpp.
enum { shift_step, shift_back_step, slope_step, project_slope_step };

#define WAVE (ROWS * COLUMNS)
#define LINES_IN_A_WAVE (INTERLEAVED ? COLUMNS : ROWS)
#define ELEMENT_STEP (INTERLEAVED ? COLUMNS : 1)

#define LINE_PARAMETERS                                                              \
  int action, global const float2 *source, int source_step, int in_window,           \
      global const float2 *unknowns, int object_columns, global const int2 *corners, \
      global const float2 *ramps, global const float2 *chi, global float2 *target,   \
      int target_start
#define LINE_ARGUMENTS                                                                           \
  action, source, source_step, in_window, unknowns, object_columns, corners, ramps, chi, target, \
      target_start

typedef struct {
  int action, window_step;
  global const float2* source;
  // Null if the source is taken as it is.
  global const float2* window;
  global const float2* ramps;
  global const float2* chi;
  global float2* target;
} Ends;

INLINE Ends find_ends(int index, LINE_PARAMETERS) {
  const int wave = index / LINES_IN_A_WAVE, own = index % LINES_IN_A_WAVE, i = wave / MODES;
  const int within = wave % MODES * WAVE + own * (INTERLEAVED ? 1 : COLUMNS);
  const int first_column = (ROWS + 15) / 16 * 16;
  const Ends ends = {action,
                     INTERLEAVED ? object_columns : 1,
                     source + i * source_step + within,
                     in_window ? unknowns + OBJECT_START + corners[i].x * object_columns +
                                     corners[i].y + own * (INTERLEAVED ? 1 : object_columns)
                               : 0,
                     ramps + i * (first_column + COLUMNS) + (INTERLEAVED ? 0 : first_column),
                     chi + i * MODES * WAVE + within,
                     target + target_start + i * MODES * WAVE + within};
  return ends;
}

INLINE Pair conjugate_going_back(Ends ends, Pair factor) {
  return (Pair)(factor.x, ends.action == shift_back_step ? -factor.y : factor.y);
}

INLINE Pair load(Ends ends, int n) {
  const Pair value = ends.source[n * ELEMENT_STEP];
  if (!ends.window) return value;
  return pair_times(value, conjugate_going_back(ends, ends.window[n * ends.window_step]));
}

INLINE Pair filter(Ends ends, int k, Pair value) {
  if (ends.action < slope_step) return pair_times(value, conjugate_going_back(ends, ends.ramps[k]));
  return (Pair)(-value.y, value.x) *
         (2 * M_PI_F / LENGTH / LENGTH * (2 * k < LENGTH ? k : k - LENGTH));
}

INLINE void store(Ends ends, int n, Pair value) {
  global float2* element = ends.target + n * ELEMENT_STEP;
  if (ends.action == project_slope_step) {
    ((global float*)element)[INTERLEAVED ? 0 : 1] = dot(value, ends.chi[n * ELEMENT_STEP]);
  } else {
    *element = value;
  }
}
