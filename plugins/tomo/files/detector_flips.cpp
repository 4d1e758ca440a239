// The mirroring of an NXtomo detector, as ESRF's nxtomo package states it.
#include <cmath>

#include "physics/constants.hpp"
#include "tomo/files/files.hpp"

namespace beamcl::tomo {
namespace {

// 0 to 2 for a half turn about x, y or z. Nothing for no turn; throws DataError for any other.
std::optional<std::size_t> half_turn_axis(const Dataset& rotation) {
  const double scale = unit_of_angles(rotation) == AngleUnit::radians ? degrees_per_radian : 1;
  const double degrees = std::abs(std::remainder(rotation.read_number() * scale, 360));
  if (degrees < 1e-3) return std::nullopt;
  const std::vector<double> axis = rotation.number_attribute("vector");
  if (degrees > 180 - 1e-3 && axis.size() == 3 && std::ranges::count(axis, 0.0) == 2)
    return std::ranges::find_if(axis, [](double part) { return part != 0; }) - axis.begin();
  fail<DataError>("it turns by {:g} degrees, which is no flip", degrees);
}

}  // namespace

Flips read_flips(const Hdf5File& file, const std::string& entry, const std::string& detector,
                 const Log& log) {
  const std::string group = detector + "/transformations/";
  if (!file.has(group)) {
    const auto is_set = [&](const char* name) {
      const auto flag = file.find({detector + name});
      return flag && flag->read_number() != 0;
    };
    return {is_set("/x_flipped"), is_set("/y_flipped")};
  }
  // z is along the beam. Before version 3, the package had x along it and z up, and wrote no rx.
  const bool z_is_up = file.text_attribute(entry, "NeXus_Coordinate_System") != "McStas" &&
                       file.has(group + "rz") && !file.has(group + "rx");
  Flips flips;
  for (const std::string& name : file.children(group)) {
    try {
      const auto step = file.find({group + name});
      if (!step || step->text_attribute("transformation_type") != "rotation") continue;
      const auto axis = half_turn_axis(*step);
      if (!axis) continue;
      flips.left_right ^= *axis != (z_is_up ? 1 : 0);
      flips.up_down ^= *axis != (z_is_up ? 2 : 1);
    } catch (const Error& error) {
      log.warn("the detector's transformation {} is not used: {}", name, error.what());
    }
  }
  return flips;
}

}  // namespace beamcl::tomo
