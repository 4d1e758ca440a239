#include "fresnel1d/focus.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace beamcl::fresnel1d {
namespace {

constexpr int most_rescans = 6;
constexpr std::size_t planes_in_a_closer_look = 13;

// Where the peak is highest. Near a Gaussian focus, 1 / peak^2 and fwhm^2 are parabolas.
Focus fit_focus(const Observation& seen) {
  const auto best = std::ranges::max_element(seen.caustic, {}, &Profile::peak);
  if (best == seen.caustic.begin() || best + 1 == seen.caustic.end()) return {};
  const auto parabola = [&](const auto& value) {
    const std::array values{value(best[-1]), value(best[0]), value(best[1])};
    return std::array{values[1], (values[2] - values[0]) / 2,
                      (values[2] + values[0]) / 2 - values[1]};
  };
  const auto dimness = parabola([](const Profile& plane) { return std::pow(plane.peak(), -2); });
  const auto widths = parabola([](const Profile& plane) { return std::pow(plane.fwhm(), 2); });
  const double shift = -dimness[1] / (2 * dimness[2]);
  const auto at_best = [&](const std::array<double, 3>& terms) {
    const double value = terms[0] + shift * (terms[1] + shift * terms[2]);
    // Planes that are far apart can put the vertex anywhere.
    return std::abs(value - terms[0]) < 0.2 * terms[0] ? value : terms[0];
  };
  return {
      seen.planes.at(best - seen.caustic.begin()) + shift * (seen.planes.at(1) - seen.planes.at(0)),
      std::sqrt(at_best(widths)), 1 / std::sqrt(at_best(dimness))};
}

// Empty if these planes are good enough, or no others are allowed.
std::optional<Steps> better_planes(const Beamline& beamline, const Observation& seen) {
  const Steps& planes = seen.planes;
  const bool is_free = beamline.focus_scan.from == beamline.focus_scan.to;
  const double least = is_free ? beamline.sheets.back().position : beamline.focus_scan.from;
  const double most = is_free ? HUGE_VAL : beamline.focus_scan.to;
  const auto around = [&](double middle, double half, std::size_t count) {
    return Steps{std::max(middle - half, least), std::min(middle + half, most), count};
  };
  const double step = planes.at(1) - planes.at(0);
  const auto best = std::ranges::max_element(seen.caustic, {}, &Profile::peak);
  const double place = planes.at(best - seen.caustic.begin());
  const bool is_at_end = best == seen.caustic.begin() || best + 1 == seen.caustic.end();
  const bool screen_is_brighter =
      seen.screen.peak() > 1.05 * best->peak() && beamline.screen > least && beamline.screen < most;
  if (screen_is_brighter) return around(beamline.screen, step, planes_in_a_closer_look);
  if (is_at_end) {
    if (place == least || place == most) return std::nullopt;
    const double span = planes.to - planes.from;
    return around(place + (place == planes.from ? -2 : 2) * span, 2.5 * span,
                  std::max(planes.count, planes_in_a_closer_look));
  }
  if (std::min(best[-1].peak(), best[1].peak()) > 0.9 * best->peak()) return std::nullopt;
  return around(place, step, planes_in_a_closer_look);
}

}  // namespace

Focus find_focus(const Beamline& beamline, Observation& seen,
                 const std::function<Observation(const Steps&)>& observe) {
  if (!beamline.has_lens() || seen.caustic.size() < 3 || seen.screen.peak() == 0) return {};
  std::optional<Observation> closer;
  for (int rescan = 0; rescan < most_rescans; ++rescan) {
    const auto planes = better_planes(beamline, closer ? *closer : seen);
    if (!planes) break;
    closer = observe(*planes);
  }
  const Focus focus = fit_focus(closer ? *closer : seen);
  const bool was_missed = focus.position < seen.planes.from || focus.position > seen.planes.to;
  if (was_missed) {
    const double half =
        std::min(1.5 * std::abs(focus.position - std::midpoint(seen.planes.from, seen.planes.to)),
                 focus.position - beamline.sheets.back().position);
    seen = observe({focus.position - half, focus.position + half, seen.planes.count});
  }
  return focus;
}

}  // namespace beamcl::fresnel1d
