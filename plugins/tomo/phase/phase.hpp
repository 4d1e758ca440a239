// Phase retrieval: its constants, and its gold code.
#pragma once

#include "tomo/options.hpp"

namespace beamcl::tomo {

// Where hardly any light comes through, the phase's gradient is not divided by less.
constexpr double least_tie_intensity = 1e-3;

// Divides an image's spectrum by constant + weight (gx + gy), and drops the terms where that is 0.
// g is (2 pi f)^2, with f in cycles a pixel; or (2 sin(pi f))^2 to undo finite differences.
struct Divisor {
  double constant = 0;
  double weight = 1;
  bool of_differences = false;

  // Its share along one axis, in FFT order: half the constant, and that axis's g.
  std::vector<double> along(std::size_t length) const;
};

struct PhaseModel {
  // Throws UsageError if a figure is missing. Empty if no phase is asked for.
  static std::optional<PhaseModel> from(const Options& options, bool has_second_scan);

  // The transport of intensity between two distances; else Paganin's filter.
  bool is_tie = false;
  // Paganin's, or what turns the difference in intensity into Teague's potential.
  Divisor divisor;

  // An image is extended to this: by its mirror image for TIE, else by its last values.
  std::size_t least_padded(std::size_t length) const;
};

// The filtered transmission, or for TIE minus the phase, with the image's sides at 0.
std::vector<double> retrieve_phase_gold(const PhaseModel& model, const Shape& shape,
                                        const std::vector<double>& first,
                                        const std::vector<double>& second);

}  // namespace beamcl::tomo
