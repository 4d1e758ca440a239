#pragma once

#include <cstdint>
#include <vector>

namespace beamcl::ptycho {

// Adds whole turns to the lit pixels' phases, so that neighbours differ least. The smoothest parts
// go first (Herraez and others, 2002), so that an edge or a vortex spoils only its surroundings.
void unwrap(std::vector<float>& phase, const std::vector<std::uint8_t>& is_lit,
            std::size_t columns);

}  // namespace beamcl::ptycho
