#pragma once

#include "hdf5_reader.hpp"

namespace beamcl {

// Metres in one unit of a dataset, by its `units` attribute; 1 without one.
double metres_per_unit(const Dataset& dataset);

}  // namespace beamcl
