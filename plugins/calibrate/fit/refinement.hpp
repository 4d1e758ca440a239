// The final fit of one or several images, and how well it is known.
#pragma once

#include "calibrate/fit/ring_points.hpp"

namespace beamcl::calibrate {

struct View {
  const Pattern* pattern;
  double binning;
  // In pixels along the beam, from any origin.
  double stage_position = 0;
  std::vector<RingPoint> points;
};

struct Estimate {
  // One for each view.
  std::vector<Pose> poses;
  // Of the wavelength.
  double stretch = 1;
};

struct Freedom {
  bool of_wavelength = false;
  bool of_tilt = true;
};

struct Refinement {
  // Those of the calibrant's `angles`, at the fitted wavelength.
  Numbers angles_of(Numbers angles) const;

  Estimate best;
  // Each differs from the best by one standard deviation, independently of the others.
  std::vector<Estimate> deviated;
  // For each view and point, in pixels.
  std::vector<Numbers> offsets;
  // Without the outliers.
  double rms = 0;
  // The root mean square of each ring's mean offset, less what noise explains.
  double ring_error = 0;
  std::size_t rings = 0;
};

// Several views keep the distances between their stage positions.
Refinement refine(const std::vector<View>& views, const Numbers& angles, const Estimate& start,
                  Freedom freedom);
// The largest standard deviation of the rings' places anywhere on the detector, in pixels.
double uncertainty_of(const Refinement& refinement, const std::vector<View>& views);

}  // namespace beamcl::calibrate
