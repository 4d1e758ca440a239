#include "beamline/source.hpp"

#include <algorithm>
#include <numbers>

#include "base/text.hpp"
#include "physics/constants.hpp"

namespace beamcl::beamline {
namespace {

constexpr std::size_t band_cells = 101;

std::vector<SourceCell> cells_of(Spectrum& spectrum, bool is_flat) {
  spectrum.is_flat = is_flat;
  if (spectrum.bandwidth > 0) spectrum.sample_band(band_cells);
  const double width =
      spectrum.bandwidth * (is_flat ? 1.0 / band_cells : Spectrum::band_span / (band_cells - 1));
  std::vector<SourceCell> cells;
  for (Spectrum::Line& line : spectrum.lines) {
    if (is_flat && width > 0)
      line = {1 + (static_cast<double>(cells.size()) + 0.5) * width - spectrum.bandwidth / 2,
              1.0 / band_cells};
    cells.push_back({line.weight, line.ratio - 1, width});
  }
  return cells;
}

void read_gaussian(Table& table, Source& source, bool is_coherent) {
  source.size = read_pair(table, "size", length, 0, positive);
  if (!is_coherent)
    source.divergence = read_pair(table, "divergence", Quantity::angle, 0, positive);
  table.finish();
  for (std::size_t axis = 0; axis < 2; ++axis) {
    if (source.size[axis] == 0) table.refuse("", "size_m is missing, for x or for z");
    const double least =
        metre_kev / source.spectrum.kev / (4 * std::numbers::pi * source.size[axis]);
    if (is_coherent) source.divergence[axis] = least;
    if (source.divergence[axis] < 0.999 * least)
      table.refuse(
          "divergence",
          fmt::format("a source of this size diverges by at least {:.4g} urad", 1e6 * least));
  }
}

void read_geometric(Table& table, Source& source) {
  source.width = read_pair(table, "width", length, 0, not_negative);
  source.size = read_pair(table, "size", length, 0, not_negative);
  source.divergence = read_pair(table, "divergence", Quantity::angle, 0, not_negative);
  source.fan = read_pair(table, "fan", Quantity::angle, 0, not_negative);
  table.finish();
}

void read_even(Table& table, Source& source, bool is_point, const Source::Entrance& entrance) {
  source.width = read_pair(table, "width", length, 0, not_negative);
  table.finish();
  for (std::size_t axis = 0; axis < 2; ++axis) {
    if (source.width[axis] == 0) source.width[axis] = entrance.width[axis];
    if (std::isinf(source.width[axis]))
      table.refuse("",
                   "expected the beam's width, for x and for z, or a slit as the first element");
  }
  if (!is_point) return;
  if (entrance.position == 0)
    table.refuse("type", "a point source needs a distance before the first element");
  source.fan = {source.width[0] / entrance.position, source.width[1] / entrance.position};
  source.width = {};
}

}  // namespace

Source Source::read(Table table, const std::function<Entrance()>& entrance) {
  const std::string type =
      table.choice("type", {"geometric", "point", "plane", "gaussian", "gauss-schell", "undulator",
                            "bending-magnet", "file"});
  Source source;
  read_spectrum(table, source.spectrum);
  const bool is_machine = type == "undulator" || type == "bending-magnet";
  source.cells = cells_of(
      source.spectrum,
      table.choice("band_shape", {"gaussian", "flat"}, is_machine ? "flat" : "gaussian") == "flat");
  if (!is_machine) source.flux = table.number("flux", plain, positive);
  if (!is_machine && type != "file") {
    const double vertical = table.number("vertical_polarization", plain, {0, true, 1}).value_or(0);
    for (SourceCell& cell : source.cells) cell.vertical = vertical;
  }
  if (type == "undulator") {
    read_undulator(table, source);
  } else if (type == "bending-magnet") {
    read_bending_magnet(table, source);
  } else if (type == "file") {
    source.file = table.text("file").value_or("");
    source.file_unit = table.number("unit", length, positive);
    source.file_pixel = read_pair(table, "pixel", length, 0, positive);
    table.finish();
    if (source.cells.size() > 1)
      table.refuse("energy", "a file holds the light as it is; give one energy, and no bandwidth");
  } else if (type.starts_with("gauss")) {
    read_gaussian(table, source, type == "gaussian");
  } else if (type == "geometric") {
    read_geometric(table, source);
  } else {
    read_even(table, source, type == "point", entrance());
  }
  for (std::size_t axis = 0; axis < 2; ++axis) {
    if (6 * source.divergence[axis] + source.fan[axis] / 2 > 0.5)
      table.refuse("", "the beam is too divergent; expected rays within 0.5 rad of the axis");
  }
  return source;
}

void Source::add_flux(double transmission, Settings& figures) const {
  figures["transmission"] = transmission;
  if (flux) figures["flux"] = transmission * *flux;
  if (flux && spectrum.bandwidth > 0)
    figures["photons_per_s"] = transmission * *flux * 1e3 * spectrum.bandwidth;
}

}  // namespace beamcl::beamline
