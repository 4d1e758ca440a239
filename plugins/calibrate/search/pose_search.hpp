// The wide search: every pose on a grid is scored by how well its rings run along the chords.
#pragma once

#include "calibrate/search/chords.hpp"
#include "device/program.hpp"

namespace beamcl::calibrate {

class PoseSearch {
 public:
  // With no devices, the gold code.
  explicit PoseSearch(const Devices& devices);

  // The mean over the chords of 1 / (1 + (s / 0.06)^2), where s is the sine of the angle between a
  // chord and the ring through its middle.
  Numbers scores(const Pattern& pattern, const std::vector<Pose>& poses,
                 const std::vector<Chord>& chords);

 private:
  struct OnDevice {
    Device* device;
    Kernel kernel;
    Buffer poses, heights, chords, scores;
  };
  std::vector<OnDevice> devices_;
};

// Beam centres on and far around the detector, with tilts up to 70 degrees.
std::vector<Pose> poses_everywhere(const Pattern& pattern);
std::vector<Pose> poses_around(const Pattern& pattern, const Pose& guess);
// Those with the highest scores, but none that is much like a better one.
std::vector<Pose> best_poses(const Pattern& pattern, const std::vector<Pose>& poses,
                             const Numbers& scores, std::size_t most);

}  // namespace beamcl::calibrate
