// Figures and curves from a simulation's observations.
#pragma once

#include "fresnel1d/simulation.hpp"
#include "plugin/definition.hpp"

namespace beamcl::fresnel1d {

std::unique_ptr<Algorithm> make_report(const Devices& devices, Beamline beamline, const Log& log);

}  // namespace beamcl::fresnel1d
