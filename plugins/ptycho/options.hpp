#pragma once

#include <optional>

#include "base/fields.hpp"

namespace beamcl::ptycho {

enum class FftChoice { automatic, vkfft, clfft };
// In the order of solver_entries().
enum class Method { admm, raar, lbfgs, automatic };
enum class Likelihood { amplitude, poisson, automatic };
enum class Gains { automatic, on, off };
// As bits: 1 negates the rows and 2 the columns, after 4 has swapped them.
enum class Orientation { as_given, swap = 4, count = 8 };

struct Options {
  std::optional<std::int64_t> given_iterations;
  std::optional<double> tolerance;
  std::optional<double> given_beta;
  bool fix_probe = false;
  std::optional<std::int64_t> given_sync_every;
  FftChoice fft = FftChoice::automatic;
  Method algorithm = Method::automatic;
  std::optional<double> final_beta;
  double relaxation = 0.75;
  std::size_t modes = 1;
  bool subpixel = false;
  bool refine_positions = false;
  std::size_t max_shift = 12;
  bool background = false;
  Likelihood likelihood = Likelihood::automatic;
  Gains gains = Gains::automatic;
  std::optional<double> saturation;
  double detector_gain = 1;
  Numbers air;
  Numbers amplitude_range;
  std::optional<double> defocus;
  Orientation orientation = Orientation::as_given;
  bool find_orientation = false;
  bool frc = false;
  bool keep_state = false;
  Numbers propagation;
  double pixel_aspect = 1;
  std::optional<double> wavelength;
  std::optional<double> object_pixel;

  std::size_t slices = 1;
  std::optional<double> slice_spacing;
  double depth_smoothing = 1;
  Numbers tilt;
  bool refine_tilt = false;
  bool refine_spacing = false;
  std::size_t vary_probe = 0;
  std::size_t fly_scan = 1;
  double fly_exposure = 1;
  double detector_blur = 0;

  std::optional<double> voltage;
  std::optional<double> convergence;
  Numbers scan_step;
  Numbers scan_shape;
  std::optional<double> scan_rotation;
  std::string aberrations;
  bool preview = false;

  // As given, or else what the algorithm takes. The dose may raise beta.
  std::size_t iterations = 0;
  std::size_t sync_every = 1;
  double beta = 0.3;
  // ADMM only opens the run, and leaves positions and background as they are.
  bool is_opening = false;

  bool is_near_field() const { return !propagation.empty(); }
  bool is_electron() const { return voltage.has_value(); }
  // The modes, and the eigenprobes.
  std::size_t probes() const { return modes + vary_probe; }
  // Of a frame: one for each eigenprobe, and then two for the beam's pointing.
  std::size_t probe_weights() const { return vary_probe > 0 ? vary_probe + 2 : 0; }
  bool refines_depth() const { return slices > 1 && (refine_tilt || refine_spacing); }
  bool needs_whole_model() const {
    return slices > 1 || vary_probe > 0 || fly_scan > 1 || detector_blur > 0;
  }
  bool is_projection() const { return algorithm == Method::admm || algorithm == Method::raar; }
};

const FieldList<Options>& option_fields();
// Sets the algorithm where ADMM's options select it, and the defaults that depend on it.
void complete_settings(Settings& resolved);
// Throws UsageError if they contradict each other.
Options checked_options(const Settings& given);
const std::vector<std::string>& orientation_names();

}  // namespace beamcl::ptycho
