// What a result says of the beam and the scan.
#pragma once

#include "ptycho/model/state.hpp"

namespace beamcl::ptycho {

// The centre of mass of the probe's intensity, in its window. It may lie across the window's edge.
RowColumn beam_centre(const Array& probe);

// 1 - step / the beam's diameter, and at least 0.
double overlap_of(const Array& probe, const std::vector<RowColumn>& positions);

// refined = C given + offset, where C = scale diag(1 + a/2, 1 - a/2) [cos r, sin r; -sin r, cos r]
// [1, 0; tan h, 1]. Angles are in degrees. A scan along one line gives the identity across it.
struct AffineMap {
  double scale;
  double asymmetry;
  double rotation;
  double shear;
};
AffineMap fit_affine_map(const std::vector<RowColumn>& given,
                         const std::vector<RowColumn>& refined);

}  // namespace beamcl::ptycho
