// The beamline's elements, taken apart so that x and z stay apart wherever they can.
#pragma once

#include "waves/optics/optic.hpp"

namespace beamcl::waves {

struct AlongAxis {
  std::size_t axis;
  RayMatrix way;
};
// A number is a share of the power that passes.
using Part = std::variant<double, AlongAxis, Optic>;

// `lit` bounds the light that arrives.
std::vector<Part> parts_of(const beamline::Element& element, const Wave& wave, const Box& lit,
                           bool frames_lenses);
// If light passes around a lens: the frame that would stop it.
std::vector<Part> missing_frame(const beamline::Element& element, const Wave& wave, const Box& lit);

}  // namespace beamcl::waves
