#pragma once

#include <optional>

#include "fields.hpp"

namespace beamcl::ptycho {

// The flat starting object says nothing about the probe.
constexpr std::size_t iterations_with_held_probe = 2;

enum class FftChoice { automatic, vkfft, clfft };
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

  bool updates_probe(std::size_t iteration) const {
    return !fix_probe && iteration >= iterations_with_held_probe;
  }
  bool is_raar() const { return algorithm == Method::raar; }
  bool is_near_field() const { return !propagation.empty(); }
  // ADMM's penalty, or RAAR's relaxation.
  double beta_at(std::size_t iteration) const;
  // Whether the positions and the background are corrected after this iteration.
  bool corrects_after(std::size_t iteration) const;
  // In each frame's part of the stack.
  std::size_t waves() const { return (is_raar() ? 2 : 1) * modes; }
};

const FieldList<Options>& option_fields();
// Throws UsageError if they contradict each other.
Options checked_options(const Settings& settings);
const std::vector<std::string>& orientation_names();

}  // namespace beamcl::ptycho
