// What comes with a scan's frames: probe, mask, dark, efficiency and monitor.
#pragma once

#include "io/series/array_file.hpp"
#include "jobs/file_interface.hpp"
#include "ptycho/files/detector_window.hpp"
#include "ptycho/files/load_options.hpp"
#include "ptycho/files/scan_file.hpp"

namespace beamcl::ptycho {

// Both add the files to the job's sources.
ArrayFile read_side_file(const std::string& source, Job& job,
                         const std::vector<std::string>& usual_paths = {});
// Resampled to this pixel and shape, if its file tells its own pixel.
Array read_probe(const std::string& source, const std::optional<RowColumn>& pixel,
                 const Shape& shape, Job& job, const Log& log);
// Before binning, which would hide them. `shape` is that of the stack.
void mask_stuck_pixels(const std::vector<std::uint8_t>& is_stuck, const Shape& shape,
                       Arrays& inputs, const Log& log);

// The scan's own, and those that the options name.
void add_side_inputs(const ScanFile& scan, const LoadOptions& options, const std::string& file,
                     const Shape& shape, Job& job, const Log& log);
// What is in the detector's pixels follows the frames.
void cut_side_inputs(const DetectorWindow& window, std::size_t bin, Arrays& inputs);
// Those that go frame by frame. A growing scan's may be ahead of its frames.
void select_side_inputs(const std::vector<std::size_t>& kept, std::size_t count, bool is_growing,
                        Arrays& inputs);
// Its message names frames by the scan's own numbers.
void check_monitor(const Arrays& inputs, const std::vector<std::size_t>& kept,
                   const std::string& file);

}  // namespace beamcl::ptycho
