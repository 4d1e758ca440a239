#include "calibrate/fit/refinement.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "calibrate/fit/pose_fit.hpp"

namespace beamcl::calibrate {
namespace {

// In standard deviations.
constexpr double cauchy_scale = 2.4;
constexpr double outlier = 4;
// In pixels: what the pixels' grid alone does to a point.
constexpr double least_error = 0.02;

double robust_deviation(Numbers values) {
  for (double& value : values) value = std::abs(value);
  std::ranges::nth_element(values, values.begin() + std::ssize(values) / 2);
  return 1.4826 * values[values.size() / 2];
}

// The parameters are the distance, the wavelength if it is free, and the rest of each view's pose.
class JointFit {
 public:
  JointFit(const std::vector<View>& views, const Numbers& angles, Estimate start, Freedom freedom)
      : views_(views), angles_(angles), start_(std::move(start)), freedom_(freedom) {
    for (Pose& pose : start_.poses) pose.slope *= freedom.of_tilt ? 1 : 0;
  }

  std::size_t parameters() const { return shared() + own() * views_.size(); }

  Estimate estimate_at(std::span<const double> parameters) const {
    Estimate estimate{{}, start_.stretch * (freedom_.of_wavelength ? std::exp(parameters[1]) : 1)};
    const double first = start_.poses[0].distance * std::exp(parameters[0]);
    for (std::size_t i = 0; i < views_.size(); ++i) {
      std::array<double, pose_parameters> change{};
      std::ranges::copy(parameters.subspan(shared() + own() * i, own()), change.begin());
      const double distance = first + views_[i].stage_position - views_[0].stage_position;
      change[4] = std::log(std::max(distance, 1.0) / start_.poses[i].distance);
      estimate.poses.push_back(moved(start_.poses[i], change, views_[i].pattern->diagonal()));
    }
    return estimate;
  }

  Numbers offsets_at(std::span<const double> parameters) const {
    const Estimate estimate = estimate_at(parameters);
    const Numbers angles = Refinement{estimate}.angles_of(angles_);
    Numbers offsets;
    for (std::size_t i = 0; i < views_.size(); ++i) {
      const Cones cones = views_[i].pattern->cones(estimate.poses[i]);
      for (const RingPoint& point : views_[i].points)
        offsets.push_back(cones.at(point.place).offset_from(angles[point.ring]));
    }
    return offsets;
  }

 private:
  std::size_t shared() const { return freedom_.of_wavelength ? 2 : 1; }
  std::size_t own() const { return freedom_.of_tilt ? 4 : 2; }

