#pragma once

#include "hdf5_reader.hpp"

namespace beamcl {

// Empty if it is no unit of length. No name means metres.
std::optional<double> metres_in(const std::string& name);
// Metres in one unit of a dataset, by its `units` attribute; 1 without one.
double metres_per_unit(const Dataset& dataset);

}  // namespace beamcl
