// The light at the screen, and the bins that show it.
#pragma once

#include "beamcl/plugin.hpp"
#include "beamline/beamline.hpp"
#include "waves/grid/resampling.hpp"

namespace beamcl::waves {

// Along one axis.
struct Profile {
  // Gives the value in a metre at the centre of the light, or at its peak if the centre is dim.
  Stencil middle() const;

  Window window;
  // In each cell, summed over the other axis.
  Numbers powers;
  // Likewise, but for a metre of the other axis, at its middle.
  Numbers cut;
};

// Of one wave. It is dark if its profiles are empty.
struct Picture {
  double power() const;

  std::array<Profile, 2> profiles;
  Windows windows;
  Counts counts{};
  std::vector<float> image;
};

// Its picture counts with this weight.
struct Weighted {
  const Picture* picture;
  double weight;
};

class Screen {
 public:
  // With several waves, each keeps its picture on bins of its own until all are known.
  Screen(const beamline::Beamline& beamline, bool has_one_wave)
      : beamline_(beamline), has_one_wave_(has_one_wave) {}

  // Given the profiles, sets the picture's windows and counts.
  void frame(Picture& picture) const;
  // The image and the figures. Gives the bins.
  std::pair<Windows, Counts> describe(const std::vector<Weighted>& pictures, Result& result) const;

 private:
  Window window_for(const std::vector<Weighted>& pictures, std::size_t axis) const;
  Counts counts() const;

  const beamline::Beamline& beamline_;
  bool has_one_wave_;
};

// How much two sums of pictures differ in their profiles, as a share of the second's power.
double change_between(const std::vector<Weighted>& before, const std::vector<Weighted>& after);

}  // namespace beamcl::waves
