// The whole model on a device: slices, eigenprobes, fly scans and a detector's blur. Every pass
// shifts the probe.
#pragma once

#include "ptycho/model/batch/batch_model.hpp"

namespace beamcl::ptycho {

std::unique_ptr<BatchModel> make_multislice_model(Device& device, const Problem& problem);

}  // namespace beamcl::ptycho
