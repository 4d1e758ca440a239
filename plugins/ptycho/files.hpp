// The parts of ptycho's file front.
#pragma once

#include "definition.hpp"

namespace beamcl::ptycho {

Job load(const std::string& input, const Settings& settings, const Log& log);
RunReport stream(const Stream& request);

std::string encode_result(const Job& job, const Result& result, const Provenance& provenance,
                          const std::string& digest);
std::string draw_result(const Job& job, const Result& result);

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
// Scans of a series often share their positions. Every process must call it.
std::string first_frame_digest(const Job& job);
Resumed read_result(const std::filesystem::path& path);
// Throws DataError if it is of another scan.
void add_resumed(const Resumed& resumed, const std::string& source, Job& job, const Log& log);

}  // namespace beamcl::ptycho
