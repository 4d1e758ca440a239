#include "fresnel1d/beamline/beamline.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "base/text.hpp"
#include "physics/constants.hpp"

namespace beamcl::fresnel1d {
namespace {

constexpr Quantity length = Quantity::length;
constexpr Quantity plain = Quantity::plain;
// Positions that differ by less are the same but for rounding.
constexpr double same_position = 1e-11;

void read_spectrum(Table& table, Source& source) {
  Numbers energies = table.numbers("energy", Quantity::energy, positive);
  Numbers weights = table.numbers("weights", plain, not_negative);
  source.bandwidth = table.number("bandwidth", plain, {0, true, 0.5}).value_or(0);
  source.bandwidth_steps = table.count("bandwidth_steps", 0, 3, 10001);
  if (energies.empty()) energies = {table.required("energy", Quantity::energy)};
  if (weights.empty()) weights.assign(energies.size(), 1);
  if (weights.size() != energies.size() || std::ranges::max(weights) == 0) {
    table.refuse("weights", fmt::format("expected {} weights, one for each energy, not all 0",
                                        energies.size()));
  }
  if (source.bandwidth > 0 && energies.size() > 1)
    table.refuse("bandwidth", "give a bandwidth or a list of energies, not both");
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  source.kev = std::inner_product(energies.begin(), energies.end(), weights.begin(), 0.0) / total;
  for (std::size_t i = 0; i < energies.size(); ++i)
    source.lines.push_back({energies[i] / source.kev, weights[i] / total});
  if (source.bandwidth > 0) source.sample_band(3);
}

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

Lens read_lens(Table& table, const Beamline& beamline) {
  Lens lens;
  lens.radius = table.required("radius", length, positive);
  lens.is_circle = table.choice("shape", {"parabola", "circle"}, "parabola") == "circle";
  lens.aperture = table.number("aperture", length, positive)
                      .value_or(lens.is_circle ? 2 * lens.radius : HUGE_VAL);
  lens.web = table.number("web", length, not_negative).value_or(0);
  lens.faces = static_cast<double>(table.count("faces", 2, 1, 2));
  table.replace_name("figure_error", length, [](const std::string&) -> Numbers {
    throw DataError(
        "expected numbers; a beamline that names a file must be read by beamcl.io.read_fresnel1d");
  });
  lens.figure_error = table.numbers("figure_error", length);
  const auto name = table.text("material");
  const auto density = table.number("density_g_cm3", plain, {0, false, 30});
  const auto delta = table.number("delta", plain, {0, false, 0.5});
  const auto attenuation = table.number("attenuation_per_m", plain, not_negative);
  table.finish();
  if (lens.is_circle && lens.aperture > 2.000001 * lens.radius)
    table.refuse("aperture", "a circle's aperture is at most twice its radius");
  if (!lens.figure_error.empty() && (lens.figure_error.size() < 2 || std::isinf(lens.aperture))) {
    table.refuse("figure_error",
                 "a figure error needs an aperture, and two or more values across it");
  }
  if (name ? delta || attenuation : !delta || density) {
    table.refuse("material", "expected a material, or else delta and perhaps attenuation_per_m");
  }
  lens.material = {.delta = delta.value_or(0) * std::pow(beamline.source.kev, 2),
                   .attenuation = attenuation.value_or(0)};
  try {
    if (name) lens.material = Material::named(*name, density);
    for (const double kev : beamline.energies()) {
      for (const Source::Line& line : beamline.source.lines) lens.material.at(kev * line.ratio);
    }
  } catch (const DataError& error) {
    table.refuse("material", error.what());
  }
  return lens;
}

// Gives its length. Each lens is in the middle of its cell.
double read_cartridge(Table& table, Sheet sheet, const Beamline& beamline,
                      std::vector<Sheet>& sheets) {
  const std::size_t count = table.count("count", 1, 0, 10000);
  const double pitch = count > 1 ? table.required("pitch", length, not_negative)
                                 : table.number("pitch", length, not_negative).value_or(0);
  const bool is_blocked = table.flag("frame_blocks", false);
  Numbers offsets = table.numbers("offset", length);
  const double tilt = table.number("tilt", Quantity::angle).value_or(0);
  Lens lens = read_lens(table, beamline);
  if (is_blocked && std::isinf(lens.aperture))
    table.refuse("frame_blocks", "a frame needs an aperture");
  if (offsets.size() > 1 && offsets.size() != count)
    table.refuse("offset", fmt::format("expected one offset, or {}", count));
  const bool is_one_sheet = pitch == 0 && offsets.size() <= 1;
  offsets.resize(count, offsets.empty() ? 0 : offsets[0]);
  const double start = sheet.position;
  const double whole = pitch * static_cast<double>(count);
  lens.count = is_one_sheet ? static_cast<double>(count) : 1;
  for (std::size_t i = 0; i < (is_one_sheet ? std::min<std::size_t>(count, 1) : count); ++i) {
    const double along = pitch * (static_cast<double>(i) + 0.5);
    lens.centre = offsets[i] + tilt * (along - whole / 2);
    sheet.position = start + along;
    sheet.lens = lens;
    if (is_blocked)
      std::tie(sheet.low, sheet.high) =
          std::pair(lens.centre - lens.aperture / 2, lens.centre + lens.aperture / 2);
    sheets.push_back(sheet);
  }
  return whole;
}

// From `reached`, where the elements before it end, if the table gives none.
double position_of(Table& table, double reached) {
  const double position = table.number("position", length, not_negative).value_or(reached);
  if (position < reached - same_position) {
    table.refuse("position",
                 fmt::format("the position is {:g} m, but the elements before it end at {:g} m",
                             position, reached));
  }
  return position < reached + same_position ? reached : position;
}

// Gives the position of the last one's end.
double read_elements(Table& file, Beamline& beamline) {
  double reached = 0;
  for (Table& table : file.tables("element")) {
    const std::string type = table.choice("type", {"slit", "cartridge", "drift"});
    if (type == "drift") {
      reached += table.required("length", length, not_negative);
      table.finish();
      continue;
    }
    reached = position_of(table, reached);
    const bool is_in = table.flag("in", true);
    const Sheet sheet{.position = reached, .line = table.line()};
    std::vector<Sheet> own;
    if (type == "slit") read_slit(table, sheet, own);
    if (type == "cartridge") reached += read_cartridge(table, sheet, beamline, own);
    if (!is_in || own.empty()) continue;
    if (type == "cartridge") beamline.lenses_end = reached;
    beamline.sheets.insert(beamline.sheets.end(), own.begin(), own.end());
  }
  return reached;
}

Steps read_focus_scan(Table table, double least) {
  const auto from = table.number("from", length, positive);
  const auto to = table.number("to", length, positive);
  const Steps steps{from.value_or(0), to.value_or(0), table.count("steps", 41, 0, 2001)};
  table.finish();
  if ((from || to) && !(steps.from >= least && steps.to > steps.from)) {
    table.refuse(
        "from",
        fmt::format("expected positions from < to, after the last element at {:g} m", least));
  }
  return steps;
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

void Source::sample_band(std::size_t count) {
  lines.clear();
  double total = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const double widths = Steps{-band_span / 2, band_span / 2, count}.at(i);
    total +=
        lines.emplace_back(Line{1 + widths * bandwidth, std::exp2(-4 * widths * widths)}).weight;
  }
  for (Line& line : lines) line.weight /= total;
}

double Lens::thickness(double x) const {
  const double inside = std::clamp(x, -aperture / 2, aperture / 2);
  const double sag = is_circle
                         ? radius - std::sqrt(std::max(radius * radius - inside * inside, 0.0))
                         : inside * inside / (2 * radius);
  if (figure_error.empty()) return web + faces * sag;
  const double place = (inside / aperture + 0.5) * static_cast<double>(figure_error.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(place), figure_error.size() - 2);
  return web + faces * sag +
         std::lerp(figure_error[below], figure_error[below + 1],
                   place - static_cast<double>(below));
}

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
  return std::ranges::any_of(sheets, [](const Sheet& sheet) { return sheet.lens.has_value(); });
}

}  // namespace beamcl::fresnel1d
