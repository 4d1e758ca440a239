#pragma once

#include "beamcl/array.hpp"
#include "beamcl/settings.hpp"

namespace beamcl::ptycho {

struct SimulationOptions {
  std::size_t frames = 256;
  std::size_t size = 128;
  std::size_t columns = 0;
  std::size_t seed = 0;
  double photons = 5e6;
};

struct Simulation {
  // uint16 if the counts allow, else uint32; float32 without noise.
  Array frames;
  Array positions;  // whole object pixels
  Array object;
  Array probe;
  // The design of the illumination, without its aberrations.
  Array nominal_probe;
};

// A jittered raster over an absorbing star on a textured background.
Simulation simulate(const SimulationOptions& options);

const std::vector<Field>& simulation_fields();
// A CXI file, with the ground truth in /entry_1/truth.
std::string encode_simulation(const Settings& settings);

}  // namespace beamcl::ptycho
