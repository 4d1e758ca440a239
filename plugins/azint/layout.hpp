// Pixels and bins in the plane of the radial unit (x) and the azimuth in radians (y).
// With log_bins x is the logarithm, and for a component of q, y is the other one.
#pragma once

#include "azint/options.hpp"
#include "ops/rebin/pixel_layout.hpp"

namespace beamcl::azint {

// The inputs that stand in for a geometry.
const std::vector<std::string>& angle_inputs();

PixelLayout layout_of(const Geometry& geometry, const Options& options);
PixelLayout layout_of_angles(const Arrays& inputs, const Options& options, const Shape& shape);

BinGrid grid_of(const PixelLayout& layout, const Array& mask, const Options& options);

}  // namespace beamcl::azint
