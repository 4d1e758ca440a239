// Ring removal: the steps that work on one figure for each column, and the gold code.
#pragma once

#include <array>

#include "tomo/options.hpp"

namespace beamcl::tomo {

// Daubechies 5, the low-pass filter of the analysis.
constexpr std::array wavelet_taps{
    0.0033357252854737712, -0.012580751999081999, -0.006241490212798274, 0.07757149384004572,
    -0.032244869584638375, -0.24229488706638203,  0.13842814590132074,   0.7243085284377729,
    0.6038292697971896,    0.16010239797419293};

constexpr std::size_t wavelet_band_length(std::size_t length) {
  return (length + wavelet_taps.size() - 1) / 2;
}

// The ranks at either end that a column's mean leaves out.
constexpr std::size_t dropped_ranks(std::size_t views) {
  return views / 20;
}

// Extends 0 1 2 as ... 1 0 0 1 2 2 1 ...
std::size_t mirrored(std::int64_t index, std::size_t count);
std::vector<double> running_median(const std::vector<double>& values, std::size_t size);

// For each column, the sound ones to bridge it from; for a sound one, itself twice.
std::vector<std::array<std::int32_t, 2>> dead_column_anchors(const std::vector<double>& roughness,
                                                             const Options& options);
// What to divide each column by, or 0 for a stripe, given its mean over its neighbours'.
std::vector<double> wide_stripe_factors(std::vector<double> ratios, const Options& options);
// The q of least |difference(means + q)|^2 + alpha |q|^2.
std::vector<double> titarenko_offsets(const std::vector<double>& means, double alpha);

// Vo's filters work on transmission, and the others on line integrals.
constexpr bool precedes_logarithm(Rings rings) {
  return rings == Rings::sorting || rings == Rings::vo;
}

void remove_rings_gold(const Options& options, std::size_t columns, std::vector<double>& sinogram);

}  // namespace beamcl::tomo
