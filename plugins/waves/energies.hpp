// The energies at which a source's spectrum is sampled.
#pragma once

#include <map>

#include "beamline/source.hpp"

namespace beamcl::waves {

// Energies are given as ratios to the mean.
class Energies {
 public:
  explicit Energies(const beamline::Source& source);

  // Each one's weight.
  std::map<double, double> weights() const;
  // The part of the band that it stands for, in bandwidths; 1 for a line.
  double step_at(double ratio) const;
  // Whether the band is sampled ever finer until the picture settles.
  bool can_be_refined() const;
  // Halves each step that has one of these at an end. False if that would make too many.
  bool refine(const std::function<bool(double ratio)>& matters);

 private:
  const beamline::Source& source_;
  // Of a band.
  Numbers ratios_;
  int refinements_ = 0;
};

}  // namespace beamcl::waves
