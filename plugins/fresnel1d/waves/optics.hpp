// What elements and free space do to a field on the grid.
#pragma once

#include <span>

#include "fresnel1d/beamline/layout.hpp"
#include "ops/fft/host_fft.hpp"

namespace beamcl::fresnel1d {

// Over the middle half of the grid, whose ends absorb.
struct Mask {
  std::vector<Complex> amplitude;
  // Not the amplitude's square where an edge cuts a cell.
  Numbers transmittance;
};
Mask mask_of(std::span<const Sheet> sheets, const BeamGrid& grid, double kev);

// The spectrum of Fresnel-Kirchhoff's kernel, in FFT order and without the phase of the distance.
// It stops the angles that would cross the whole grid, or that it cannot hold.
std::vector<Complex> drift_response(const BeamGrid& grid, double kev, double distance);

}  // namespace beamcl::fresnel1d
