#pragma once

#include "plugin/detector_options.hpp"

namespace beamcl::calibrate {

struct Options : DetectorOptions {
  std::string calibrant;
  std::optional<double> energy;
  bool refine_wavelength = false;
  bool no_tilt = false;

  Numbers distance;
  std::optional<double> poni1;
  std::optional<double> poni2;
  double rot1 = 0;
  double rot2 = 0;
  double rot3 = 0;

  bool has_series() const { return distance.size() > 1; }
};

const FieldList<Options>& option_fields();
// With the wavelength, and with a Dectris detector's name if only the frames' shape tells it.
Options options_for(const Settings& settings, const Arrays& inputs, const Shape& shape,
                    const Log& log);

}  // namespace beamcl::calibrate
