#pragma once

#include "azint/units.hpp"
#include "plugin/detector_options.hpp"

namespace beamcl::azint {

enum class Split { full, bbox, none };
enum class ErrorModel { poisson, azimuthal, hybrid, none };
// Into `units`.
enum class UnitIndex {};

struct Options : GeometryOptions {
  std::int64_t bins = 1000;
  std::int64_t azimuthal_bins = 0;
  UnitIndex unit_index{};
  Split split = Split::full;
  bool log_bins = false;
  Numbers radial_range;
  Numbers azimuth_range;
  bool azimuth_from_zero = false;

  bool no_solid_angle = false;
  std::optional<double> polarization;
  double polarization_offset = 0;
  double normalization_factor = 1;
  ErrorModel error_model = ErrorModel::poisson;
  std::optional<double> sigma_clip;
  int clip_iterations = 5;
  bool median = false;
  Numbers quantiles;
  double empty = 0;

  double incident_angle = 0;
  double tilt_angle = 0;
  int sample_orientation = 1;

  Numbers scan_shape;
  bool pixel_maps = false;

  const Unit& unit() const { return units.at(static_cast<std::size_t>(unit_index)); }
  bool is_cake() const { return azimuthal_bins > 0; }
};

const FieldList<Options>& option_fields();
// The settings that place the pixels.
const std::vector<std::string>& geometry_settings();

}  // namespace beamcl::azint
