#include "ptycho/driver/result.hpp"

#include <numeric>

#include "base/elements.hpp"
#include "ptycho/analysis/levelling.hpp"
#include "ptycho/analysis/scan_geometry.hpp"
#include "ptycho/analysis/verdict.hpp"
#include "ptycho/model/modes.hpp"

namespace beamcl::ptycho {
namespace {

void add_positions(const Problem& problem, const State& state, Result& result) {
  std::vector<RowColumn> used = state.positions;
  double moved = 0;
  for (std::size_t frame = 0; frame < used.size(); ++frame) {
    for (std::size_t axis = 0; axis < 2; ++axis) {
      moved += std::pow(used[frame][axis] - problem.positions[frame][axis], 2);
      if (!problem.options.subpixel && !state.has_fractions)
        used[frame][axis] = std::round(used[frame][axis]);
    }
  }
  result.arrays["positions"] = as_array(used);
  result.arrays["origin"] = as_array({problem.origin}).reshaped({2});
  if (!problem.options.refine_positions) return;
  const AffineMap map = fit_affine_map(problem.positions, used);
  result.figures.insert({{"rms_shift", std::sqrt(moved / static_cast<double>(used.size()))},
                         {"position_scale", map.scale},
                         {"position_asymmetry", map.asymmetry},
                         {"position_rotation", map.rotation},
                         {"position_shear", map.shear}});
}

void add_images(const Problem& problem, const State& state, const Array& coverage, Result& result) {
  const Options& options = problem.options;
  // The iteration treats any unitary mixture of the modes alike, so once is enough.
  auto modes = to_vector<Complex>(state.probe);
  const Numbers powers = orthogonalise(modes, problem.frame_pixels());
  // Eigenprobes belong to the first mode as it is.
  if (options.vary_probe > 0) modes = to_vector<Complex>(state.probe);
  auto eigenprobes = to_vector<Complex>(state.eigenprobes);
  if (options.modes > 1) result.figures["mode_powers"] = powers;
  result.figures["overlap"] = overlap_of(state.probe, state.positions);

  const Levelled levelled =
      level(state.object_as_slices(), coverage, options.air, options.is_electron());
  result.figures["air_fraction"] = levelled.air_fraction;
  Array object = state.object, slices = state.slices;
  if ((!options.is_projection() || options.is_opening) && !options.fix_probe &&
      options.amplitude_range.empty()) {
    // The probe takes the opposite factor, so the model stays. Shifted probes would not bear a
    // ramp.
    Gauge gauge = levelled.gauge;
    if (options.subpixel || state.has_fractions) gauge = gauge.without_ramp(object.shape());
    object = gauge.applied_to_object(object);
    gauge.apply_to_probe(modes, problem.rows, problem.columns);
    gauge.apply_to_probe(eigenprobes, problem.rows, problem.columns);
    if (options.slices > 1) slices = levelled_slices(slices, coverage, gauge);
  }
  if (options.slices > 1) {
    const auto& [spacing, tilt] = state.geometry;
    result.arrays["slices"] = slices;
    result.figures.insert({{"slice_spacing_m", spacing}, {"tilt_mrad", Numbers{tilt[0], tilt[1]}}});
  }
  if (!eigenprobes.empty()) {
    result.arrays["eigenprobes"] =
        to_array(eigenprobes, state.eigenprobes.shape()).converted(DType::complex64);
    result.arrays["probe_weights"] =
        to_array(state.probe_weights, {problem.frames, options.probe_weights()});
  }
  const Array& given = problem.probe;
  result.arrays.insert(
      {{"object", object},
       {"phase", levelled.phase},
       {"amplitude", levelled.amplitude},
       {"probe", options.fix_probe
                     ? given.converted(given.dtype())
                     : to_array(modes, state.probe.shape()).converted(DType::complex64)}});
  if (options.background)
    result.arrays["background"] = to_array(state.background, {problem.rows, problem.columns});
}

void add_fits(const Summary& summary, const State& state, const FrameFits& fits, Result& result) {
  Numbers residuals = fits.misfits;
  for (std::size_t frame = 0; frame < residuals.size(); ++frame) {
    const double total = summary.frame_totals[frame];
    residuals[frame] = total > 0 ? std::sqrt(residuals[frame] / total) : NAN;
  }
  const Shape shape{residuals.size()};
  result.arrays["frame_residual"] = to_array(residuals, shape);
  result.arrays["gains"] =
      to_array(state.gains.empty() ? Numbers(shape[0], 1) : state.gains, shape);
  result.figures["noise_residual"] =
      std::sqrt(std::accumulate(fits.of_noise.begin(), fits.of_noise.end(), 0.0) / summary.total);
}

}  // namespace

Result make_result(const Problem& problem, const Summary& summary, const State& state,
                   const Array& coverage, const FrameFits& fits, const History& history) {
  const Options& options = problem.options;
  const std::string reason = history.stop_reason();
  Result result{.arrays = {{"residual", to_array(history.residuals(), {history.iterations()})},
                           {"state", state.bytes()}},
                .figures = {{"residual", history.latest()},
                            {"iterations", static_cast<std::int64_t>(history.iterations())},
                            {"stopped_by", reason.empty() ? "cancel" : reason},
                            {"frames", static_cast<std::int64_t>(problem.frames)},
                            {"excluded_frames", std::ssize(summary.excluded_frames)},
                            {"masked_samples", static_cast<std::int64_t>(summary.masked_samples)},
                            {"probe_scale", state.probe_scale}},
                .cancelled = reason.empty()};
  if (!summary.are_photons && !reason.empty())
    problem.log.info(
        "the frames hold fractions of a count, so noise_residual cannot judge the fit");
  add_positions(problem, state, result);
  result.arrays["coverage"] = coverage;
  if (problem.wants_images) add_images(problem, state, coverage, result);
  add_fits(summary, state, fits, result);
  if (options.orientation != Orientation::as_given || options.find_orientation ||
      options.is_electron()) {
    result.figures["orientation"] =
        orientation_names()[static_cast<std::size_t>(options.orientation)];
  }
  if (options.is_electron()) {
    const double pixel = options.object_pixel.value_or(0);
    result.figures.insert({{"pixel_size_m", Numbers{pixel * options.pixel_aspect, pixel}},
                           {"scan_rotation", options.scan_rotation.value_or(0)}});
  }
  if (problem.wants_verdict && !reason.empty() && history.iterations() > 0)
    warn_of_poor_result(problem, result, reason == "iterations" && history.is_unfinished());
  return result;
}

}  // namespace beamcl::ptycho
