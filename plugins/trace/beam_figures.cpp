#include "trace/beam_figures.hpp"

#include <numeric>

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "beamline/peak_width.hpp"

namespace beamcl::trace {
namespace {

constexpr std::size_t usual_points = 256;
constexpr std::size_t coarse_points = 64;
// Of the power, at either end; the window is then widened.
constexpr double unseen_share = 0.004;
constexpr double window_margin = 1.6;
constexpr double least_peak_bins = 8;
constexpr int most_zooms = 8;
constexpr double counts_for_the_strongest = 1 << 20;

using beamline::width_at_half;
using Coordinate = std::function<double(const Ray&)>;

// The centre and the width.
Pair span_of(const std::vector<Ray>& rays, const Coordinate& coordinate, double least_width) {
  std::vector<Pair> values;
  double total = 0;
  for (std::size_t i = 0; i < rays.size(); i += ceil_div(rays.size(), 20000))
    total += values.emplace_back(Pair{coordinate(rays[i]), rays[i].power()})[1];
  if (values.empty()) return {0, least_width};
  std::ranges::sort(values);
  Pair ends{values.front()[0], values.back()[0]};
  double sum = 0;
  for (const auto [value, power] : values) {
    if (sum <= unseen_share * total) ends[0] = value;
    if (sum < (1 - unseen_share) * total) ends[1] = value;
    sum += power;
  }
  return {(ends[0] + ends[1]) / 2, std::max(window_margin * (ends[1] - ends[0]), least_width)};
}

// Noise raises the peak, so the profile is first smoothed over a tenth of its width.
double fwhm_of(const Numbers& profile, double bin) {
  const double rough = width_at_half(profile);
  if (std::isnan(rough)) return NAN;
  const auto reach = static_cast<std::size_t>(rough / 20);
  Numbers smooth(profile.size());
  for (std::size_t i = 0; i < smooth.size(); ++i)
    smooth[i] = std::reduce(profile.data() + i - std::min(i, reach),
                            profile.data() + std::min(i + reach + 1, profile.size()));
  return bin * width_at_half(smooth);
}

Array bin_middles(double centre, double width, std::size_t points) {
  Numbers places(points);
  for (std::size_t i = 0; i < points; ++i)
    places[i] =
        centre + width * ((static_cast<double>(i) + 0.5) / static_cast<double>(points) - 0.5);
  return to_array(places, {points});
}

// Beyond the span, one past the last.
std::size_t bin_of(double value, const Pair& span, std::size_t points) {
  const double share = (value - span[0]) / span[1] + 0.5;
  return share >= 0 && share < 1 ? static_cast<std::size_t>(share * static_cast<double>(points))
                                 : points;
}

// A peak of a few bins is measured again from the rays, in ever narrower windows around it.
double resolved_fwhm(Numbers profile, Pair span, const std::vector<Ray>& rays,
                     const Coordinate& coordinate) {
  for (int zoom = 0; zoom < most_zooms; ++zoom) {
    const double bin = span[1] / static_cast<double>(profile.size()), width = fwhm_of(profile, bin);
    if (!(width < least_peak_bins * bin)) return width;
    const auto peak = static_cast<double>(std::ranges::max_element(profile) - profile.begin());
    span = {span[0] - span[1] / 2 + (peak + 0.5) * bin, 4 * width + 2 * bin};
    profile.assign(coarse_points + 1, 0);
    for (const Ray& ray : rays)
      profile[bin_of(coordinate(ray), span, coarse_points)] += ray.power();
    profile.pop_back();
  }
  return 0;
}

double slope_of(const Ray& ray, std::size_t axis) {
  return ray.direction[axis] /
         std::sqrt(1 - ray.direction[0] * ray.direction[0] - ray.direction[1] * ray.direction[1]);
}

// The variance at a distance d beyond the screen is places + 2 mixed d + slopes d^2.
struct Spread {
  Spread(const std::vector<Ray>& rays, std::size_t axis) {
    double total = 0, place = 0, slope = 0;
    for (const Ray& ray : rays) {
      total += ray.power();
      place += ray.power() * ray.place[axis];
      slope += ray.power() * slope_of(ray, axis);
    }
    for (const Ray& ray : rays) {
      const double x = ray.place[axis] - place / total, a = slope_of(ray, axis) - slope / total,
                   share = ray.power() / total;
      places += share * x * x;
      mixed += share * x * a;
      slopes += share * a * a;
    }
  }

