#include "ptycho/electrons/calibration.hpp"

#include <algorithm>
#include <numbers>
#include <utility>

#include "base/elements.hpp"
#include "physics/constants.hpp"
#include "ptycho/electrons/electron_probe.hpp"
#include "ptycho/model/coverage.hpp"
#include "ptycho/model/smoothing.hpp"
#include "ptycho/start/trials.hpp"

namespace beamcl::ptycho {
namespace {

// The first round of trials is short, with long strides.
constexpr std::size_t first_trial_iterations = 12;
constexpr std::array<std::pair<double, std::size_t>, 2> rounds{
    {{1, first_trial_iterations}, {0.4, 28}}};
constexpr std::size_t most_trial_slices = 8;
// The trials' frames should span this share of a window, within these numbers.
constexpr double trial_span = 0.5;
constexpr double least_trial_frames = 49;
constexpr double most_trial_frames = 256;
// Beam widths to try on either side of the focus, as shares of the window.
constexpr std::array ladder_widths{0.0, 0.12, 0.25, 0.45};
// A change must lower the residual by this share.
constexpr double least_improvement = 0.0005;
// The disc gives the pixel, unless another fits clearly better.
constexpr double least_improvement_by_pixel = 0.02;
// Twins of a thick sample are told apart by their fit if it differs by this share.
constexpr double clear_twin = 0.03;
constexpr int most_strides = 14;
// Of the skewness and the virtual images' evidence together.
constexpr double clearly_negative = -1;

struct Tried {
  Calibration calibration;
  double residual = HUGE_VAL;
  // Of the phase's fine detail.
  double skewness = 0;
};

class Calibrator {
 public:
  Calibrator(const Problem& unplaced, const Options& options, const Counts& counts,
             const Summary& summary, const Devices& devices, double pixel,
             const std::function<bool()>& go_on)
      : unplaced_(unplaced),
        options_(options),
        disc_(bright_disc_of(unplaced, summary)),
        trials_(unplaced, counts, summary, devices, trial_frames(summary, pixel)),
        go_on_(go_on) {}

  Tried attempt(const Calibration& calibration) {
    is_stopped_ = is_stopped_ || unplaced_.processes.any(!go_on_());
    if (is_stopped_) return {calibration};
    Settings model = calibration.settings(options_.aberrations);
    model.erase("defocus");
    if (model != model_) set_model(model_ = model);
    const std::vector<Complex> probe =
        unplaced_.probe.size() > 0
            ? to_vector<Complex>(slice(unplaced_.probe, 0))
            : electron_probe(trials_.problem(), trials_.summary(), calibration.scan.defocus);
    const double residual = trials_.residual_from(probe, 0, iterations);
    return {calibration, residual, std::isfinite(residual) ? skewness_of(trials_.reached()) : 0};
  }

  // Strides downhill, and then goes to the lowest point of a parabola.
  template <class Moved>
  void improve(Tried& best, const Moved& moved) {
    const Calibration start = best.calibration;
    std::map<int, Tried> line{{0, best}};
    const auto at = [&](int strides) {
      if (!line.contains(strides)) line[strides] = attempt(moved(start, strides));
      return line[strides].residual;
    };
    int lowest = 0;
    for (const int direction : {1, -1}) {
      while (std::abs(lowest) < most_strides && at(lowest + direction) < at(lowest))
        lowest += direction;
    }
    Tried found = line[lowest];
    const double bend = at(lowest - 1) + at(lowest + 1) - 2 * at(lowest);
    const double more = (at(lowest - 1) - at(lowest + 1)) / (2 * bend);
    if (std::abs(more) <= 0.5 && bend * more * more / 2 > least_improvement / 2 * found.residual)
      found = std::ranges::min(found, attempt(moved(start, lowest + more)), {}, &Tried::residual);
    if (found.residual < (1 - least_improvement) * best.residual) best = found;
  }

  // The defocus at which the beam fills the window.
  double widest_defocus(double pixel) const {
    const double window = static_cast<double>(unplaced_.columns) * pixel;
    return window * window / (2 * disc_.radius * options_.wavelength.value_or(1));
  }

