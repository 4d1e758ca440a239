// How coherent the light is after the last element, from a lattice of points of its fields.
#pragma once

#include "waves/source/modes.hpp"

namespace beamcl::waves {

struct Coherence {
  // Of the axes' modes, which must be orthogonal.
  static Coherence of_factors(const Factors& factors);
  // Of fields that were sampled on a lattice of this size. Its cells hold `power` in all.
  static Coherence of_samples(const Lines& samples, const Counts& lattice, double cells_in_block,
                              double power, std::vector<MemberPair> pairs);

  // The strongest mode's share of the power. NaN if the lattice was too coarse to tell.
  double fraction = NAN;
  // Those of the modes along a horizontal and a vertical line through the brightest point.
  std::array<Numbers, 2> weights;
  // The strongest mode is these pairs' fields times these amounts.
  std::vector<MemberPair> pairs;
  std::vector<Sample> amounts;
};

// The strides of a lattice for so many fields, which is finer along the axis with more modes.
Counts lattice_strides(const Factors& factors, std::size_t fields);

}  // namespace beamcl::waves
