#pragma once

#include "beamline/elements/cartridge.hpp"

namespace beamcl::fresnel1d {

// Makes the sheet a stop, an ideal lens, a filter, an object, a zone plate or a mirror.
void read_thin_optic(beamline::Table& table, const std::string& type, const beamline::Light& light,
                     beamline::Sheet& sheet);

}  // namespace beamcl::fresnel1d
