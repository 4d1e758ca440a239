#include "jobs/beamline_files.hpp"

#include "base/elements.hpp"

namespace beamcl {

Panels screen_panels(const Job& /*job*/, const Result& result) {
  const Arrays& arrays = result.arrays;
  const Array& intensity = arrays.at("intensity");
  const Panel::Axis x = Panel::Axis::of_places("x", arrays.at("x"));
  if (!arrays.contains("z")) return {{"Gain at the screen", intensity, x}};
  const Panel::Axis z = Panel::Axis::of_places("z", arrays.at("z"));
  const Numbers image = to_vector<double>(intensity);
  Numbers along_x(intensity.shape()[1]), along_z(intensity.shape()[0]);
  for (std::size_t i = 0; i < image.size(); ++i) {
    along_x[i % along_x.size()] += image[i];
    along_z[i / along_x.size()] += image[i];
  }
  const double shape = (x.last - x.first) / (z.last - z.first);
  return {{.title = "Screen",
           .values = intensity,
           .x = x,
           .y = z,
           .is_to_scale = x.unit == z.unit && shape > 0.2 && shape < 5},
          {"Summed over z", to_array(along_x, {along_x.size()}), x},
          {"Summed over x", to_array(along_z, {along_z.size()}), z}};
}

FileInterface of_beamline(FileInterface own) {
  own.input_name = "BEAMLINE";
  own.input_help = "A TOML file";
  own.settings_from_input = {"beamline"};
  own.panels = screen_panels;
  own.is_beamline = true;
  return own;
}

}  // namespace beamcl
