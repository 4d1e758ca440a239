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

// How much of each edge's diffraction the halo takes: so many lobes, and at least these angles.
struct Diffraction {
  double lobes;
  Pair angles;
  double wavelength;
};

// Empty if nothing passes.
std::optional<Passed> pass(const Optic& optic, const std::array<BeamSpace, 2>& beam,
                           const Diffraction& wanted);

}  // namespace beamcl::waves
