// Results in memory to a plugin's output file, and back.
#pragma once

#include "io/hdf5/hdf5_reader.hpp"
#include "jobs/stored/origin.hpp"

namespace beamcl {

struct StoredResult {
  std::string plugin;
  Result result;
  Origin origin;
};

// Of the request it takes the output, may_replace and the log.
void save_result(StoredResult stored, FileRunRequest request);
// Throws DataError if the file is no plugin's output.
StoredResult load_result(const std::filesystem::path& path);

// Those of these fields that an output stores.
Settings stored_settings(const Hdf5File& file, const std::vector<Field>& fields);
// By name, the datasets at these paths below /entry, as far as the file has them.
Arrays stored_arrays(const Hdf5File& file, const std::map<std::string, std::string>& paths);
// For ResultFiles::read, where those paths say it all.
decltype(ResultFiles::read) reads_paths(std::map<std::string, std::string> paths);
// A table as HalfBitResolution has it, from what NexusWriter::add_correlation wrote.
Array stored_correlation(const Hdf5File& file, const std::string& group);

}  // namespace beamcl
