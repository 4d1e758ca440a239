// One clear ring is taken for each of the calibrant's in turn, and a second for those near where it
// then falls. The two fix the pose, and the other rings judge it.
#include "calibrate/search/indexing.hpp"

#include <algorithm>
#include <numeric>

#include "base/parallel.hpp"
#include "calibrate/fit/pose_fit.hpp"

namespace beamcl::calibrate {
namespace {

constexpr std::size_t most_fitted_rings = 14;
constexpr std::size_t most_first_indices = 64;
// In binned pixels: the usual error of a ring's place, and how far it may be from its match.
constexpr double usual_offset = 0.3;
constexpr double loose_match = 3;
constexpr double tight_match = 1.2;
constexpr double blending = 4;
// The chances that a ring is not the calibrant's, and that one of its own is too faint.
constexpr double foreign_share = 0.1;
constexpr double faint_share = 0.4;
// Of a guessed distance, and of a wavelength that is refined.
constexpr double guess_error = 0.15;
constexpr double wavelength_error = 0.03;

struct Trial {
  Pose pose;
  double stretch = 1;
  // By seen ring: the calibrant's angle, or 0 for a ring that is only round.
  Numbers angles;
  // Of the fitted rings' places, in pixels.
  double rms = 0;
};

class Indexer {
 public:
  Indexer(const IndexingTask& task, const Numbers& angles)
      : task_(task), angles_(angles), fitted_(indices_in({0, task.rings.size()})) {
    std::ranges::stable_sort(fitted_, std::greater(),
                             [&](std::size_t i) { return task.rings[i].peaks; });
    fitted_.resize(std::min(fitted_.size(), most_fitted_rings));
    std::ranges::sort(fitted_);
    round_ = fit({task.pose, 1, Numbers(task.rings.size())}, false);
  }

  // Inner rings lie furthest apart.
  std::vector<std::size_t> anchors() const {
    std::vector<std::size_t> clear;
    for (std::size_t i = 0; i < task_.rings.size() && clear.size() < 6; ++i) {
      if (task_.rings[i].weight > 0.7) clear.push_back(i);
    }
    std::ranges::stable_sort(clear, std::greater(),
                             [&](std::size_t i) { return task_.rings[i].peaks; });
    return clear;
  }

  std::vector<Indexing> try_index(std::size_t first, std::size_t index,
                                  std::span<const std::size_t> seconds) const {
    Trial start = round_;
    const double shrink = mean_of(start.pose, first).angle / angles_[index];
    start.pose.distance *= shrink;
    start.pose.slope *= std::min(shrink, 3 / (length_of(start.pose.slope) + 1e-9));
    start.angles[first] = angles_[index];
    start = fit(start, false);
    std::vector<Indexing> found;
    if (!keeps_shapes(start)) return found;
    for (const std::size_t second : seconds) {
      if (second == first) continue;
      const double expected = mean_of(start.pose, second).angle;
      const std::size_t nearest = nearest_ring(angles_, expected);
      for (const int side : {-1, 1}) {
        for (std::size_t other = nearest + (side > 0 ? 1 : 0), tries = 0;
             other < angles_.size() && tries < 3; other += side, ++tries) {
          if (other == index ||
              std::abs(angles_[other] - expected) > 0.5 * std::abs(expected - angles_[index]))
            break;
          Trial pair = start;
          pair.angles[second] = angles_[other];
          pair = fit(pair, task_.frees_wavelength);
          if (!keeps_shapes(pair)) break;
          found.push_back(judge(grow(pair)));
        }
      }
    }
    return found;
  }

 private:
  Scattering mean_of(const Pose& pose, std::size_t ring) const {
    const Cones cones = task_.pattern.cones(pose);
    const std::vector<Place>& places = task_.rings[ring].places;
    Scattering mean{0, 0, 0};
    for (const Place place : places) {
      const Scattering own = cones.at(place);
      mean.angle += own.angle / static_cast<double>(places.size());
      mean.rate += own.rate / static_cast<double>(places.size());
    }
    return mean;
  }

  bool keeps_shapes(const Trial& trial) const {
    return trial.rms < 1.5 * round_.rms + 0.35 * task_.binning;
  }