  // Which changes the phase at the aperture's edge by half a radian.
  double defocus_stride(double pixel) const {
    return widest_defocus(pixel) / (std::numbers::pi * disc_.radius);
  }

  std::size_t iterations = first_trial_iterations;

 private:
  std::size_t trial_frames(const Summary& summary, double pixel) const {
    const double step = options_.scan_step.empty() ? HUGE_VAL : options_.scan_step.back() / pixel;
    const double to_span = std::pow(trial_span * static_cast<double>(unplaced_.columns) / step, 2);
    return std::lround(std::clamp(std::max(to_span, 1200 * rough_noise_residual(summary)),
                                  least_trial_frames, most_trial_frames));
  }

  void set_model(Settings model) {
    const std::size_t slices = std::min(options_.slices, most_trial_slices);
    model.insert({{"voltage", options_.voltage.value_or(0)},
                  {"slices", static_cast<std::int64_t>(slices)},
                  {"gains", "off"}});
    if (!options_.scan_step.empty()) model["scan_step"] = options_.scan_step;
    if (!options_.tilt.empty()) model["tilt"] = options_.tilt;
    if (slices > 1) {
      model["slice_spacing"] = options_.slice_spacing.value_or(0) *
                               static_cast<double>(options_.slices) / static_cast<double>(slices);
    }
    trials_.set_electron_model(model, beam_frequency_of(unplaced_, disc_));
  }

  double skewness_of(const State& state) const {
    const Problem& problem = trials_.problem();
    const Array slices = state.object_as_slices();
    std::vector<float> phase(problem.object_pixels());
    for (std::size_t i = 0; i < slices.size(); ++i)
      phase[i % phase.size()] += std::arg(slices.values<std::complex<float>>()[i]);
    // A few times the probe's resolution.
    const auto reach =
        static_cast<std::size_t>(static_cast<double>(problem.columns) / disc_.radius) + 1;
    const std::vector<float> smooth = box_mean(phase, problem.object_columns, reach);
    std::vector<float> intensity;
    for (const Complex& value : to_vector<Complex>(state.probe))
      intensity.push_back(static_cast<float>(std::norm(value)));
    const auto coverage =
        coverage_in({{{0, problem.object_rows}, {0, problem.object_columns}}}, problem, intensity,
                    state.positions, Numbers(problem.frames, 1));
    const float well_lit = std::ranges::max(coverage) / 4;
    Numbers detail;
    for (std::size_t i = 0; i < phase.size(); ++i) {
      if (coverage[i] >= well_lit) detail.push_back(phase[i] - smooth[i]);
    }
    return skewness(detail);
  }

