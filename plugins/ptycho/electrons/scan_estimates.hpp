// An electron scan's axes and defocus, estimated without a reconstruction.
#pragma once

#include "ptycho/electrons/virtual_images.hpp"

namespace beamcl::ptycho {

// Axes turned by 180 degrees, with the opposite defocus, explain the frames equally well.
struct ScanEstimate {
  ScanEstimate twin() const { return {axes.opposite(), -defocus, quality, -astigmatism}; }

  ScanAxes axes;
  // -C10 in metres. The centre of mass gives none.
  double defocus = 0;
  // From 0, for noise, to 1.
  double quality = 0;
  // C12 exp(2 i phi12), in metres.
  Complex astigmatism;
};

// The centre of mass is the phase's gradient, so under the right axes it has no curl.
ScanEstimate estimate_from_curl(const VirtualImages& images, const std::vector<Orientation>& tried);
// Out of focus, each detector pixel sees the sample displaced by C10 times its angle. Axes that are
// given stay, and then it also gives the astigmatism.
ScanEstimate estimate_from_parallax(const VirtualImages& images,
                                    const std::vector<Orientation>& tried,
                                    std::optional<double> degrees);

// Far out of focus the disc is a shadow of the sample, which moves by the step over C10. This works
// where the step is too coarse for the other two.
ScanEstimate estimate_from_shadows(const Problem& problem, const Counts& counts,
                                   const Summary& summary, const BrightDisc& disc,
                                   const VirtualImages& images,
                                   const std::vector<Orientation>& tried,
                                   std::optional<double> degrees);

// Those that the others support most go first, and otherwise they keep their order. The first takes
// the mean rotation of its supporters.
std::vector<ScanEstimate> by_consensus(const std::vector<ScanEstimate>& estimates);

// From -1 to 1: whether the centre of mass makes the phase high where the sample scatters, as it is
// under the right axes.
double phase_agreement(const VirtualImages& images, const ScanAxes& axes);

}  // namespace beamcl::ptycho
