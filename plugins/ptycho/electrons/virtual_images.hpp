// Images over an electron scan's raster, each from some of the detector's pixels.
#pragma once

#include "ptycho/data/counts.hpp"
#include "ptycho/electrons/bright_disc.hpp"

namespace beamcl::ptycho {

// A rotation, perhaps after the raster's axes are swapped, from those axes to the detector's.
struct ScanAxes {
  RowColumn to_detector(RowColumn along_raster) const;
  RowColumn to_raster(RowColumn along_detector) const;
  ScanAxes opposite() const { return {std::remainder(degrees + 180, 360), orientation}; }

  double degrees = 0;
  Orientation orientation = Orientation::as_given;
};

// A place without a frame holds each image's mean.
struct VirtualImages {
  // The problem's positions count steps of the raster. Every process must call it.
  VirtualImages(const Problem& problem, const Counts& counts, const Summary& summary,
                const BrightDisc& disc);

  static constexpr std::size_t bins_across = 8;

  Shape shape;
  // In metres.
  RowColumn step{};
  // The angle of one detector pixel, in radians.
  double pixel_angle = 0;
  Numbers bright_field;
  Numbers dark_field;
  // Along the detector's rows and columns, in its pixels, less the mean.
  std::array<Numbers, 2> centre_of_mass;
  // Squares within the disc, row by row: their counts over their mean, less 1. Those at the rim are
  // empty.
  std::vector<Numbers> bins;
  // Of each one's pixels.
  std::vector<RowColumn> bin_centres;
};

}  // namespace beamcl::ptycho
