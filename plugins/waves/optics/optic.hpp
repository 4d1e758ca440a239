// What acts on a wave within one plane. An element is made of a few.
#pragma once

#include <functional>
#include <memory>

#include "beamline/beamline.hpp"
#include "physics/constants.hpp"
#include "waves/grid/steps.hpp"

namespace beamcl::waves {

// One energy and polarisation.
struct Wave {
  double wavelength() const { return metre_kev / kev; }

  double kev;
  // That over the source's mean energy, less 1.
  double detuning;
  // The axis of its field.
  std::size_t polarisation;
};

using Box = std::array<Interval, 2>;
constexpr Interval everywhere{-HUGE_VAL, HUGE_VAL};

struct Optic {
  // What becomes of the ray that follows the arriving wavefront.
  struct Passage {
    double transmittance;
    Pair place, direction;
    Pair magnification{1, 1};
  };

  bool acts_along(std::size_t one) const { return axis == one || axis == both_axes; }

  std::size_t axis;
  std::function<Passage(const Windows& arriving, const Pair& place)> follow;
  std::function<Mask(const Windows& from, const Windows& to, const Counts& counts)> mask;
  // Nothing passes outside it.
  Box opening{everywhere, everywhere};
  // Sharp edges diffract: those that bound what it passes, and those within that.
  bool has_sharp_border = false;
  bool has_inner_edge = false;
  // Whether light leaves it at other places than it came.
  bool moves_light = false;
  // Its finest structure, and the angle by which it may scatter beyond what `follow` says.
  Pair detail{HUGE_VAL, HUGE_VAL};
  Pair scatter{};
};

struct Transmission {
  Complex amplitude;
  double path = 0;
};

// Where it acts along one axis, the place's other coordinate is 0.
Optic thin_optic(std::size_t axis, double wavelength,
                 const std::function<Transmission(const Pair& place, const Pair& cell)>& at);
// A mirror, a grating, or the face of a crystal without its rocking curve.
Optic surface_optic(const beamline::Element& element, const Wave& wave);

// A mask along that axis, or over the image. `make` sets the entry at an index, for a place and its
// column and row.
void for_each_point(
    std::size_t axis, const Windows& windows, const Counts& counts,
    const std::function<void(std::size_t index, const Pair& place, const Counts& point)>& make);
inline std::size_t points_along(std::size_t axis, const Counts& counts) {
  return axis == both_axes ? counts[0] * counts[1] : counts[axis];
}

}  // namespace beamcl::waves
