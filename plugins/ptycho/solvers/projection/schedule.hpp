// What ADMM and RAAR do in each iteration.
#pragma once

#include <cmath>

#include "ptycho/options.hpp"

namespace beamcl::ptycho {

// Of each denominator's maximum.
constexpr double damping = 1e-3;
// The flat starting object says nothing about the probe.
constexpr std::size_t iterations_with_held_probe = 2;
// The multiplier takes about this long to settle on the gradient that corrections read from it.
constexpr std::size_t iterations_between_corrections = 4;

inline bool is_raar(const Options& options) {
  return options.algorithm == Method::raar;
}

inline std::size_t waves_of_a_frame(const Options& options) {
  return (is_raar(options) ? 2 : 1) * options.modes;
}

inline bool updates_probe(const Options& options, std::size_t iteration) {
  return !options.fix_probe && iteration >= iterations_with_held_probe;
}

// ADMM's penalty, or RAAR's relaxation.
inline double beta_at(const Options& options, std::size_t iteration) {
  if (is_raar(options)) return options.relaxation;
  const double late =
      2 * static_cast<double>(iteration) / static_cast<double>(options.iterations) - 1;
  return options.beta *
         std::pow(options.final_beta.value_or(options.beta) / options.beta, std::max(late, 0.0));
}

// Whether the positions and the background are corrected after this iteration: not before there is
// an object, nor so late that the object cannot follow.
inline bool corrects_after(const Options& options, std::size_t iteration) {
  const std::size_t done = iteration + 1;
  return !options.is_opening && (options.refine_positions || options.background) &&
         done % iterations_between_corrections == 0 && done > iterations_between_corrections &&
         done + iterations_between_corrections <= options.iterations;
}

}  // namespace beamcl::ptycho
