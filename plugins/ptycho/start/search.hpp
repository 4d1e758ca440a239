// Choices for the start that short reconstructions make. Every process must make these calls.
#pragma once

#include "ptycho/solvers/solver.hpp"

namespace beamcl::ptycho {

// For a far field with no probe.
RowColumn find_defocus(const Problem& problem, const Counts& counts, const Summary& summary,
                       const Devices& devices);

// Whether the problem's probe fits clearly better from the other side of its focus.
bool is_defocused_the_wrong_way(const Problem& problem, const Counts& counts,
                                const Summary& summary, const Devices& devices);

// The problem's own orientation must be as given. `go_on` gets the number of each orientation that
// is tried; if it gives false, the search ends with no result.
std::optional<Orientation> find_orientation(const Problem& problem, const Counts& counts,
                                            const Summary& summary, const Devices& devices,
                                            const Log& log,
                                            const std::function<bool(std::size_t)>& go_on);

// Empty unless one fits clearly better than the positions as given.
std::optional<Orientation> find_better_orientation(const Problem& problem, const Counts& counts,
                                                   const Summary& summary, const Devices& devices);

}  // namespace beamcl::ptycho
