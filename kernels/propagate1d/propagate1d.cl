// Waves from points of a plane to others. Lengths are in units of the typical depth between them,
// which is `turns` wavelengths. Points are [2][pitch]: across the beam, then along it. With PLANAR,
// every depth is 1. Needs phase.cl, partial_sums.cl and expansion.cl.

typedef struct {
  Wide across, along;
} Point;

INLINE Point one_point(global const Stored* points, int pitch, int index) {
  const Point point = {widen(points[index]), widen(points[pitch + index])};
  return point;
}

// Without the phase of the depth itself, and less `lead` turns.
INLINE Complex wave_between(Point source, Point target, Wide turns, Wide lead) {
  const Wide offset = wide_difference(target.across, source.across);
#if PLANAR
  return phasor(wide_difference(times_excess(turns, wide_square(offset)), lead));
#else
  const Wide depth = wide_difference(target.along, source.along);
  const Wide path = times_excess(depth, wide_square(wide_quotient(offset, depth)));
  return scaled(phasor(wide_difference(wide_product(turns, path), lead)), rsqrt(narrow(depth)));
#endif
}

#ifdef TARGETS

#define FOR_TARGETS(t) _Pragma("unroll") for (int t = 0; t < TARGETS; ++t)

// A work-item takes TARGETS Reals of targets, and one part of the sources [first, end).
kernel void sum_sources(global const Stored* restrict sources, int source_count,
                        global const Pair* restrict values, int first, int end, int part_size,
                        global const Stored* restrict targets, int target_pitch,
                        global const Stored* restrict turns, global Real* partials) {
  const int part = get_group_id(1), units = target_pitch / REAL_LANES;
  const int unit = get_group_id(0) * get_local_size(0) * TARGETS + get_local_id(0);
  first += part * part_size;
  end = min(end, first + part_size);

  Point own[TARGETS];
  Complex totals[TARGETS];
  FOR_TARGETS(t) {
    global const Stored* target = targets + (unit + t * get_local_size(0)) * REAL_LANES;
    own[t].across = load_wide(target);
    own[t].along = load_wide(target + target_pitch);
    totals[t] = make_complex(0, 0);
  }
  for (int start = first; start < end; start += SHORT_SUM) {
    Complex sums[TARGETS];
    FOR_TARGETS(t) sums[t] = make_complex(0, 0);
    for (int index = start; index < min(start + SHORT_SUM, end); ++index) {
      const Point source = one_point(sources, source_count, index);
      FOR_TARGETS(t) {
        const Complex wave = wave_between(source, own[t], widen(*turns), exactly(0));
        sums[t] = plus_times(sums[t], wave, from_pair(values[index]));
      }
    }
    FOR_TARGETS(t) totals[t] = plus(totals[t], sums[t]);
  }
  FOR_TARGETS(t) {
    global Real* real = partials + (size_t)2 * part * units + unit + t * get_local_size(0);
    real[0] = totals[t].re;
    real[units] = totals[t].im;
  }
}

#else

// The two ends of each transform of the fast method.

kernel void weigh_sources(global const VALUE* values, global const Pair* chirp, int count,
                          global const int* orders, global const Scalar* places, int term,
                          global Pair* weighted) {
  const int index = get_global_id(0);
  if (index >= count) return;
  const Pair value = (Pair)(values[index].x, values[index].y);
  weighted[index] =
      pair_times(value, chirp[index]) * term_weight(orders, places, count, index, term);
}

// A made-up source at one node of the expansion. Its plane wave is slope * across + lead turns.
typedef struct {
  Stored across, along, slope, lead, gain;
} Node;

kernel void add_term(global const Pair* waves, global const Pair* corrections,
                     global const Node* nodes, int term, global const Stored* targets, int count,
                     global const Stored* turns, global Stored* totals) {
  const int index = get_global_id(0);
  if (index >= count) return;
  const Node node = nodes[term];
  const Point source = {widen(node.across), widen(node.along)};
  const Point target = one_point(targets, count, index);
  const Wide plane = wide_sum(wide_product(widen(node.slope), target.across), widen(node.lead));
  const Pair curvature =
      to_pair(wave_between(source, target, widen(*turns), plane)) * narrow(widen(node.gain));
  const Pair value = pair_times(curvature, pair_times(waves[index], corrections[index]));
  totals[2 * index] = stored_plus(totals[2 * index], value.x);
  totals[2 * index + 1] = stored_plus(totals[2 * index + 1], value.y);
}

#endif
