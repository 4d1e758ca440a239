#include "calibrate/search/pose_search.hpp"

#include <algorithm>
#include <numbers>

#include "base/parallel.hpp"
#include "kernels/calibrate/pose_scores.cl.hpp"

namespace beamcl::calibrate {
namespace {

constexpr double usual_slant = 0.06;
constexpr std::size_t most_chords = 2048;
constexpr std::size_t poses_at_once = 1 << 16;

Place turned_by(int step, int steps) {
  return std::polar(1.0, 2 * std::numbers::pi * step / steps);
}

// The kernel's lengths are in diagonals from the middle, which single precision holds well.
std::vector<float> pack_chords(const Pattern& pattern, const std::vector<Chord>& chords) {
  std::vector<float> packed(4 * chords.size());
  for (std::size_t i = 0; i < chords.size(); ++i) {
    const auto [a, b] = chords[i];
    const Place middle = ((a + b) / 2.0 - pattern.middle()) / pattern.diagonal();
    const Place along = (b - a) / length_of(b - a);
    const std::array parts{middle.real(), middle.imag(), along.real(), along.imag()};
    for (std::size_t k = 0; k < parts.size(); ++k)
      packed[k * chords.size() + i] = static_cast<float>(parts[k]);
  }
  return packed;
}

double gold_score(const Pose& pose, const std::vector<Chord>& chords) {
  const Cones cones(pose);
  double sum = 0;
  for (const auto& [a, b] : chords) {
    const double slant = dot(cones.at((a + b) / 2.0).outwards, b - a) / length_of(b - a);
    sum += 1 / (1 + slant * slant / (usual_slant * usual_slant));
  }
  return sum / static_cast<double>(chords.size());
}

}  // namespace

PoseSearch::PoseSearch(const Devices& devices) {
  for (const auto& device : devices) {
    const auto floats = [&](std::size_t count) { return device->allocate(count * sizeof(float)); };
    devices_.push_back(
        {device.get(),
         Program(*device, {{"SLANT", usual_slant}}, {kernels::pose_scores}).kernel("score_poses"),
         floats(4 * poses_at_once), floats(poses_at_once), floats(4 * most_chords),
         floats(poses_at_once)});
  }
}

Numbers PoseSearch::scores(const Pattern& pattern, const std::vector<Pose>& poses,
                           const std::vector<Chord>& chords) {
  const std::vector<Chord> used = some_of(chords, std::min(most_chords, chords.size() / 8 * 8));
  Numbers all(poses.size());
  if (used.empty()) return all;
  if (devices_.empty()) {
    parallel_each(poses.size(), [&](std::size_t i) { all[i] = gold_score(poses[i], used); });
    return all;
  }
  const auto batches =
      pieces({0, poses.size()}, std::min(poses_at_once, ceil_div(poses.size(), devices_.size())));
  run_threads(devices_.size(), [&](std::size_t index) {
    OnDevice& own = devices_[index];
    own.device->write(own.chords, pack_chords(pattern, used));
    for (std::size_t batch = index; batch < batches.size(); batch += devices_.size()) {
      const auto [first, count] = batches[batch];
      std::vector<float> places, heights, found(count);
      for (const Pose& pose : std::span(poses).subspan(first, count)) {
        const Place foot = (pose.foot() - pattern.middle()) / pattern.diagonal();
        const Place beam = pose.slope * pose.height() / pose.distance;
        for (const double part : {foot.real(), foot.imag(), beam.real(), beam.imag()})
          places.push_back(static_cast<float>(part));
        heights.push_back(static_cast<float>(pose.height() / pattern.diagonal()));
      }
      own.device->write(own.poses, places);
      own.device->write(own.heights, heights);
      own.kernel(Grid::covering(count, own.device->group_size(64)), own.poses, own.heights, count,
                 own.chords, used.size() / 8, own.scores);
      own.device->read(own.scores, found);
      std::ranges::copy(found, &all[first]);
    }
  });
  return all;
}

std::vector<Pose> poses_everywhere(const Pattern& pattern) {
  const double diagonal = pattern.diagonal();
  std::vector<Place> centres;
  constexpr int half_side = 18;
  for (int row = -half_side; row <= half_side; ++row) {
    for (int column = -half_side; column <= half_side; ++column) {
      if (std::hypot(row, column) <= half_side)
        centres.push_back(Place(row, column) * (0.55 / half_side));
    }
  }
  for (int shell = 0; shell < 10; ++shell) {
    for (int step = 0; step < 72; ++step)
      centres.push_back(0.6 * std::pow(1.1 + 0.025 * shell, shell) *
                        turned_by(2 * step + shell, 144));
  }
  // The slope and the distance in diagonals. At small tilts only their ratio shows.
  constexpr std::array<std::array<double, 2>, 8> tilts{
      {{0.2, 1}, {0.3, 0.6}, {0.35, 0.3}, {0.6, 3}, {0.65, 0.8}, {1.1, 2}, {1.1, 0.6}, {2, 1.5}}};
  std::vector<Pose> poses;
  for (const Place place : centres) {
    const Place centre = pattern.middle() + diagonal * place;
    const double away = std::max(1.0, length_of(place));
    poses.push_back({centre, 0, away * diagonal});
    for (const auto& [slope, distance] : tilts) {
      for (int step = 0; step < 12; ++step) {
        // A detector that stands aside faces the sample more or less.
        const Place towards = turned_by(step, 12);
        if (length_of(place) < 0.55 || dot(towards, place) > 0.4 * length_of(place))
          poses.push_back({centre, slope * towards, distance * away * diagonal});
      }
    }
  }
  return poses;
}

std::vector<Pose> poses_around(const Pattern& pattern, const Pose& guess) {
  std::vector<Pose> poses;
  for (int row = -3; row <= 3; ++row) {
    for (int column = -3; column <= 3; ++column)
      poses.push_back({guess.centre + Place(row, column) * pattern.diagonal() / 50.0, guess.slope,
                       guess.distance});
  }
  return poses;
}

std::vector<Pose> best_poses(const Pattern& pattern, const std::vector<Pose>& poses,
                             const Numbers& scores, std::size_t most) {
  std::vector<std::size_t> order = indices_in({0, poses.size()});
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return scores[i]; });
  std::vector<Pose> best;
  for (std::size_t rank = 0; rank < order.size() && best.size() < most; ++rank) {
    const Pose& pose = poses[order[rank]];
    const double reach =
        0.08 * pattern.diagonal() + 0.2 * length_of(pose.centre - pattern.middle());
    const auto is_alike = [&](const Pose& other) {
      return length_of(other.centre - pose.centre) < reach &&
             length_of(other.slope - pose.slope) < 0.5;
    };
    if (std::ranges::none_of(best, is_alike)) best.push_back(pose);
  }
  return best;
}

}  // namespace beamcl::calibrate
