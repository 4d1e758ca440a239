#pragma once

#include "plugin/definition.hpp"

namespace beamcl::ptycho {

// One run of a solver or, where the settings ask for an orientation or a resolution, several.
std::unique_ptr<Computation> make_reconstruction(const Runtime& runtime, const Settings& settings,
                                                 const Arrays& inputs, const Log& log,
                                                 bool wants_verdict = true);

// The inputs of a scan that has only these frames.
Arrays some_frames(Arrays inputs, const std::vector<std::size_t>& frames);

}  // namespace beamcl::ptycho
