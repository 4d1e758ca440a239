// An electron scan is calibrated, and then reconstructed as any other.
#pragma once

#include "plugin/definition.hpp"

namespace beamcl::ptycho {

using MakeReconstruction =
    std::function<std::unique_ptr<Computation>(const Settings&, const Arrays&)>;

// The frames have three axes. With a scan step, the positions count steps.
std::unique_ptr<Computation> make_electron_scan(const Runtime& runtime, const Settings& settings,
                                                const Arrays& inputs, const Log& log,
                                                MakeReconstruction make);

}  // namespace beamcl::ptycho
