#pragma once

#include "azint/units.hpp"
#include "beamcl/field_list.hpp"

namespace beamcl::azint {

enum class Split { full, bbox, none };
enum class ErrorModel { poisson, azimuthal, hybrid, none };
// Into `units`.
enum class UnitIndex {};

struct Options {
  std::int64_t bins = 1000;
  std::int64_t azimuthal_bins = 0;
  UnitIndex unit_index{};
  Split split = Split::full;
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
  std::optional<double> dummy;
  double delta_dummy = 0;
  bool keep_negative = false;
  std::optional<double> saturation;
  double empty = 0;

  std::string detector;
  Numbers detector_shape;
  std::optional<double> pixel1;
  std::optional<double> pixel2;
  int orientation = 3;
  std::optional<double> distance;
  double poni1 = 0;
  double poni2 = 0;
  double rot1 = 0;
  double rot2 = 0;
  double rot3 = 0;
  Numbers fit2d;
  std::optional<double> wavelength;

  const Unit& unit() const { return units.at(static_cast<std::size_t>(unit_index)); }
  bool is_cake() const { return azimuthal_bins > 0; }
};

const FieldList<Options>& option_fields();
// The settings that place the pixels.
const std::vector<std::string>& geometry_settings();

}  // namespace beamcl::azint
