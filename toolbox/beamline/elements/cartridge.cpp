#include "beamline/elements/cartridge.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "beamline/named_files.hpp"

namespace beamcl::beamline {
namespace {

Lens read_lens(Table& table, const Light& light) {
  Lens lens;
  lens.radius = table.required("radius", length, positive);
  lens.is_circle = table.choice("shape", {"parabola", "circle"}, "parabola") == "circle";
  lens.aperture = table.number("aperture", length, positive)
                      .value_or(lens.is_circle ? 2 * lens.radius : HUGE_VAL);
  lens.web = table.number("web", length, not_negative).value_or(0);
  lens.faces = static_cast<double>(table.count("faces", 2, 1, 2));
  lens.figure_error = listed_lengths(table, "figure_error");
  const MaterialKeys material(table, "material");
  table.finish();
  if (lens.is_circle && lens.aperture > 2.000001 * lens.radius)
    table.refuse("aperture", "a circle's aperture is at most twice its radius");
  if (!lens.figure_error.empty() && (lens.figure_error.size() < 2 || std::isinf(lens.aperture))) {
    table.refuse("figure_error",
                 "a figure error needs an aperture, and two or more values across it");
  }
  lens.material = material.material(table, light);
  return lens;
}

}  // namespace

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

// Each lens is in the middle of its cell.
double read_cartridge(Table& table, Sheet sheet, const Light& light, std::vector<Sheet>& sheets) {
  const std::size_t count = table.count("count", 1, 0, 10000);
  const double pitch = count > 1 ? table.required("pitch", length, not_negative)
                                 : table.number("pitch", length, not_negative).value_or(0);
  const bool is_blocked = table.flag("frame_blocks", false);
  Numbers offsets = table.numbers("offset", length);
  const double tilt = table.number("tilt", Quantity::angle).value_or(0);
  Lens lens = read_lens(table, light);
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

}  // namespace beamcl::beamline
