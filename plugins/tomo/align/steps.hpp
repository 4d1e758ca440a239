// From a round's sums to the next shifts.
#pragma once

#include <deque>

#include "beamcl/settings.hpp"
#include "tomo/axis/rotation_axis.hpp"

namespace beamcl::tomo {

struct MatchStep {
  // In the round's pixels.
  std::vector<Shift> shifts;
  // In radians.
  double tilt = 0;
  // How far a tilt of one radian moves the features, beyond what shifts can make up for.
  double lever = 0;
};

// By least squares, with a ramp for each view and one tilt for all.
MatchStep step_from(const Numbers& products, bool finds_tilt);

// Anderson's acceleration of x <- x + step(x). Smooth drifts over the angles would otherwise take
// hundreds of rounds.
class Accelerator {
 public:
  // The better step from x.
  Numbers operator()(const Numbers& x, const Numbers& step);
  void forget() { history_.clear(); }

 private:
  std::deque<std::array<Numbers, 2>> history_;
};

// The weights of the functions that fit the values best. `damping` is a share of the diagonal.
Numbers fit_weights(const std::vector<Numbers>& functions, const Numbers& values,
                    double damping = 1e-12);

}  // namespace beamcl::tomo
