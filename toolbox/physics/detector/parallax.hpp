// A slanting ray travels sideways in the sensor before it is absorbed.
#pragma once

#include <cmath>

namespace beamcl {

struct Parallax {
  // Of a pixel's distance from the point of normal incidence, the share at which its rays entered.
  double entry_share(double radius, double distance) const {
    double share = 1;
    // The drift is far smaller than the distance, so this converges at once.
    for (int round = 0; round < 3; ++round) {
      const double length = std::sqrt(share * radius * share * radius + distance * distance);
      const double depths = attenuation * thickness * length / distance;
      const double mean_path = (depths < 700 ? 1 - depths / std::expm1(depths) : 1) / attenuation;
      share = 1 / (1 + mean_path / length);
    }
    return share;
  }

  // In 1/m, and in m. The thickness may be infinite.
  double attenuation;
  double thickness;
};

}  // namespace beamcl
