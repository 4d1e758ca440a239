// What an NXdetector group says of its own pixels, as NXmx defines it.
#pragma once

#include "base/text.hpp"
#include "io/hdf5/hdf5_reader.hpp"

namespace beamcl {

// The detector of the frames at `path`, a dataset or a group, or of the file's usual frames. Groups
// end with a slash. Empty if none says anything, and with a warning if several might be meant.
std::string find_detector(const Hdf5File& file, const std::string& path, const Log& log);

// uint8: 1 where pixel_mask or any pixel_mask_N marks a fault. Their upper 16 bits are only tags.
std::optional<Array> read_detector_mask(const Hdf5File& file, const std::string& group,
                                        const Log& log);
std::optional<double> read_saturation(const Hdf5File& file, const std::string& group);

// Makes inputs["mask"] nonzero wherever it or `more` is. One of another shape is left as it is, to
// be refused by its plugin.
void add_to_mask(const Array& more, Arrays& inputs);

}  // namespace beamcl
