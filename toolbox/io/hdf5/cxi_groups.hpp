// Which of a CXI file's numbered groups belong to a dataset. Groups end with a slash.
#pragma once

#include "io/hdf5/hdf5_reader.hpp"

namespace beamcl {

// Such as "/entry_2/".
std::string top_group_of(const std::string& path);
// Those in `parent` that are called NAME, NAME_N or NAMEN, in the order of their numbers.
std::vector<std::string> numbered_groups(const Hdf5File& file, const std::string& parent,
                                         const std::string& name);
// The one that holds `data`, or links to it as its own "data". Failing that, the one with data of
// that shape, or with none, that has the number of the dataset's own group. Else "".
std::string group_of(const Dataset& data, const std::vector<std::string>& groups);

}  // namespace beamcl
