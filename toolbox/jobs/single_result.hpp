#pragma once

#include "jobs/whole_files.hpp"

namespace beamcl {

// The encoder for a result of one array: .npy if the output is so named, else NeXus.
Encode single_result(const std::string& plugin, std::int64_t format_version,
                     const std::string& array);

// A dataset beside the result's own, in HDF5.
struct Companion {
  std::string name;
  Array values;
  std::string units;
  bool is_last_axis = false;
};
std::string encode_single_result(const std::string& plugin, std::int64_t format_version,
                                 const std::string& array, const Result& result,
                                 const Provenance& provenance,
                                 const std::vector<Companion>& companions);

}  // namespace beamcl
