// What the user says about the scan's files.
#pragma once

#include "base/fields.hpp"

namespace beamcl::ptycho {

struct LoadOptions {
  std::string probe;
  std::string mask;
  std::string dark;
  std::string exclude;
  std::optional<double> energy;
  std::optional<double> distance;
  std::optional<double> detector_pixel;
  std::optional<double> detector_angle;
  std::string vacuum;
  std::string start;
  std::string positions;
  std::string position_unit;
  Numbers crop;
  Numbers center;
  std::size_t bin = 1;
  bool near_field = false;
  std::optional<double> focus_distance;
  std::string probe_support;
  bool series = false;
  std::string angles;
  std::string resume;
  double checkpoint_every = 30;
  bool follow = false;
  double follow_timeout = 15;
  std::string channel;
};

const FieldList<LoadOptions>& load_option_fields();
// Throws UsageError if they contradict each other.
LoadOptions checked_load_options(const Settings& settings);

}  // namespace beamcl::ptycho