  const Problem& unplaced_;
  const Options& options_;
  BrightDisc disc_;
  Trials trials_;
  const std::function<bool()>& go_on_;
  bool is_stopped_ = false;
  Settings model_;
};

// Tunes the defocus, the rotation and the pixel in turn, with ever finer strides.
Tried polished(Tried best, Calibrator& calibrator, const Freedom& freedom, double pixel) {
  // The shadows keep their places if the defocus goes with the pixel.
  const auto with_pixel = [&](Calibration own, double other) {
    own.scan.defocus *= freedom.of_defocus ? other / own.object_pixel : 1;
    own.object_pixel = other;
    return own;
  };
  for (const auto& round : rounds) {
    const double fineness = round.first;
    if (std::exchange(calibrator.iterations, round.second) != round.second)
      best = calibrator.attempt(best.calibration);
    if (freedom.of_defocus) {
      const double stride = std::max(2 * calibrator.defocus_stride(pixel),
                                     0.15 * std::abs(best.calibration.scan.defocus));
      calibrator.improve(best, [&](Calibration own, double strides) {
        own.scan.defocus += fineness * strides * stride;
        return own;
      });
    }
    if (freedom.of_axes) {
      calibrator.improve(best, [&](Calibration own, double strides) {
        own.scan.axes.degrees += fineness * strides * 2;
        return own;
      });
    }
    if (freedom.of_pixel) {
      calibrator.improve(best, [&](const Calibration& own, double strides) {
        return with_pixel(own, own.object_pixel * std::exp(fineness * strides * 0.03));
      });
    }
  }
  if (best.calibration.object_pixel != pixel) {
    const Tried by_disc = calibrator.attempt(with_pixel(best.calibration, pixel));
    if (best.residual > (1 - least_improvement_by_pixel) * by_disc.residual) best = by_disc;
  }
  return best;
}

}  // namespace

Settings Calibration::settings(const std::string& aberrations) const {
  const std::string found = fmt::format("C12={:.4g},phi12={:.4g},", std::abs(scan.astigmatism),
                                        degrees_per_radian * std::arg(scan.astigmatism) / 2);
  return {{"object_pixel", object_pixel},
          {"aberrations", (scan.astigmatism == 0.0 ? "" : found) + aberrations},
          {"scan_rotation", std::remainder(scan.axes.degrees, 360)},
          {"orientation", orientation_names()[static_cast<std::size_t>(scan.axes.orientation)]},
          {"defocus", scan.defocus}};
}

Calibration calibrate(const Problem& unplaced, const Options& options, const Counts& counts,
                      const Summary& summary, const Devices& devices,
                      const std::vector<Calibration>& starts, const Freedom& freedom,
                      const Log& log, const std::function<bool()>& go_on) {
  const double pixel = starts[0].object_pixel;
  Calibrator calibrator(unplaced, options, counts, summary, devices, pixel, go_on);
  const auto best_of = [&](const std::vector<Calibration>& some) {
    Tried best{some[0]};
    // The likelier ones go first.
    for (const Calibration& each : some) {
      const Tried own = calibrator.attempt(each);
      if (own.residual < (1 - least_improvement) * best.residual) best = own;
    }
    return best;
  };
  // The parallax sees the middle of a thick sample, and the probe is that at its first slice.
  const double to_first_slice = freedom.of_defocus ? static_cast<double>(options.slices - 1) *
                                                         options.slice_spacing.value_or(0) / 2
                                                   : 0;
  const auto twin_of = [&](Calibration own) {
    own.scan.axes = own.scan.axes.opposite();
    own.scan.astigmatism *= -1;
    if (freedom.of_defocus) own.scan.defocus = 2 * to_first_slice - own.scan.defocus;
    return own;
  };
  const bool twins_differ = freedom.of_axes && (options.slices > 1 || !freedom.of_defocus);
  std::vector<Calibration> tried;
  for (Calibration start : starts) {
    start.scan.defocus += to_first_slice;
    tried.push_back(start);
  }
  for (std::size_t i = 0; i < 2 * ladder_widths.size() - 1 && freedom.of_defocus; ++i) {
    // Without a raster there is no estimate, and no start is likelier than another.
    for (Calibration rung : options.scan_step.empty() ? starts : std::vector{starts[0]}) {
      rung.scan.defocus = to_first_slice + (i % 2 == 0 ? 1 : -1) * ladder_widths[(i + 1) / 2] *
                                               calibrator.widest_defocus(pixel);
      tried.push_back(rung);
    }
  }
  for (std::size_t i = 0, count = tried.size(); i < count && twins_differ; ++i)
    tried.push_back(twin_of(tried[i]));
  Tried best = best_of(tried);

  best = polished(best, calibrator, freedom, pixel);
  const double sign = best.skewness + freedom.evidence_for(best.calibration.scan.axes);
  if (options.scan_rotation && sign < clearly_negative)
    log.warn(
        "atoms seem to come out with negative phase; the scan_rotation may be 180 degrees off");
  if (!freedom.of_axes || sign >= 0) return best.calibration;
  const Tried twin = calibrator.attempt(twin_of(best.calibration));
  if (twin.residual < (1 + clear_twin) * best.residual || !twins_differ) return twin.calibration;
  if (!freedom.of_defocus)
    log.warn(
        "atoms seem to come out with negative phase; check the sign of the defocus or the probe");
  return best.calibration;
}

}  // namespace beamcl::ptycho
