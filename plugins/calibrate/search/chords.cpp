#include "calibrate/search/chords.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "calibrate/fit/pose_fit.hpp"

namespace beamcl::calibrate {
namespace {

constexpr std::size_t most_anchors = 1200;
// In binned pixels.
constexpr double shortest_chord = 5;
constexpr double chord_along_crest = 28;
constexpr double first_long_chord = 64;
constexpr double same_ring = 2;
// The sine of the angle between a chord and a crest.
constexpr double most_slant = 0.2;
constexpr std::size_t neighbours_of_a_spot = 5;

double slant_of(Place tangent, Place way) {
  return std::abs(dot(tangent * Place(0, 1), way)) / length_of(way);
}

std::vector<Chord> chords_from(const Peak& anchor, const Peaks& peaks) {
  std::vector<std::pair<double, const Peak*>> near;
  for (const Peak& other : peaks.all) {
    const double squared = std::norm(other.place - anchor.place);
    if (squared > std::pow(shortest_chord * peaks.binning, 2)) near.emplace_back(squared, &other);
  }
  const auto end = near.begin() + std::min<std::ptrdiff_t>(std::ssize(near), 48);
  std::ranges::partial_sort(near, end);
  near.erase(end, near.end());
  std::vector<Chord> chords;
  for (const auto& [squared, other] : near) {
    const Place way = other->place - anchor.place;
    // A chord meets its circle at the same angle at both ends.
    if (anchor.tangent != 0.0 && squared < std::pow(chord_along_crest * peaks.binning, 2) &&
        std::max(slant_of(anchor.tangent, way), slant_of(other->tangent, way)) < most_slant &&
        std::abs(dot(anchor.tangent * Place(0, 1), way)) < 2.5 * peaks.binning)
      chords = {{anchor.place, other->place}};
  }
  if (!chords.empty()) return chords;
  for (const auto& [squared, other] :
       std::span(near).first(std::min(near.size(), neighbours_of_a_spot)))
    chords.push_back({anchor.place, other->place});
  return chords;
}

double misfit_of(const Cones& cones, const Chord& chord) {
  const Scattering a = cones.at(chord[0]), b = cones.at(chord[1]);
  return 2 * (a.angle - b.angle) / (a.rate + b.rate);
}

// A partner is drawn from all that are near enough, since the nearest would only confirm the pose.
std::vector<Chord> long_chords(const Cones& cones, const Peaks& peaks, double length) {
  std::vector<std::pair<Scattering, Place>> sorted;
  for (const Peak& peak : peaks.all) sorted.emplace_back(cones.at(peak.place), peak.place);
  const auto angle_of_peak = [](const auto& peak) { return peak.first.angle; };
  std::ranges::sort(sorted, {}, angle_of_peak);
  std::vector<Chord> chords;
  std::vector<Place> partners;
  for (const auto& [own, place] : some_of(sorted, most_anchors)) {
    const double reach = same_ring * peaks.binning * own.rate;
    partners.clear();
    for (auto other = std::ranges::lower_bound(sorted, own.angle - reach, {}, angle_of_peak);
         other != sorted.end() && other->first.angle < own.angle + reach; ++other) {
      const double way = length_of(other->second - place);
      if (way < length && way > length / 3) partners.push_back(other->second);
    }
    if (!partners.empty())
      chords.push_back({place, partners[chords.size() * 7919 % partners.size()]});
  }
  return chords;
}

}  // namespace

std::vector<Chord> short_chords(const Peaks& peaks) {
  const std::vector<Peak> anchors = some_of(peaks.all, most_anchors);
  std::vector<std::vector<Chord>> of_anchors(anchors.size());
  parallel_each(anchors.size(),
                [&](std::size_t i) { of_anchors[i] = chords_from(anchors[i], peaks); });
  std::vector<Chord> chords;
  for (const auto& own : of_anchors) chords.insert(chords.end(), own.begin(), own.end());
  return chords;
}

Pose fit_to_chords(const Pattern& pattern, const std::vector<Chord>& chords, Pose pose,
                   double tolerance) {
  const auto residuals = [&](std::span<const double> parameters, std::span<double> values) {
    const Pose tried = moved(pose, parameters, pattern.diagonal());
    const Cones cones = pattern.cones(tried);
    for (std::size_t i = 0; i < chords.size(); ++i) {
      // Most chords of a spotty image join two rings, so this loss is bounded.
      const double misfit = misfit_of(cones, chords[i]) / tolerance;
      values[i] = misfit / std::sqrt(1 + misfit * misfit);
    }
    // Chords say little of the distance, so it stays unless they do.
    const std::array priors{parameters[4], tried.slope.real() / 2, tried.slope.imag() / 2};
    std::ranges::copy(priors, values.end() - priors.size());
  };
  return moved(pose, LeastSquares{pose_parameters, chords.size() + 3, residuals}.solve(12),
               pattern.diagonal());
}

Pose follow_rings(const Pattern& pattern, const Peaks& peaks, Pose pose) {
  for (int round = 0;; ++round) {
    const double length = first_long_chord * peaks.binning * std::pow(2, round);
    const std::vector<Chord> chords =
        long_chords(pattern.cones(pose), peaks, std::min(length, pattern.diagonal()));
    if (chords.size() > 20) pose = fit_to_chords(pattern, chords, pose, peaks.binning);
    if (length > pattern.diagonal()) return pose;
  }
}

}  // namespace beamcl::calibrate
