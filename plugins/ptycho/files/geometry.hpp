// From what the files and the user say of the experiment to the object's pixel and the positions.
#pragma once

#include "jobs/file_interface.hpp"
#include "ptycho/files/load_options.hpp"
#include "ptycho/files/scan_file.hpp"

namespace beamcl::ptycho {

// Gives the object pixel for frames of this shape, once cut. An electron scan may have none until
// its bright disc is measured. `asked` are the user's settings of the plugin.
std::optional<RowColumn> add_geometry(ScanFile scan, const LoadOptions& options,
                                      const Settings& asked, const Shape& shape,
                                      const std::string& file, Settings& settings);

// For an electron scan that has no positions: those of its raster, which count steps.
void place_on_raster(const Settings& asked, bool is_growing, const std::string& file,
                     ScanFile& scan, const Log& log);

// Of the frames that are kept: the input, and the job's metadata.
void add_positions(const ScanFile& scan, const std::vector<std::size_t>& kept,
                   const std::optional<RowColumn>& pixel, const std::string& file, Job& job);

}  // namespace beamcl::ptycho