  const std::vector<View>& views_;
  const Numbers& angles_;
  Estimate start_;
  Freedom freedom_;
};

// Grains lie off the sample's middle, and modules off their places, so points scatter by more than
// their own errors say.
Numbers errors_of(const std::vector<View>& views, const Numbers& offsets) {
  const double scatter = std::max(0.7 * robust_deviation(offsets), least_error);
  Numbers errors, ratios;
  for (const View& view : views) {
    for (const RingPoint& point : view.points) {
      errors.push_back(std::hypot(point.error, scatter));
      ratios.push_back(offsets[ratios.size()] / errors.back());
    }
  }
  const double factor = std::max(robust_deviation(ratios), 0.5);
  for (double& error : errors) error *= factor;
  return errors;
}

// Where points scatter by more than their noise, as modules out of place make them, neighbours
// share their error. A long ring then says no more than a short one, and the first rings, where
// samples scatter most, go before the later ones.
Numbers weights_of(const std::vector<View>& views, const Numbers& offsets) {
  Numbers noise, lengths;
  for (const View& view : views) {
    std::map<std::size_t, double> of_rings;
    for (const RingPoint& point : view.points) ++of_rings[point.ring];
    for (const RingPoint& point : view.points) {
      noise.push_back(point.error);
      lengths.push_back(of_rings[point.ring] * static_cast<double>(point.ring + 4));
    }
  }
  const double shared =
      std::max(1 - std::pow(2 * robust_deviation(noise) / robust_deviation(offsets), 2), 0.0);
  const double mean =
      std::reduce(lengths.begin(), lengths.end()) / static_cast<double>(lengths.size());
  for (double& length : lengths)
    length = 1 / std::sqrt(std::lerp(1.0, std::max(length / mean, 0.1), shared));
  return lengths;
}

void summarise(const std::vector<View>& views, const Numbers& offsets, const Numbers& errors,
               Refinement& result) {
  struct Sums {
    double weight = 0, offset = 0;
  };
  std::map<std::pair<const View*, std::size_t>, Sums> of_rings;
  std::set<std::size_t> rings;
  double squares = 0, inliers = 0;
  std::size_t i = 0;
  for (const View& view : views) {
    Numbers& own = result.offsets.emplace_back();
    for (const RingPoint& point : view.points) {
      const double offset = own.emplace_back(offsets[i]), error = errors[i++];
      if (std::abs(offset) > outlier * error) continue;
      Sums& sums = of_rings[{&view, point.ring}];
      sums.weight += 1 / (error * error);
      sums.offset += offset / (error * error);
      rings.insert(point.ring);
      squares += offset * offset;
      ++inliers;
    }
  }
  double excess = 0, weight = 0;
  for (const auto& [ring, sums] : of_rings) {
    excess += sums.offset * sums.offset / sums.weight - 1;
    weight += sums.weight;
  }
  result.rms = std::sqrt(squares / inliers);
  result.ring_error = std::sqrt(std::max(excess, 0.0) / weight);
  result.rings = rings.size();
}

}  // namespace

Numbers Refinement::angles_of(Numbers angles) const {
  for (double& angle : angles) angle = at_other_wavelength(angle, best.stretch);
  return angles;
}

Refinement refine(const std::vector<View>& views, const Numbers& angles, const Estimate& start,
                  Freedom freedom) {
  Refinement result{start};
  Numbers offsets, errors;
  for (int round = 0; round < 3; ++round) {
    const JointFit fit(views, angles, result.best, freedom);
    offsets = fit.offsets_at(Numbers(fit.parameters()));
    errors = errors_of(views, offsets);
    const Numbers weights = weights_of(views, offsets);
    const auto residuals = [&](std::span<const double> parameters, std::span<double> values) {
      const Numbers own = fit.offsets_at(parameters);
      for (std::size_t i = 0; i < own.size(); ++i)
        values[i] = weights[i] * robust(own[i] / errors[i], cauchy_scale);
    };
    const LeastSquares problem{fit.parameters(), errors.size(), residuals};
    const Numbers solution = problem.solve(30);
    result.best = fit.estimate_at(solution);
    if (round < 2) continue;
    offsets = fit.offsets_at(solution);
    for (Numbers changed : problem.deviations(solution)) {
      std::ranges::transform(changed, solution, changed.begin(), std::plus());
      result.deviated.push_back(fit.estimate_at(changed));
    }
  }
  summarise(views, offsets, errors, result);
  return result;
}

double uncertainty_of(const Refinement& refinement, const std::vector<View>& views) {
  double largest = 0;
  for (std::size_t i = 0; i < views.size(); ++i) {
    const Pattern& pattern = *views[i].pattern;
    for (const Place place : pattern.spread()) {
      const Scattering best = pattern.cones(refinement.best.poses[i]).at(place);
      double variance = 0;
      for (const Estimate& other : refinement.deviated) {
        const double angle = pattern.cones(other.poses[i]).at(place).angle;
        variance += std::pow(
            best.offset_from(at_other_wavelength(angle, refinement.best.stretch / other.stretch)),
            2);
      }
      largest = std::isfinite(variance) ? std::max(largest, std::sqrt(variance)) : HUGE_VAL;
    }
  }
  return largest;
}

}  // namespace beamcl::calibrate
