#include "tomo/align/alignment.hpp"

#include <numbers>
#include <numeric>

#include "base/parallel.hpp"
#include "base/statistics.hpp"
#include "tomo/align/levels.hpp"
#include "tomo/align/steps.hpp"
#include "tomo/axis/find_axis.hpp"

namespace beamcl::tomo {
namespace {

// In a round's pixels: the longest step, and root mean squares of all views' steps.
constexpr double longest_step = 1.5;
constexpr double linear_step = 0.1;
constexpr double settled_step = 0.004;
constexpr double doubtful_step = 0.05;
constexpr std::size_t least_rounds = 3;
constexpr std::size_t least_views_for_tilt = 24;
// In pixels: a tilt that moves no feature further cannot be told from none.
constexpr double negligible_lean = 0.1;
// Only an isolated sample's broad shape tells a smooth drift, and noise in finer views would bend
// it.
constexpr std::size_t most_columns_for_drift = 200;
constexpr std::size_t drift_degree = 6;

double rms_of(const Numbers& values) {
  return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) /
                   static_cast<double>(values.size()));
}

// Takes the first `count` functions of the best fit off one axis of the shifts, and gives all
// weights.
Numbers take_off(const std::vector<Numbers>& functions, std::size_t count, std::size_t axis,
                 std::vector<Shift>& shifts) {
  Numbers values;
  for (const Shift& shift : shifts) values.push_back(shift[axis]);
  Numbers weights = fit_weights(functions, values);
  for (std::size_t k = 0; k < count; ++k) {
    for (std::size_t view = 0; view < shifts.size(); ++view)
      shifts[view][axis] -= weights[k] * functions[k][view];
  }
  return weights;
}

class Aligner {
 public:
  Aligner(const Workplace& workplace, const Problem& problem, const AlignmentLevels& levels,
          RotationAxis start)
      : workplace_(workplace),
        problem_(problem),
        levels_(levels),
        axis_(std::move(start)),
        drifts_(drift_degree + 1) {
    const auto [least, most] = std::ranges::minmax(problem.angles);
    for (const double angle : problem.angles) {
      sinusoid_[0].push_back(std::cos(angle));
      sinusoid_[1].push_back(std::sin(angle));
      sinusoid_[2].push_back(1);
      const double turn =
          std::acos(std::clamp(2 * (angle - least) / (most - least) - 1, -1.0, 1.0));
      for (std::size_t k = 0; k < drifts_.size(); ++k)
        drifts_[k].push_back(std::cos(static_cast<double>(k) * turn));
    }
    axis_.shifts.resize(problem.views());
    if (levels.is_isolated && levels.is_positive) start_from_centres_of_mass();
  }

  const RotationAxis& axis() const { return axis_; }
  const Numbers& seconds() const { return seconds_; }

  // True if it has set the axis upright, so that the shifts must be matched again.
  bool drop_negligible_tilt() {
    if (!seeks_tilt_ || axis_.tilt == 0 || std::abs(axis_.tilt) * lever_ > negligible_lean)
      return false;
    axis_.tilt = 0;
    seeks_tilt_ = false;
    return true;
  }

  // Gives the size of the last step, or nothing if it was stopped.
  std::optional<double> match(const BinnedViews& views, const std::function<bool()>& go_on) {
    const RadonGeometry geometry{problem_.angles, views.frame()[1], views.frame()[1]};
    MatchDesign design{geometry, ViewFilter::ramp(geometry, RampWindow::hann, problem_.weights),
                       static_cast<double>(views.bin[0]) / static_cast<double>(views.bin[1]),
                       levels_.is_positive};
    design.filter.edge_padding = true;
    const auto matcher = workplace_.devices.empty()
                             ? make_gold_matcher(views, design)
                             : make_device_matcher(*workplace_.devices[0], views, design);
    Accelerator accelerate;
    Numbers moved(2 * problem_.views() + 1), step;
    seconds_.clear();
    for (std::size_t round = 1; round <= problem_.options.align_rounds; ++round) {
      if (!go_on()) return std::nullopt;
      Stopwatch watch;
      step = plain_step(
          views,
          matcher->products(Warp::of(axis_, problem_.frame, problem_.views()).binned(views.bin)));
      if (rms_of(step) > linear_step) accelerate.forget();
      step = accelerate(moved, step);
      double longest = std::abs(step.back()) / std::sqrt(2 * problem_.views());
      for (const double value : std::span(step).first(step.size() - 1))
        longest = std::max(longest, std::abs(value));
      for (double& value : step) value /= std::max(1.0, longest / longest_step);
      std::ranges::transform(moved, step, moved.begin(), std::plus());
      take(views, step);
      seconds_.push_back(watch.lap());
      if (round >= least_rounds && rms_of(step) < settled_step) break;
    }
    fix_gauge();
    return rms_of(step);
  }

