// Starting from another program's result.
#pragma once

#include "jobs/file_interface.hpp"
#include "ptycho/files/peer_files.hpp"

namespace beamcl::ptycho {

// The result's positions replace the scan's, and its geometry fills what the scan lacks.
void take_positions(const PeerResult& result, const std::string& source, ScanFile& scan);

// Its probe, slices and model. The job has its positions, in pixels of this width.
void add_start(const PeerResult& result, const std::string& source, double pixel, Job& job,
               const Log& log);

}  // namespace beamcl::ptycho
