// The frames of the files and folders that a user names.
#pragma once

#include <filesystem>

#include "base/frames/frame_source.hpp"
#include "base/text.hpp"
#include "io/hdf5/hdf5_reader.hpp"

namespace beamcl {

struct ImageSeries {
  // In order, all of one shape. A new run starts where the pixel type changes.
  std::vector<std::shared_ptr<FrameSource>> runs;
  // Every file behind them.
  std::vector<std::filesystem::path> files;
  // As in ImageStack, if the series is just one.
  Shape scan_shape;
  std::string dataset;
  // Whether a writer holds one of the files in HDF5's single-writer mode.
  bool is_being_written = false;

  std::size_t count() const;
};

// Reads headers only. An input is FILE, FILE::/path or a folder. A file that cannot be read, or has
// another shape than most, keeps its place as frames whose read() throws. Throws if an input does
// not exist, or if no frame can be read.
// Folders leave out the files in `other_uses`, such as a mask.
ImageSeries open_images(const std::vector<std::string>& inputs, const Log& log,
                        const std::vector<std::filesystem::path>& other_uses = {},
                        IfCut if_cut = IfCut::open);

}  // namespace beamcl
