// A beamline's file may name others. Their numbers take the names' places, so that a result records
// all that made it.
#pragma once

#include <filesystem>

#include "base/text.hpp"
#include "beamline/table.hpp"

namespace beamcl::beamline {

// Replaces the names in the elements of the file at `path`, and gives the files that it has read.
std::vector<std::filesystem::path> read_named_files(Table& file, const std::filesystem::path& path,
                                                    const Log& log);

// Of a key that may have named a file. Throws DataError if it still does.
Numbers listed_lengths(Table& table, const std::string& key, Limits limits = {});

}  // namespace beamcl::beamline
