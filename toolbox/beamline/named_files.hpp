// A beamline's file may name others. Their numbers take the names' places, so that a result records
// all that made it.
#pragma once

#include <filesystem>

#include "base/text.hpp"
#include "beamline/table.hpp"

namespace beamcl::beamline {

struct BeamlineFile {
  // With numbers in place of the names.
  Table table;
  std::string text;
  // All that were read.
  std::vector<std::filesystem::path> files;
};
BeamlineFile read_beamline_file(const std::filesystem::path& path, const Log& log);
// As if the file held this text.
BeamlineFile read_beamline_text(const std::string& text, const std::filesystem::path& path,
                                const Log& log);

// Of a key that may have named a file. Throws DataError if it still does.
Numbers listed_lengths(Table& table, const std::string& key, Limits limits = {});

}  // namespace beamcl::beamline
