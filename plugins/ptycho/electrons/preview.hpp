// What the centre of mass and the parallax of an electron scan show, without a reconstruction.
#pragma once

#include "ptycho/electrons/scan_estimates.hpp"

namespace beamcl::ptycho {

// The integrated centre of mass: the phase in radians, blurred by the probe.
Numbers phase_from_centre_of_mass(const VirtualImages& images, const ScanAxes& axes,
                                  double wavelength);
// The bins' images, moved onto each other, with the contrast of the phase's sign.
Numbers parallax_image(const VirtualImages& images, const ScanEstimate& scan, double wavelength);

// The third moment over the second's power 1.5. Atoms make it positive.
double skewness(const Numbers& values);

}  // namespace beamcl::ptycho