  double rms_at(double distance) const {
    return std::sqrt(std::max(places + distance * (2 * mixed + distance * slopes), 0.0));
  }
  double waist() const { return -mixed / slopes; }

  double places = 0, mixed = 0, slopes = 0;
};

// Around the waists that lie after the last element, or else from that element to the screen.
beamline::Steps planes_for(const Beamline& all, const std::array<Spread, 2>& spreads) {
  beamline::Steps planes = all.focus_scan;
  if (planes.from != planes.to) return planes;
  const double last = all.elements.empty() ? 0 : all.elements.back().position;
  planes.from = planes.to = all.screen;
  for (const Spread& own : spreads) {
    const double waist = all.screen + own.waist(),
                 depth = std::max(6 * own.rms_at(own.waist()) / std::sqrt(own.slopes),
                                  1e-5 * (waist - last));
    if (waist > last && waist < last + 10 * std::max(all.screen - last, 1.0))
      std::tie(planes.from, planes.to) = std::pair(
          std::max(std::min(planes.from, waist - depth), last), std::max(planes.to, waist + depth));
  }
  if (planes.from == planes.to) planes.from = last;
  return planes;
}

}  // namespace

Windows windows_for(const Setup& setup, const std::vector<Ray>& rays) {
  const Beamline& all = setup.beamline;
  Windows windows{.points = all.screen_bins()};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const Pair span = all.screen_width[axis] > 0
                          ? Pair{0, all.screen_width[axis]}
                          : span_of(
                                rays, [&](const Ray& ray) { return ray.place[axis]; }, 1e-11);
    std::tie(windows.centre[axis], windows.width[axis]) = std::pair(span[0], span[1]);
  }
  const Pair span = span_of(rays, &Ray::detuning, 1e-9);
  std::tie(windows.centre[2], windows.width[2]) = std::pair(span[0], span[1]);
  windows.counts_for_power = counts_for_the_strongest /
                             (rays.empty() ? 1 : std::ranges::max(rays, {}, &Ray::power).power());
  return windows;
}

void add_screen(const Setup& setup, const Windows& windows, const Tally& tally, double emitted,
                const std::vector<Ray>& first, Result& result) {
  const beamline::Source& source = setup.beamline.source;
  const std::size_t points = windows.points;
  const auto& moments = tally.moments;
  Numbers shares = tally.bins;
  for (double& share : shares) share /= windows.counts_for_power * emitted;
  std::array profiles{Numbers(points), Numbers(points),
                      Numbers(shares.end() - static_cast<std::ptrdiff_t>(points), shares.end())};
  shares.resize(points * points);
  for (std::size_t i = 0; i < shares.size(); ++i) {
    profiles[0][i % points] += shares[i];
    profiles[1][i / points] += shares[i];
  }
  result.arrays["intensity"] = to_array(shares, {points, points});
  const std::array<std::array<std::size_t, 2>, 3> places{{{1, 3}, {2, 4}, {5, 6}}};
  for (std::size_t i = 0; i < (setup.detunings[1] > setup.detunings[0] ? 3 : 2); ++i) {
    const double unit = i < 2 ? 1 : source.spectrum.kev,
                 centre = unit * (windows.centre[i] + (i < 2 ? 0 : 1)),
                 width = unit * windows.width[i];
    const double mean = moments[places[i][0]] / moments[0];
    const std::string name = std::array{"x", "z", "energy"}[i],
                      ending = name + (i < 2 ? "_m" : "_kev");
    result.arrays[name] = bin_middles(centre, width, points);
    if (i == 2) result.arrays["spectrum"] = to_array(profiles[2], {points});
    result.figures["mean_" + ending] = centre + width * mean;
    result.figures["rms_" + ending] =
        width * std::sqrt(std::max(moments[places[i][1]] / moments[0] - mean * mean, 0.0));
    result.figures["fwhm_" + ending] =
        unit * resolved_fwhm(profiles[i], {windows.centre[i], windows.width[i]}, first,
                             [i](const Ray& ray) { return i < 2 ? ray.place[i] : ray.detuning; });
  }
  source.add_flux(moments[0] / emitted, result.figures);
  result.figures["arriving_rays"] = static_cast<std::int64_t>(std::llround(moments[7]));
}

