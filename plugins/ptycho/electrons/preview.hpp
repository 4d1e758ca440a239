// What the centre of mass and the parallax of an electron scan show, without a reconstruction.
#pragma once

#include "ptycho/electrons/virtual_images.hpp"

namespace beamcl::ptycho {

// Axes turned by 180 degrees, with the opposite defocus, explain the frames equally well.
struct ScanEstimate {
  ScanEstimate twin() const { return {axes.opposite(), -defocus, quality}; }

  ScanAxes axes;
  // -C10 in metres. The centre of mass gives none.
  double defocus = 0;
  // From 0, for noise, to 1.
  double quality = 0;
};

// The centre of mass is the phase's gradient, so under the right axes it has no curl.
ScanEstimate estimate_from_curl(const VirtualImages& images, const std::vector<Orientation>& tried);
// Out of focus, each detector pixel sees the sample displaced by C10 times its angle. Axes that are
// given stay.
ScanEstimate estimate_from_parallax(const VirtualImages& images,
                                    const std::vector<Orientation>& tried,
                                    std::optional<double> degrees);

// The integrated centre of mass: the phase in radians, blurred by the probe.
Numbers phase_from_centre_of_mass(const VirtualImages& images, const ScanAxes& axes,
                                  double wavelength);
// The bins' images, moved onto each other, with the contrast of the phase's sign.
Numbers parallax_image(const VirtualImages& images, const ScanEstimate& scan, double wavelength);

// From -1 to 1: whether that phase is high where the sample scatters, as it is under the right
// axes.
double phase_agreement(const VirtualImages& images, const ScanAxes& axes);
// The third moment over the second's power 1.5. Atoms make it positive.
double skewness(const Numbers& values);

}  // namespace beamcl::ptycho
