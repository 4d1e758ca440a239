#pragma once

#include "definition.hpp"
#include "problem.hpp"

namespace beamcl::ptycho {

std::unique_ptr<Algorithm> make_gold(Problem problem);
std::unique_ptr<Algorithm> make_solver(Problem problem, const Devices& devices);

}  // namespace beamcl::ptycho
