// The workers of this process, each with its share of the frames.
#pragma once

#include "worker.hpp"

namespace beamcl::ptycho {

using Crew = std::vector<std::unique_ptr<Worker>>;

// Every process must call these. The problem must outlive the workers.
Crew make_crew(const Problem& problem, const Devices& devices);
// The figures about the whole job's devices.
Settings describe(const Crew& crew);

}  // namespace beamcl::ptycho
