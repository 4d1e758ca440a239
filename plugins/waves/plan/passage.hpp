// What an optic makes of a beam's phase space.
#pragma once

#include "waves/optics/optic.hpp"
#include "waves/plan/phase_space.hpp"

namespace beamcl::waves {

struct BeamSpace {
  PhaseSpace core, halo;
};

struct Passed {
  // Where the light that passes arrives.
  Box used;
  std::array<BeamSpace, 2> after;
};

// Empty if nothing passes. The halo takes so many lobes of each edge's diffraction.
std::optional<Passed> pass(const Optic& optic, const std::array<BeamSpace, 2>& beam, double lobes,
                           double wavelength);

}  // namespace beamcl::waves
