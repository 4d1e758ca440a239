// An intensity across the beam, between the grid's points too.
#pragma once

#include "base/interval.hpp"
#include "fresnel1d/beamline/layout.hpp"

namespace beamcl::fresnel1d {

class Profile {
 public:
  // Over the middle half of the grid. Only what is within `reach` of the axis counts.
  Profile(Numbers values, const BeamGrid& grid, double reach);

  // NaN beyond the reach.
  double at(double x) const;
  double peak() const { return peak_; }
  // From the first to the last place with this share of the peak. Infinite at the reach.
  Interval above(double share) const;
  // NaN if the intensity does not fall to half on both sides.
  double fwhm() const;
  double reach() const { return reach_; }

 private:
  double between(double index) const;

  Numbers values_;
  BeamGrid grid_;
  double reach_;
  std::size_t first_;
  std::size_t last_;
  double peak_ = 0;
};

}  // namespace beamcl::fresnel1d
