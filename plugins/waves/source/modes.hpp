// Partially coherent light as fields whose intensities add, and its algebra on the host.
#pragma once

#include "waves/grid/window.hpp"

namespace beamcl::waves {

// (members, terms, points)
struct Lines {
  const Sample* line(std::size_t member, std::size_t term) const {
    return &samples[(member * terms + term) * points];
  }

  std::size_t members = 0, terms = 1, points = 0;
  std::vector<Sample> samples;
};

// For x and for z. Each pair of members makes one field: the sum over the terms of their products.
using Factors = std::array<Lines, 2>;
using MemberPair = std::array<std::uint32_t, 2>;

// Scales the other axis's terms to a power of 1, so that this one's are as strong as they count.
void move_weights_to(std::size_t axis, Factors& factors);
// Few members with the cross-spectral density of these, times a degree of coherence for each
// distance in points. Empty if more than `most` are needed.
Lines schell_modes(const Lines& ensemble, const Numbers& coherence, std::size_t most);
// The same light in the fewest members, from the strongest down.
Factors orthogonal_modes(Factors factors);
// The terms of a table (z, x), to within 1e-6 of its power.
Factors factors_of(std::vector<Complex> table, const Counts& counts);

struct StrongPairs {
  // From the strongest down.
  std::vector<MemberPair> pairs;
  Numbers powers;
  // With that of the pairs that are left out.
  double total = 0;
};
StrongPairs strong_pairs(const Factors& factors, double neglected_share);
// The field that is a sum of these pairs'.
Factors mixed(const Factors& factors, const std::vector<MemberPair>& pairs,
              const std::vector<Sample>& amounts);
// Those pairs' fields at these columns and rows, each as one line.
Lines fields_at(const Factors& factors, const std::vector<MemberPair>& pairs,
                const std::array<std::vector<std::size_t>, 2>& points);
// The intensity is the sum over the rows of those for x times those for z.
std::array<std::vector<float>, 2> intensity_factors(const Factors& factors);

// Each coherent mode's share of the power, from the strongest down.
Numbers mode_weights(const Lines& fields);
struct StrongestMode {
  double power;
  // It is the sum of the fields times these.
  std::vector<Sample> amounts;
};
StrongestMode strongest_mode(const Lines& fields);

}  // namespace beamcl::waves
