#include "beamline/source.hpp"

#include <algorithm>
#include <numbers>

#include "base/text.hpp"
#include "physics/constants.hpp"

namespace beamcl::beamline {
namespace {

constexpr std::size_t band_cells = 101;

std::vector<SourceCell> cells_of(Spectrum& spectrum, bool is_flat) {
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

void read_even(Table& table, Source& source, const std::string& type, double first_position) {
  source.width = read_pair(table, "width", length, 0, not_negative);
  if (type == "geometric") {
    source.size = read_pair(table, "size", length, 0, not_negative);
    source.divergence = read_pair(table, "divergence", Quantity::angle, 0, not_negative);
    source.fan = read_pair(table, "fan", Quantity::angle, 0, not_negative);
  }
  table.finish();
  if (type != "geometric" && std::ranges::min(source.width) == 0)
    table.refuse("", "rays need the beam's width at the first element, for x and for z");
  if (type != "point") return;
  if (first_position == 0)
    table.refuse("type", "a point source needs a distance before the first element");
  source.fan = {source.width[0] / first_position, source.width[1] / first_position};
  source.width = {};
}

}  // namespace

Source Source::read(Table table, const std::function<double()>& first_position) {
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
    table.finish();
    if (source.cells.size() > 1)
      table.refuse("energy",
                   "a file's rays have their own energies; give one energy, and no bandwidth");
  } else if (type.starts_with("gauss")) {
    read_gaussian(table, source, type == "gaussian");
  } else {
    read_even(table, source, type, type == "point" ? first_position() : 0);
  }
  for (std::size_t axis = 0; axis < 2; ++axis) {
    if (6 * source.divergence[axis] + source.fan[axis] / 2 > 0.5)
      table.refuse("", "the beam is too divergent; expected rays within 0.5 rad of the axis");
  }
  return source;
}

}  // namespace beamcl::beamline
