#include "ptycho/start/search.hpp"

#include <algorithm>

#include "base/elements.hpp"
#include "ptycho/start/defocus.hpp"
#include "ptycho/start/probe_estimate.hpp"
#include "ptycho/start/trials.hpp"

namespace beamcl::ptycho {
namespace {

// Any start fits fewer.
constexpr std::size_t least_frames_for_trials = 9;
// A wrong orientation shows better in a larger field.
constexpr std::size_t orientation_frames = 160;
// A glance ranks the defoci on one side of the focus. A narrow beam fits anything at first, so only
// a long trial can compare it with a wide one.
constexpr std::size_t glance_iterations = 10;
constexpr std::size_t long_admm_iterations = 32;
constexpr std::size_t long_lbfgs_iterations = 24;
// Beam widths to try on either side of the focus, as shares of the window.
constexpr std::array trial_widths{0.25, 0.35, 0.5, 0.7};
// The likelier defoci go first, and a later one must lower the residual by this share.
constexpr double least_gain = 0.002;
// Another orientation is worth a warning if its residual is below this share of the given one's.
constexpr double better_orientation = 0.96;
// Of the residual from the given probe, what that from its mirror image must stay below.
constexpr double clearly_better = 0.9;

// Noisy frames tell less, so more take part.
std::size_t trial_frames(const Summary& summary) {
  return std::clamp<std::size_t>(std::lround(1200 * rough_noise_residual(summary)), 64, 400);
}

// The shadows' defocus is right where they are sharp, but smooth objects mislead them.
RowColumn best_defocus(Trials& trials, const std::vector<RowColumn>& from_shadows) {
  const Problem& problem = trials.problem();
  const auto residual_at = [&](const RowColumn& defocus, std::size_t of_admm,
                               std::size_t of_lbfgs) {
    return trials.residual_from(estimate_probe(problem, trials.summary().mean_frame, defocus),
                                of_admm, of_lbfgs);
  };
  std::vector<RowColumn> finalists = from_shadows;
  if (!finalists.empty()) finalists.push_back(along_both_axes(problem, finalists[0][1] / 1.5));
  const double widest = widest_defocus(problem, trials.summary());
  for (const double side : {widest, -widest}) {
    std::vector<std::pair<double, RowColumn>> glances;
    for (const double width : trial_widths) {
      const RowColumn defocus = along_both_axes(problem, width * side);
      glances.emplace_back(residual_at(defocus, 0, glance_iterations), defocus);
    }
    finalists.push_back(std::ranges::min(glances).second);
    if (from_shadows.empty())
      finalists.push_back(along_both_axes(problem, 1.6 * finalists.back()[1]));
  }
  finalists.push_back({0, 0});
  RowColumn best = finalists[0];
  double to_beat = HUGE_VAL;
  for (const RowColumn& defocus : finalists) {
    const double residual = residual_at(defocus, long_admm_iterations, long_lbfgs_iterations);
    if (residual < to_beat)
      std::tie(best, to_beat) = std::pair(defocus, (1 - least_gain) * residual);
  }
  return best;
}

std::vector<Complex> strongest_mode(const Problem& problem) {
  return to_vector<Complex>(slice(problem.probe, 0));
}

// The best first. Empty if `go_on` ends the search.
std::vector<std::pair<double, Orientation>> try_orientations(
    const Problem& problem, const Counts& counts, const Summary& summary, const Devices& devices,
    std::size_t frames, const std::function<bool(std::size_t)>& go_on) {
  const Options& options = problem.options;
  const bool has_probe = problem.probe.size() > 0;
  const bool seeks_defocus = !has_probe && !options.is_near_field() && !options.defocus;
  Trials few(problem, counts, summary, devices, seeks_defocus ? trial_frames(summary) : 1);
  Trials many(problem, counts, summary, devices, std::max(frames, trial_frames(summary)));
  std::vector<std::pair<double, Orientation>> fits;
  for (std::size_t bits = 0; bits < orientation_names().size(); ++bits) {
    // Negating both axes and the defocus changes no far field, so the columns keep their sign.
    if ((bits & 2U) != 0 && !has_probe && !options.is_near_field() &&
        options.defocus.value_or(0) == 0)
      continue;
    if (problem.processes.any(!go_on(fits.size()))) return {};
    const auto tried = static_cast<Orientation>(bits);
    many.set_orientation(tried);
    RowColumn defocus = along_both_axes(problem, options.defocus.value_or(0));
    if (seeks_defocus) {
      few.set_orientation(tried);
      defocus =
          best_defocus(few, defoci_from_shadows(many.problem(), many.counts(), many.summary()));
    }
    fits.emplace_back(
        many.residual_from(has_probe ? strongest_mode(problem)
                                     : estimate_probe(problem, summary.mean_frame, defocus),
                           long_admm_iterations, long_lbfgs_iterations),
        tried);
  }
  std::ranges::stable_sort(fits, {}, &std::pair<double, Orientation>::first);
  return fits;
}

}  // namespace

RowColumn find_defocus(const Problem& problem, const Counts& counts, const Summary& summary,
                       const Devices& devices) {
  const std::vector<RowColumn> from_shadows = defoci_from_shadows(problem, counts, summary);
  if (problem.frames < least_frames_for_trials)
    return from_shadows.empty() ? RowColumn{} : from_shadows[0];
  Trials trials(problem, counts, summary, devices, trial_frames(summary));
  trials.set_orientation(Orientation::as_given);
  return best_defocus(trials, from_shadows);
}

bool is_defocused_the_wrong_way(const Problem& problem, const Counts& counts,
                                const Summary& summary, const Devices& devices) {
  const Options& options = problem.options;
  if (options.algorithm != Method::automatic || options.is_near_field() || options.is_electron() ||
      options.find_orientation || options.iterations == 0 ||
      problem.frames < least_frames_for_trials)
    return false;
  Trials trials(problem, counts, summary, devices, trial_frames(summary));
  trials.set_orientation(Orientation::as_given);
  const std::vector<Complex> probe = strongest_mode(problem);
  const double given = trials.residual_from(probe, 0, glance_iterations);
  const double mirrored =
      trials.residual_from(mirrored_probe(problem, probe), 0, glance_iterations);
  return mirrored < clearly_better * given;
}

std::optional<Orientation> find_better_orientation(const Problem& problem, const Counts& counts,
                                                   const Summary& summary, const Devices& devices) {
  if (problem.frames < least_frames_for_trials) return std::nullopt;
  const auto fits =
      try_orientations(problem, counts, summary, devices, 0, [](std::size_t) { return true; });
  // Both axes reversed is the mirrored probe, which the start has seen to.
  const auto given = std::ranges::find_if(fits, [&](const auto& fit) {
    const auto bits = static_cast<unsigned>(fit.second);
    return bits == 0 || (bits == 3 && !problem.options.is_near_field());
  });
  return fits[0].first < better_orientation * given->first ? std::optional(fits[0].second)
                                                           : std::nullopt;
}

std::optional<Orientation> find_orientation(const Problem& problem, const Counts& counts,
                                            const Summary& summary, const Devices& devices,
                                            const Log& log,
                                            const std::function<bool(std::size_t)>& go_on) {
  const auto fits = try_orientations(problem, counts, summary, devices, orientation_frames, go_on);
  if (fits.empty()) return std::nullopt;
  if (std::isinf(fits[0].first))
    fail<DeviceMemoryError>("too little device memory to try the orientations");
  const auto name = [&](std::size_t i) {
    return orientation_names()[static_cast<std::size_t>(fits[i].second)];
  };
  log.info("the best orientation is {}, with a residual of {:.4g}; the next has {:.4g}", name(0),
           fits[0].first, fits[1].first);
  if (fits[1].first < 1.02 * fits[0].first)
    log.warn("the orientations {} and {} fit about equally well", name(0), name(1));
  return fits[0].second;
}

}  // namespace beamcl::ptycho