void add_caustic(const Setup& setup, const std::vector<Ray>& rays, Result& result) {
  const Beamline& all = setup.beamline;
  if (rays.size() < 2) return;
  const std::array spreads{Spread(rays, 0), Spread(rays, 1)};
  const beamline::Steps planes = planes_for(all, spreads);
  const double last = all.elements.empty() ? 0 : all.elements.back().position;
  Numbers positions, widths(2 * planes.count), sides, bins(2 * planes.count * usual_points);
  for (std::size_t plane = 0; plane < planes.count; ++plane) positions.push_back(planes.at(plane));
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const double waist = all.screen + spreads[axis].waist();
    result.figures[axis == 0 ? "best_focus_x_m" : "best_focus_z_m"] = waist > last ? waist : NAN;
    const auto at = [&](const Ray& ray, double position) {
      return ray.place[axis] + (position - all.screen) * slope_of(ray, axis);
    };
    const Pair first = span_of(
                   rays, [&](const Ray&ray) { return at(ray, planes.from); }, 1e-11),
               end = span_of(
                   rays, [&](const Ray&ray) { return at(ray, planes.to); }, 1e-11);
    const Pair span{(first[0] + end[0]) / 2,
                    std::max(first[1], end[1]) + std::abs(first[0] - end[0])};
    std::ranges::copy(to_vector<double>(bin_middles(span[0], span[1], usual_points)),
                      std::back_inserter(sides));
    // Of each ray: its place at the screen, its slope and its power.
    std::vector<std::array<double, 3>> lines;
    lines.reserve(rays.size());
    for (const Ray& ray : rays)
      lines.push_back({ray.place[axis], slope_of(ray, axis), ray.power()});
    parallel_each(planes.count, [&](std::size_t plane) {
      const double distance = positions[plane] - all.screen;
      widths[axis * planes.count + plane] = spreads[axis].rms_at(distance);
      Numbers own(usual_points);
      for (const auto& [place, slope, power] : lines) {
        if (const std::size_t bin = bin_of(place + distance * slope, span, usual_points);
            bin < usual_points)
          own[bin] += power;
      }
      for (std::size_t bin = 0; bin < usual_points; ++bin)
        bins[(axis * usual_points + bin) * planes.count + plane] = own[bin];
    });
  }
  if (planes.count == 0) return;
  result.arrays.insert({{"caustic", to_array(bins, {2, usual_points, planes.count})},
                        {"caustic_across", to_array(sides, {2, usual_points})},
                        {"caustic_position", to_array(positions, {planes.count})},
                        {"caustic_rms", to_array(widths, {2, planes.count})}});
}

void add_footprints(const Setup& setup,
                    const std::function<std::vector<Ray>(std::size_t)>& rays_after,
                    Result& result) {
  const auto& elements = setup.beamline.elements;
  Numbers images, axes, positions;
  for (std::size_t i = 0; i < elements.size(); ++i) {
    if (!elements[i].surface()) continue;
    std::vector<Ray> rays = rays_after(i + 1);
    const auto traced = static_cast<double>(rays.size());
    std::erase_if(rays, [](const Ray& ray) { return ray.power() == 0; });
    std::array<Pair, 2> spans{};
    for (std::size_t axis = 0; axis < 2; ++axis) {
      spans[axis] = span_of(
          rays, [&](const Ray& ray) { return ray.footprint[axis]; }, 1e-9);
      std::ranges::copy(
          to_vector<double>(bin_middles(spans[axis][0], spans[axis][1], coarse_points)),
          std::back_inserter(axes));
    }
    images.resize(images.size() + coarse_points * coarse_points);
    for (const Ray& ray : rays) {
      const std::size_t row = bin_of(ray.footprint[0], spans[0], coarse_points),
                        column = bin_of(ray.footprint[1], spans[1], coarse_points);
      if (std::max(row, column) < coarse_points)
        images[(positions.size() * coarse_points + row) * coarse_points + column] +=
            ray.power() / traced;
    }
    positions.push_back(elements[i].position);
  }
  if (positions.empty()) return;
  const std::size_t count = positions.size();
  result.arrays.insert({{"footprints", to_array(images, {count, coarse_points, coarse_points})},
                        {"footprint_axes", to_array(axes, {count, 2, coarse_points})},
                        {"footprint_position", to_array(positions, {count})}});
}

}  // namespace beamcl::trace
