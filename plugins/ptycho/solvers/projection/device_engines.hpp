// The engines of this process, each with its share of the frames.
#pragma once

#include "ptycho/solvers/projection/device_engine.hpp"

namespace beamcl::ptycho {

using DeviceEngines = std::vector<std::unique_ptr<DeviceEngine>>;

// Every process must call these. The problem must outlive the engines.
DeviceEngines make_device_engines(const Problem& problem, const Devices& devices);
// After Problem::place_scan.
void move_scan(const Problem& problem, const DeviceEngines& engines);
// The figures about the whole job's devices.
Settings describe(const Problem& problem, const DeviceEngines& engines);

}  // namespace beamcl::ptycho
