#include "fresnel1d/beamline/beamline.hpp"

#include <algorithm>
#include <numbers>

#include "base/text.hpp"
#include "fresnel1d/beamline/thin_optics.hpp"
#include "physics/constants.hpp"

namespace beamcl::fresnel1d {
namespace {

using beamline::length;
using beamline::not_negative;
using beamline::positive;
using beamline::Quantity;

// Gives the width of a plane or point source, if it has one.
std::optional<double> read_source(Table table, Source& source) {
  const std::vector<std::string> types{"plane", "point", "gaussian", "gauss-schell"};
  source.type = static_cast<Source::Type>(std::ranges::find(types, table.choice("type", types)) -
                                          types.begin());
  read_spectrum(table, source);
  const auto width = source.is_unbounded() ? table.number("width", length, positive) : std::nullopt;
  if (!source.is_unbounded()) source.size = table.required("size", length, positive);
  if (source.type == Source::Type::gauss_schell)
    source.divergence = table.required("divergence", Quantity::angle, positive);
  table.finish();
  if (source.type != Source::Type::gauss_schell) return width;
  const double least = metre_kev / source.kev / (4 * std::numbers::pi * source.size);
  if (source.divergence < 0.999 * least || source.divergence > 1e4 * least) {
    table.refuse("divergence", fmt::format("a source of this size diverges by at least {:.4g} "
                                           "urad; expected 1 to 10000 times that",
                                           1e6 * least));
  }
  return width;
}

void read_slit(Table& table, Sheet sheet, std::vector<Sheet>& sheets) {
  const auto width = table.number("width", length, positive);
  const double offset = table.number("offset", length).value_or(0);
  const auto low = table.number("low", length);
  const auto high = table.number("high", length);
  table.finish();
  if (width.has_value() == (low || high))
    table.refuse("", "a slit needs a width, or else a low or a high blade");
  sheet.low = offset + low.value_or(-width.value_or(HUGE_VAL) / 2);
  sheet.high = offset + high.value_or(width.value_or(HUGE_VAL) / 2);
  if (sheet.low >= sheet.high)
    table.refuse("high", "the slit is shut: the high blade must be above the low one");
  sheets.push_back(sheet);
}

// Gives the position of the last one's end.
double read_elements(Table& file, Beamline& beamline) {
  double reached = 0;
  for (Table& table : file.tables("element")) {
    const std::string type = type_of(table);
    if (type == "drift") {
      reached += table.required("length", length, not_negative);
      table.finish();
      continue;
    }
    reached = position_of(table, reached);
    const bool is_in = table.flag("in", true);
    const Sheet sheet{.position = reached, .line = table.line()};
    std::vector<Sheet> own;
    const beamline::Light light{beamline.source, beamline.energies()};
    if (type == "slit") {
      read_slit(table, sheet, own);
    } else if (type == "cartridge") {
      reached += read_cartridge(table, sheet, light, own);
    } else {
      read_thin_optic(table, type, light, own.emplace_back(sheet));
    }
    if (!is_in || own.empty()) continue;
    if (own[0].focuses()) beamline.lenses_end = reached;
    beamline.sheets.insert(beamline.sheets.end(), own.begin(), own.end());
  }
  return reached;
}

Steps read_energy_scan(Table table) {
  if (table.is_empty()) return {};
  const Steps steps{table.required("from", Quantity::energy, positive),
                    table.required("to", Quantity::energy, positive),
                    table.count("steps", 21, 2, 10001)};
  table.finish();
  if (steps.to <= steps.from) table.refuse("to", "expected energies from < to");
  return steps;
}

}  // namespace

Beamline::Beamline(Table file) {
  const Table source_table = file.table("source");
  Table screen_table = file.table("screen");
  Table grid = file.table("grid");
  const Table focus_table = file.table("focus_scan");
  energy_scan = read_energy_scan(file.table("energy_scan"));
  file.tables("element");
  file.finish();
  if (source_table.is_empty())
    file.refuse("source", "expected a [source] table, with a type and an energy");
  const auto width = read_source(source_table, source);
  screen = position_of(screen_table, read_elements(file, *this));
  screen_width = screen_table.number("width", length, positive);
  screen_points = screen_table.count("points", 0, 2, 1'000'001);
  screen_table.finish();
  grid_width = grid.number("width", length, positive);
  grid_step = grid.number("step", length, positive);
  grid.finish();

  if (screen == 0)
    screen_table.refuse("",
                        "the screen is at the source; add a drift, or a position under [screen]");
  if (sheets.empty()) sheets.push_back({.position = screen, .line = screen_table.line()});
  if (width)
    sheets.insert(sheets.begin(),
                  {sheets[0].position, -*width / 2, *width / 2, {}, source_table.line()});
  if (source.type == Source::Type::point && sheets[0].position == 0) {
    source_table.refuse("type", "a point source needs a distance before the first element");
  }
  focus_scan = read_focus_scan(focus_table, sheets.back().position);
}

Numbers Beamline::energies() const {
  Numbers all{source.kev};
  for (std::size_t i = 0; i < energy_scan.count; ++i) all.push_back(energy_scan.at(i));
  return all;
}

bool Beamline::has_lens() const {
  return std::ranges::any_of(sheets, &Sheet::focuses);
}

}  // namespace beamcl::fresnel1d
