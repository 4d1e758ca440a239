// The units that CXI and NeXus files state.
#pragma once

#include "io/hdf5/hdf5_reader.hpp"

namespace beamcl {

// Empty if it is no unit of length. No name means metres.
std::optional<double> metres_in(const std::string& name);
// Metres in one unit of a dataset, by its `units` attribute; 1 without one.
double metres_per_unit(const Dataset& dataset);

// By the `units` attribute. Empty if there is none, or it is no unit of energy.
std::optional<double> kev_per_unit(const Dataset& dataset);

enum class AngleUnit { unstated, degrees, radians };
// By the `units` attribute. Throws DataError if that is no unit of angle.
AngleUnit unit_of_angles(const Dataset& angles);

}  // namespace beamcl
