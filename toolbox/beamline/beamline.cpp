#include "beamline/beamline.hpp"

namespace beamcl::beamline {
namespace {

// Gives its length. A plain offset or tilt moves the lenses along each axis that they focus.
double add_cartridge(Table& table, const Element& place, const Light& light,
                     std::vector<Element>& elements) {
  const std::string focuses = table.choice("focuses", {"both", "x", "z"}, "both");
  const Pair axes{focuses == "z" ? 0.0 : 1.0, focuses == "x" ? 0.0 : 1.0};
  const Pair offset{table.number("offset_x", length).value_or(0),
                    table.number("offset_z", length).value_or(0)};
  std::vector<Sheet> sheets;
  const double whole = read_cartridge(table, {.position = place.position}, light, sheets);
  for (const Sheet& sheet : sheets) {
    const Lens& lens = sheet.lens.value();
    if (!lens.figure_error.empty() && focuses == "both")
      table.refuse("figure_error",
                   R"(a figure error runs along one axis, so it needs focuses = "x" or "z")");
    const Pair centre{offset[0] + axes[0] * lens.centre, offset[1] + axes[1] * lens.centre};
    const RefractiveLens own{lens, axes, centre, sheet.is_closed()};
    if (own.is_framed) elements.push_back({sheet.position, place.line, own.frame()});
    elements.push_back({sheet.position, place.line, own});
  }
  return whole;
}

decltype(Element::kind) read_kind(Table& table, const std::string& type, const Light& light) {
  if (type == "ideal-lens") return IdealLens::read(table);
  if (type == "zone-plate") return ZonePlate::read(table, light);
  if (type == "filter" || type == "object") return ThinObject::read(table, light);
  if (type == "mirror") return Mirror::read(table, light);
  if (type == "crystal") return Crystal::read(table, light);
  if (type == "grating") return Grating::read(table, light);
  return Aperture::read(table, type == "stop");
}

// Gives the position of the last one's end.
double read_elements(Table& file, const Light& light, std::vector<Element>& elements) {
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
    std::vector<Element> own;
    if (type == "cartridge") {
      reached += add_cartridge(table, {reached, table.line()}, light, own);
    } else {
      own.push_back({reached, table.line(), read_kind(table, type, light)});
    }
    if (is_in) elements.insert(elements.end(), own.begin(), own.end());
  }
  return reached;
}

Source::Entrance entrance_of(Table& file, Table& screen) {
  Source::Entrance found{0, {HUGE_VAL, HUGE_VAL}};
  for (Table& table : file.tables("element")) {
    const std::string type = type_of(table);
    if (type == "drift") found.position += table.required("length", length, not_negative);
    if (type == "drift" || !table.flag("in", true)) continue;
    found.position = position_of(table, found.position);
    if (type != "slit") return found;
    const Aperture slit = Aperture::read(table, false);
    return {found.position,
            {2 * std::max(-slit.low[0], slit.high[0]), 2 * std::max(-slit.low[1], slit.high[1])}};
  }
  return {position_of(screen, found.position), found.width};
}

}  // namespace

double RefractiveLens::thickness_at(const Pair& place) const {
  const double x = axes[0] * (place[0] - centre[0]), z = axes[1] * (place[1] - centre[1]);
  return lens.count * lens.thickness(axes[0] * axes[1] > 0 ? std::hypot(x, z) : x + z);
}

Aperture RefractiveLens::frame() const {
  const Pair reach{lens.aperture / 2 / axes[0], lens.aperture / 2 / axes[1]};
  return {{centre[0] - reach[0], centre[1] - reach[1]},
          {centre[0] + reach[0], centre[1] + reach[1]},
          axes == Pair{1, 1}};
}

const Surface* Element::surface() const {
  return std::visit(
      [](const auto& own) -> const Surface* {
        if constexpr (requires { own.surface; }) return &own.surface;
        return nullptr;
      },
      kind);
}

const Material* Element::material() const {
  const auto of = [](const std::optional<Material>& own) { return own ? &*own : nullptr; };
  if (const auto* lens = std::get_if<RefractiveLens>(&kind)) return &lens->lens.material;
  if (const auto* object = std::get_if<ThinObject>(&kind)) return &object->material;
  if (const auto* plate = std::get_if<ZonePlate>(&kind)) return of(plate->material);
  if (const auto* mirror = std::get_if<Mirror>(&kind)) return of(mirror->coating);
  return nullptr;
}

Beamline::Beamline(Table file) {
  const Table source_table = file.table("source"), focus_table = file.table("focus_scan");
  Table screen_table = file.table("screen");
  if (!file.table("energy_scan").is_empty())
    file.refuse("energy_scan",
                "only fresnel1d scans the energy; give the source a bandwidth for a spectrum");
  file.table("grid");
  file.tables("element");
  file.finish();
  if (source_table.is_empty())
    file.refuse("source", "expected a [source] table, with a type and an energy");
  source = Source::read(source_table, [&] { return entrance_of(file, screen_table); });
  screen = position_of(screen_table,
                       read_elements(file, {source.spectrum, {source.spectrum.kev}}, elements));
  screen_width = read_pair(screen_table, "width", length, 0, positive);
  screen_points = screen_table.count("points", 0, 2, 4096);
  screen_table.finish();
  focus_scan = read_focus_scan(focus_table, elements.empty() ? 0 : elements.back().position);
}

}  // namespace beamcl::beamline
