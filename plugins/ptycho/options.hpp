#pragma once

#include <optional>

#include "base/fields.hpp"

namespace beamcl::ptycho {

enum class FftChoice { automatic, vkfft, clfft };
// In the order of solver_entries().
enum class Method { admm, raar };
enum class Likelihood { amplitude, poisson };
// As bits: 1 negates the rows and 2 the columns, after 4 has swapped them.
enum class Orientation { as_given, count = 8 };

struct Options {
  std::size_t iterations = 100;
  std::optional<double> tolerance;
  double beta = 0.3;
  bool fix_probe = false;
  std::size_t sync_every = 1;
  FftChoice fft = FftChoice::automatic;
  Method algorithm = Method::admm;
  std::optional<double> final_beta;
  double relaxation = 0.75;
  std::size_t modes = 1;
  bool subpixel = false;
  bool refine_positions = false;
  std::size_t max_shift = 12;
  bool background = false;
  Likelihood likelihood = Likelihood::amplitude;
  Numbers amplitude_range;
  std::optional<double> defocus;
  Orientation orientation = Orientation::as_given;
  bool find_orientation = false;
  bool frc = false;
  bool keep_state = false;
  Numbers propagation;
  double pixel_aspect = 1;

  bool is_near_field() const { return !propagation.empty(); }
};

const FieldList<Options>& option_fields();
// Throws UsageError if they contradict each other.
Options checked_options(const Settings& settings);
const std::vector<std::string>& orientation_names();

}  // namespace beamcl::ptycho
