#include "fresnel1d/files.hpp"

#include "base/elements.hpp"
#include "beamline/named_files.hpp"
#include "fresnel1d/beamline/beamline.hpp"
#include "jobs/beamline_files.hpp"
#include "jobs/nexus.hpp"
#include "jobs/stored/stored_result.hpp"
#include "plot/plot.hpp"

namespace beamcl::fresnel1d {
namespace {

constexpr std::int64_t format_version = 1;

Job load(const std::string& input, const Settings& /*options*/, const Log& log) {
  const auto [file, text, sources] = beamline::read_beamline_file(input, log);
  // Mistakes are found here, where the file has its name and its own lines.
  const Beamline checked(file);
  return {.settings = {{"beamline", text}}, .sources = sources};
}

std::string encode(const Job& /*job*/, const Result& result, const Provenance& provenance) {
  NexusWriter file("fresnel1d", format_version, "screen");
  const auto write = [&](const std::string& path, const std::string& array,
                         const std::string& units) {
    file.write("/entry/" + path, result.arrays.at(array), units);
  };
  const auto has = [&](const std::string& array) {
    return result.arrays.contains(array) && result.arrays.at(array).size() > 0;
  };
  file.add_data("/entry/screen", result.arrays.at("intensity"), {"x"});
  write("screen/x", "x", "m");
  if (has("caustic")) {
    file.add_data("/entry/caustic", result.arrays.at("caustic"), {"position", "x"});
    for (const std::string name : {"position", "x", "fwhm"})
      write("caustic/" + name, "caustic_" + name, "m");
    write("caustic/gain", "caustic_gain", "");
  }
  if (has("energy_intensity")) {
    file.add_data("/entry/energy_scan", result.arrays.at("energy_intensity"), {"energy", "x"});
    write("energy_scan/energy", "energy", "keV");
    write("energy_scan/x", "x", "m");
    for (const std::string name : {"fwhm", "best_focus"})
      write("energy_scan/" + name, "energy_" + name, "m");
    for (const std::string name : {"gain", "transmission"})
      write("energy_scan/" + name, "energy_" + name, "");
  }
  file.add_process(provenance, result.figures);
  return file.bytes();
}

std::string draw(const Job& /*job*/, const Result& result) {
  const Arrays& arrays = result.arrays;
  const Array& caustic = arrays.at("caustic");
  const bool has_caustic = caustic.shape()[0] > 1;
  const bool has_scan = arrays.at("energy").size() > 1;
  Plot plot(2 + (has_caustic ? 2 : 0) + (has_scan ? 2 : 0));
  plot.add_wide_curve("gain at the screen", to_vector<double>(arrays.at("intensity")),
                      Plot::Axis::of_bins(arrays.at("x"), "x (um)", 1e6));
  if (has_caustic) {
    const auto [planes, points] = std::pair(caustic.shape()[0], caustic.shape()[1]);
    Numbers turned(caustic.size());
    for (std::size_t i = 0; i < turned.size(); ++i)
      turned[i] = caustic.values<double>()[i % planes * points + i / planes];
    const double middle = arrays.at("caustic_position").values<double>()[planes / 2];
    plot.add_wide_map("caustic", to_array(turned, {points, planes}),
                      Plot::Axis::of_bins(arrays.at("caustic_position"),
                                          fmt::format("mm from {:.7g} m", middle), 1e3, middle),
                      Plot::Axis::of_bins(arrays.at("caustic_x"), "x (um)", 1e6));
  }
  if (has_scan) {
    plot.add_wide_curve("peak gain at the screen", to_vector<double>(arrays.at("energy_gain")),
                        Plot::Axis::of_bins(arrays.at("energy"), "energy (keV)", 1));
  }
  return plot.png();
}

}  // namespace

FileInterface file_interface() {
  return of_beamline(
      {.open = opens_whole(load),
       .make_writer = writes_whole(encode, draw),
       .other_endings = std::vector<std::string>(),
       .results = {.read = reads_paths({{"intensity", "screen/data"},
                                        {"x", "screen/x"},
                                        {"caustic_x", "caustic/x"},
                                        {"caustic_position", "caustic/position"},
                                        {"caustic_fwhm", "caustic/fwhm"},
                                        {"caustic_gain", "caustic/gain"},
                                        {"energy", "energy_scan/energy"},
                                        {"energy_intensity", "energy_scan/data"},
                                        {"energy_fwhm", "energy_scan/fwhm"},
                                        {"energy_gain", "energy_scan/gain"},
                                        {"energy_transmission", "energy_scan/transmission"},
                                        {"energy_best_focus", "energy_scan/best_focus"}})},
       .example = "examples/ten_beryllium_lenses.toml -o focus.h5 --png focus.png"});
}

}  // namespace beamcl::fresnel1d