  Trial fit(Trial trial, bool frees_wavelength) const {
    std::vector<std::size_t> rings = fitted_;
    for (std::size_t ring = 0; ring < trial.angles.size(); ++ring) {
      if (trial.angles[ring] > 0 && rings.size() < most_fitted_rings + 4 &&
          std::ranges::count(fitted_, ring) == 0)
        rings.push_back(ring);
    }
    std::size_t count = 0;
    for (const std::size_t ring : rings) count += task_.rings[ring].places.size();
    const auto stretch_by = [&](std::span<const double> parameters) {
      return trial.stretch * (frees_wavelength ? std::exp(parameters[pose_parameters]) : 1);
    };
    const auto residuals = [&](std::span<const double> parameters, std::span<double> values) {
      const Cones cones =
          task_.pattern.cones(moved(trial.pose, parameters, task_.pattern.diagonal()));
      auto next = values.begin();
      std::vector<Scattering> seen;
      for (const std::size_t ring : rings) {
        seen.clear();
        double angle = 0;
        for (const Place place : task_.rings[ring].places)
          angle += seen.emplace_back(cones.at(place)).angle;
        angle = trial.angles[ring] > 0
                    ? at_other_wavelength(trial.angles[ring], stretch_by(parameters))
                    : angle / static_cast<double>(seen.size());
        for (const Scattering& own : seen)
          *next++ = task_.rings[ring].weight * own.offset_from(angle);
      }
      *next++ = 0.1 * task_.binning * parameters[4];
      *next = 0.5 * task_.binning * std::log(stretch_by(parameters)) / wavelength_error;
    };
    const LeastSquares problem{pose_parameters + (frees_wavelength ? 1 : 0), count + 2, residuals};
    const Numbers solution = problem.solve(10);
    Numbers values(problem.count);
    residuals(solution, values);
    trial.rms =
        std::sqrt(std::inner_product(values.begin(), values.end() - 2, values.begin(), 0.0) /
                  static_cast<double>(count));
    trial.stretch = stretch_by(solution);
    trial.pose = moved(trial.pose, solution, task_.pattern.diagonal());
    return trial;
  }

  struct Match {
    std::size_t index;
    // In pixels. The spacing is that of the calibrant's rings there.
    double offset;
    double spacing;
    // To its nearest neighbour.
    double gap;
  };

  Match match_of(const Trial& trial, std::size_t ring) const {
    const Scattering mean = mean_of(trial.pose, ring);
    const double angle = at_other_wavelength(mean.angle, 1 / trial.stretch);
    const std::size_t index = nearest_ring(angles_, angle);
    const std::size_t low = index - std::min<std::size_t>(index, 2),
                      high = std::min(index + 2, angles_.size() - 1);
    const double gap =
        std::min(index > 0 ? angles_[index] - angles_[index - 1] : HUGE_VAL,
                 index + 1 < angles_.size() ? angles_[index + 1] - angles_[index] : HUGE_VAL);
    return {index, (angle - angles_[index]) / mean.rate,
            (angles_[high] - angles_[low]) / static_cast<double>(high - low) / mean.rate,
            gap / mean.rate};
  }

  Trial grow(Trial trial) const {
    for (const double tolerance : {loose_match, tight_match}) {
      Numbers angles(trial.angles.size());
      for (std::size_t ring = 0; ring < angles.size(); ++ring) {
        const auto [index, offset, spacing, gap] = match_of(trial, ring);
        if (std::abs(offset) < std::min(tolerance * task_.binning, 0.25 * spacing) &&
            gap > blending * task_.binning)
          angles[ring] = angles_[index];
      }
      if (angles == trial.angles || std::ranges::count(angles, 0.0) + 2 > std::ssize(angles))
        continue;
      trial.angles = angles;
      trial = fit(trial, task_.frees_wavelength);
    }
    return trial;
  }