 private:
  // They follow a sinusoid, however far the views have moved.
  void start_from_centres_of_mass() {
    const std::vector<Shift> centres = centres_of_mass(levels_.binnings[0]);
    if (std::ranges::any_of(centres, [](const Shift& own) { return std::isnan(own[0]); })) return;
    for (std::size_t view = 0; view < centres.size(); ++view)
      axis_.shifts[view] = {problem_.frame[0] < least_matched_rows ? 0 : centres[view][0],
                            centres[view][1] - axis_.centre};
    fix_gauge();
  }

  // A sinusoid across the axis, and a constant along it, only move the volume.
  void fix_gauge() {
    take_off({sinusoid_[2]}, 1, 0, axis_.shifts);
    const double offset = take_off(sinusoid_, problem_.options.center ? 2 : 3, 1, axis_.shifts)[2];
    if (!problem_.options.center) axis_.centre += offset;
  }

  // A tilt counts by how far it moves the frame's side, in all views together.
  double tilt_weight(const BinnedViews& views) const {
    return static_cast<double>(views.frame()[1]) / 2 * std::sqrt(2 * problem_.views());
  }

  bool finds_tilt(const BinnedViews& views) const {
    return seeks_tilt_ && levels_.is_isolated && problem_.views() >= least_views_for_tilt &&
           views.frame()[0] >= least_rows_for_tilt;
  }

  // Each view's rows and columns, and then the tilt.
  Numbers plain_step(const BinnedViews& views, const Numbers& products) {
    MatchStep found = step_from(products, finds_tilt(views));
    lever_ = found.lever * static_cast<double>(views.bin[1]);
    for (Shift& shift : found.shifts) {
      for (double& value : shift)
        value = std::isfinite(value) ? std::clamp(value, -longest_step, longest_step) : 0;
    }
    take_off({sinusoid_[2]}, 1, 0, found.shifts);
    if (levels_.is_isolated && views.frame()[1] > most_columns_for_drift &&
        problem_.views() > 4 * drifts_.size())
      take_off(drifts_, drifts_.size(), 1, found.shifts);
    take_off(sinusoid_, 2, 1, found.shifts);
    Numbers step;
    for (const Shift& shift : found.shifts) step.insert(step.end(), shift.begin(), shift.end());
    step.push_back(std::isfinite(found.tilt) ? found.tilt * tilt_weight(views) : 0);
    return step;
  }

  void take(const BinnedViews& views, const Numbers& step) {
    for (std::size_t i = 0; i + 1 < step.size(); ++i)
      axis_.shifts[i / 2][i % 2] += step[i] * static_cast<double>(views.bin[i % 2]);
    axis_.tilt += step.back() / tilt_weight(views);
    if (finds_tilt(views)) axis_.tilt = std::clamp(axis_.tilt, -widest_tilt, widest_tilt);
  }

  const Workplace& workplace_;
  const Problem& problem_;
  const AlignmentLevels& levels_;
  RotationAxis axis_;
  bool seeks_tilt_ = !problem_.options.tilt;
  double lever_ = 0;
  // The cosine, the sine and 1; and Chebyshev's polynomials over the angles.
  std::vector<Numbers> sinusoid_{{}, {}, {}};
  std::vector<Numbers> drifts_;
  // Of each round at the latest binning.
  Numbers seconds_;
};

}  // namespace

std::optional<RotationAxis> align(const Workplace& workplace, const Problem& problem,
                                  const Planes& planes, RotationAxis axis,
                                  const ProgressCallback& progress, Settings& figures) {
  const AlignmentLevels levels = read_levels(workplace, problem, planes, [&](std::size_t done) {
    return progress({done, problem.views()});
  });
  if (levels.binnings.empty()) return std::nullopt;
  Aligner aligner(workplace, problem, levels, std::move(axis));
  std::optional<double> last_step;
  const std::size_t count = levels.binnings.size();
  for (std::size_t done = 0; done < count || (done == count && aligner.drop_negligible_tilt());
       ++done) {
    const BinnedViews& views = levels.binnings[std::min(done, count - 1)];
    last_step = aligner.match(views, [&] {
      return progress({done, count, {{"alignment_bin", static_cast<double>(views.bin[1])}}});
    });
    if (!last_step) return std::nullopt;
  }
  const Log& log = workplace.log;
  if (last_step > doubtful_step)
    log.warn(
        "the alignment has not settled: its last round moved the views by {:.2g} pixels. Look at "
        "the shifts and the slices",
        last_step.value_or(0) *
            static_cast<double>(levels.binnings.back().bin[1] * problem.bin[1]));
  if (!levels.is_isolated)
    log.warn(
        "the views show no air on both sides of the sample, so the alignment may miss a slow drift "
        "of a pixel or more");
  axis = aligner.axis();
  if (!(axis.centre > 0 && axis.centre < static_cast<double>(problem.columns() - 1)))
    throw DataError(
        "the alignment failed: it moved the axis off the detector. Check the angles and that the "
        "views show air beside the sample, or give --center");
  round_and_report(problem, axis, log);
  if (!workplace.devices.empty())
    figures["seconds_per_alignment_round"] = median(aligner.seconds());
  return axis;
}

}  // namespace beamcl::tomo
