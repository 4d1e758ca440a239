// ptycho's files.
#pragma once

#include "io/hdf5/hdf5_reader.hpp"
#include "jobs/whole_files.hpp"
#include "ptycho/model/state.hpp"

namespace beamcl::ptycho {

FileInterface file_interface();
void write_result(const Job& job, const Result& result, const Provenance& provenance, Draft& draft);
// In metres. An electron scan's may be known only from its result.
std::optional<Array> pixel_size_of(const Job& job, const Result& result);
// A preview's images, each with its title.
const std::vector<std::pair<std::string, std::string>>& preview_images();
std::string draw_result(const Job& job, const Result& result);
Panels panels_of(const Job& job, const Result& result);
// Of the largest coverage: dimmer pixels are left blank.
constexpr double least_shown_coverage = 0.02;
// Of its first mode.
Array probe_amplitude(const Array& probe);

// What an earlier output holds.
struct Resumed {
  Array state;
  // The plugin's, and those about the scan's files.
  Settings settings;
  Settings file_options;
  Numbers pixel_size;
  // As given, in metres.
  Array positions;
  // Empty in outputs that lack it.
  std::string digest;
  bool is_exact;
};
// Those of these fields that an output stores, and that a resumed run takes over.
Settings resumed_settings(const Hdf5File& file, const std::vector<Field>& fields);
// Of an output's object, in pixels.
RowColumn stored_origin(const Hdf5File& file);
// An output's checkpoint, or else all but the waves.
Array stored_state(const Hdf5File& file);
ResultFiles result_files();
// Scans of a series often share their positions. Every process must call it.
std::string first_frame_digest(const Arrays& inputs, const Communicator& processes);
Resumed read_result(const std::filesystem::path& path);
// Throws DataError if it is of another scan.
void add_resumed(const Resumed& resumed, const std::string& source, Job& job, const Log& log);
// What calibrated an electron scan and shaped its probe cannot change later.
void require_same_beam(const Settings& stored, const Settings& given, const std::string& source);

}  // namespace beamcl::ptycho
