// Air is where the phase is a plane that the rest of the sample lies on one side of.
#pragma once

#include <span>

#include "ptycho/model/state.hpp"

namespace beamcl::ptycho {

// A few pixels of the object, averaged.
struct Patch {
  RowColumn place;
  double phase;
  double amplitude;
  double weight = 1;
};

struct Plane {
  double at(const RowColumn& place) const {
    return offset + slope[0] * place[0] + slope[1] * place[1];
  }

  double offset = 0;
  RowColumn slope{};
};

// Through the phases, by weighted least squares. It has no slope where the patches span none.
Plane fit_plane(std::span<const Patch> patches);

// Those that are air. Empty if none can be told.
std::vector<Patch> find_air(const std::vector<Patch>& patches, bool is_electron);

}  // namespace beamcl::ptycho
