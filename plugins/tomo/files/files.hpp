// tomo's files.
#pragma once

#include "io/hdf5/hdf5_frames.hpp"
#include "io/hdf5/quantities.hpp"
#include "io/series/image_series.hpp"
#include "jobs/file_interface.hpp"
#include "tomo/scan.hpp"

namespace beamcl::tomo {

// How a detector mirrors its frames.
struct Flips {
  bool left_right = false;
  bool up_down = false;
};

// What one scan's files hold.
struct ScanFiles {
  Exposures exposures;
  // As stored: one for each projection, or for each frame. Empty if there are none.
  std::vector<double> angles;
  AngleUnit unit = AngleUnit::unstated;
  // Where flats and darks share the projections' stack: its length, and the projections' places.
  std::size_t frame_count = 0;
  std::vector<std::size_t> projection_frames;
  // Where numbered files are missing: each projection's place in the whole series.
  std::vector<std::size_t> places;
  Flips flips;
  // energy, distance and pixel_size, where the files give them with units.
  Settings geometry;
  // The same as the sample sees them, with any magnification already taken off.
  Settings effective_geometry;
  std::vector<std::filesystem::path> sources;
  // Of diffraction curves: the sinogram of all their bins, and each row's radial and level.
  SharedFrames all_bins;
  Arrays row_labels;
  // Of a series of ptychographic scans, whose projections are the line integrals of delta: those of
  // beta.
  SharedFrames absorptions;

  // Throws DataError if the frames differ in type. Null if there are no inputs.
  SharedFrames open(const std::vector<std::string>& inputs, const Log& log);
  // FILE or FILE::/path, or a text file.
  std::vector<double> read_numbers(const std::string& source, const Log& log);
  // Also obeys a dataset's units, or a header's.
  void read_angles(const std::string& source, const Log& log);
};

// What the user named in place of the scan's own; each may be empty.
struct Overrides {
  std::string flats;
  std::string darks;
  std::string angles;
  std::string image_key;
};

struct CurveOptions {
  Numbers radial_ranges;
  Numbers scan_shape;
  bool turns_first = false;
  bool zigzag = false;
};

// Whether it is a result of azint.
bool holds_curves(const Hdf5File& file);
ScanFiles read_curves(const Hdf5File& file, const CurveOptions& options, const Log& log);
// Whether it is a result of ptycho.
bool holds_phases(const Hdf5File& file);
ScanFiles read_phase_series(const Hdf5File& file, std::size_t bin, const Log& log);
// Data Exchange, NXtomo, or any stack that `source` names. These leave out what is overridden.
ScanFiles read_hdf5_scan(const std::string& source, const Overrides& overrides, const Log& log);
// Of an NXtomo entry and its detector. Names the rotations that are no flips.
Flips read_flips(const Hdf5File& file, const std::string& entry, const std::string& detector,
                 const Log& log);
// Folders and files of images. `other_uses` are not projections.
ScanFiles read_image_scan(const std::vector<std::string>& inputs, const Overrides& overrides,
                          const std::vector<std::filesystem::path>& other_uses, const Log& log);
// Whether it exists, beside images whose names differ from its own only in numbers.
bool is_one_of_a_series(const std::filesystem::path& file);

FileInterface file_interface();
std::unique_ptr<ResultWriter> make_slice_writer(const FileRun& run);
ResultFiles result_files();

}  // namespace beamcl::tomo