  Indexing judge(const Trial& trial) const {
    Indexing result{trial.pose, trial.stretch, 0};
    const double width = usual_offset * task_.binning;
    std::vector<bool> is_seen(angles_.size());
    std::size_t outermost = 0;
    std::vector<Scattering> means;
    for (std::size_t ring = 0; ring < task_.rings.size(); ++ring) {
      const auto [index, offset, spacing, gap] = match_of(trial, ring);
      const double weight = task_.rings[ring].weight;
      means.push_back(mean_of(trial.pose, ring));
      if (index + 1 == angles_.size() && offset > spacing / 2) continue;
      // Student's distribution, whose tails allow for rings that blend.
      const double own_width = gap < blending * task_.binning ? width + gap / 3 : width;
      const double density =
          std::pow(1 + std::pow(offset / own_width, 2) / 3, -2) / (2.72 * own_width);
      const bool is_new = !is_seen[index];
      result.score +=
          weight * std::log(foreign_share + (is_new ? (1 - foreign_share) *
                                                          std::max(spacing * density,
                                                                   spacing < 4 * width ? 1.0 : 0.0)
                                                    : 0));
      if (std::abs(offset) > tight_match * task_.binning || !is_new) {
        result.unexplained += weight > 0.7 && spacing > 6 * task_.binning ? 1 : 0;
        continue;
      }
      is_seen[index] = true;
      ++result.matched;
      if (weight > 0.7) outermost = index;
    }
    const Cones cones = task_.pattern.cones(trial.pose);
    double innermost = HUGE_VAL;
    for (const Place place : task_.pattern.spread())
      innermost = std::min(innermost, cones.at(place).angle);
    // A ring that lies close to a seen one may have blended with it.
    for (std::size_t index = 0; index < outermost; ++index) {
      const auto hides = [&](const Scattering& seen) {
        return std::abs(seen.offset_from(at_other_wavelength(angles_[index], trial.stretch))) <
               blending * task_.binning;
      };
      if (angles_[index] * trial.stretch > innermost && std::ranges::none_of(means, hides))
        ++result.missing;
    }
    result.score += static_cast<double>(result.missing) * std::log(faint_share);
    result.score -= static_cast<double>(fitted_.size()) *
                    std::max(trial.rms * trial.rms - round_.rms * round_.rms, 0.0) /
                    (width * width);
    result.score -= std::pow(std::log(trial.stretch) / wavelength_error, 2) / 2;
    if (task_.guessed_height)
      result.score -= std::min(
          std::pow(std::log(trial.pose.height() / *task_.guessed_height) / guess_error, 2) / 2,
          8.0);
    return result;
  }

  const IndexingTask& task_;
  const Numbers& angles_;
  // The clearest rings.
  std::vector<std::size_t> fitted_;
  // With no ring indexed.
  Trial round_;
};

// Whether they give most rings the same index.
bool agree(const IndexingTask& task, const Numbers& angles, const Indexing& a, const Indexing& b) {
  const auto differs = [&](const SeenRing& ring) {
    const auto index_by = [&](const Indexing& own) {
      const double angle = task.pattern.cones(own.pose).at(ring.places[0]).angle;
      return nearest_ring(angles, at_other_wavelength(angle, 1 / own.stretch));
    };
    return index_by(a) != index_by(b);
  };
  return 2 * std::ranges::count_if(task.rings, differs) < std::ssize(task.rings) &&
         std::abs(std::log(a.pose.distance * a.stretch / (b.pose.distance * b.stretch))) < 0.05;
}

}  // namespace

std::size_t nearest_ring(const Numbers& angles, double angle) {
  const auto above = std::lower_bound(angles.begin(), angles.end() - 1, angle);
  return static_cast<std::size_t>(above - angles.begin()) -
         (above != angles.begin() && angle - above[-1] < *above - angle ? 1 : 0);
}

Indexing index_rings(const IndexingTask& task, const Numbers& angles) {
  if (task.rings.size() < 2 || angles.size() < 2) return {};
  const Indexer indexer(task, angles);
  const std::vector<std::size_t> anchors = indexer.anchors();
  std::vector<std::size_t> seconds(
      anchors.begin(), anchors.begin() + std::min<std::ptrdiff_t>(std::ssize(anchors), 3));
  if (seconds.size() < 2) seconds = indices_in({0, std::min<std::size_t>(task.rings.size(), 4)});
  std::vector<Indexing> all;
  Indexing best;
  for (const std::size_t first :
       std::span(anchors).first(std::min<std::size_t>(anchors.size(), 3))) {
    std::vector<std::vector<Indexing>> found(std::min(angles.size(), most_first_indices));
    parallel_each(found.size(), [&](std::size_t index) {
      found[index] = indexer.try_index(first, index, seconds);
    });
    for (const auto& some : found)
      std::ranges::copy_if(some, std::back_inserter(all),
                           [](const Indexing& own) { return std::isfinite(own.score); });
    if (all.empty()) continue;
    best = std::ranges::max(all, {}, &Indexing::score);
    if (best.matched >= 5 && best.unexplained == 0 && best.score > 10) break;
  }
  for (const Indexing& other : all) {
    if (other.score <= best.rival_score || agree(task, angles, other, best)) continue;
    best.rival_score = other.score;
    best.rival_distance = other.pose.height();
  }
  return best;
}

}  // namespace beamcl::calibrate
