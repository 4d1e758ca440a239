// What a scan's file holds, whatever its format. Lengths are in metres, pairs are (row, column).
#pragma once

#include <array>
#include <set>

#include "base/frames/frame_source.hpp"
#include "base/text.hpp"
#include "io/hdf5/hdf5_reader.hpp"
#include "ptycho/model/state.hpp"

namespace beamcl::ptycho {

using Vector = std::array<double, 3>;

struct ScanFile {
  // Where the window lies when the sample has moved so far.
  RowColumn window_at(const Vector& translation) const;

  // The directions from one row, and from one column, to the next.
  std::vector<Vector> axes{{0, -1, 0}, {-1, 0, 0}};
  std::optional<Hdf5File> file;
  // Stacks of frames that follow each other.
  std::vector<Dataset> frames;
  // In their place, for detectors' own files.
  std::shared_ptr<FrameSource> images;
  // Empty, or beside each stack its weights: positive is good.
  std::vector<Dataset> weights;
  // Where each window lies on the sample.
  std::vector<RowColumn> positions;
  std::optional<double> wavelength;
  std::optional<double> distance;
  std::optional<RowColumn> detector_pixel;
  // Of the beam, in the detector's pixels.
  std::optional<RowColumn> centre;
  // Values from this one on are no measurements.
  std::optional<double> saturation;
  // By the names of the plugin's inputs: mask, dark, efficiency, monitor, probe.
  Arrays extras;

  // Otherwise they count `position_unit`, or if that is empty object pixels.
  bool positions_are_metres = true;
  std::optional<RowColumn> position_unit;
  // Frames that have no position, and are left out.
  std::vector<std::size_t> unplaced;
  // The number by which the file knows each frame, if it has any.
  std::vector<std::int64_t> indexes;
  // Its width for the uncut frames, in place of the distance and the detector's pixel.
  std::optional<double> object_pixel;
  // In its place, the angle that a detector pixel spans, in radians.
  std::optional<double> pixel_angle;
  // Of an electron scan; empty if the file does not tell.
  Shape raster;
  // Of an analogue detector, for one electron.
  std::optional<double> signal_per_kilovolt;
  // Of the plugin.
  Settings settings;
  // All that were read, beside `file`.
  std::vector<std::filesystem::path> files;
};

// The names of the options that the user gave. What they replace is not read, so it may be broken.
using Replaced = std::set<std::string>;

// `frames_path` may be empty.
ScanFile read_cxi(const Hdf5File& file, const std::string& frames_path, const Replaced& replaced,
                  const Log& log);
// Beside a detector's own frames, as in an Eiger's master file: what it says of the geometry.
void read_nexus_geometry(const Hdf5File& file, const std::string& frames_path,
                         const Replaced& replaced, ScanFile& scan, const Log& log);
bool is_cxi(const Hdf5File& file);
// Any images. Their geometry, if they state one, is where NeXus has it.
ScanFile read_detector_files(const std::vector<std::string>& inputs, const Log& log);
// `file` is the first input, if that is HDF5.
bool is_of_electrons(const std::filesystem::path& path, const std::optional<Hdf5File>& file);
ScanFile read_electron_frames(const std::vector<std::string>& inputs,
                              const std::optional<Hdf5File>& file, const Replaced& replaced,
                              const Log& log);
ScanFile read_ptyd(const Hdf5File& file, const Replaced& replaced);

// The sample's x and y in metres: from text, .npy or FILE::/path. `unit` is empty unless given.
std::vector<RowColumn> read_position_list(const std::string& source, const std::string& unit,
                                          bool is_growing, const Log& log);

}  // namespace beamcl::ptycho
