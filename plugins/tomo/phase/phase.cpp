#include "tomo/phase/phase.hpp"

#include <cmath>
#include <numbers>

#include "base/text.hpp"
#include "physics/constants.hpp"

namespace beamcl::tomo {
namespace {

using std::numbers::pi;

double needed(const std::optional<double>& value, const char* what, const char* option) {
  if (value) return *value;
  fail<UsageError>("phase retrieval needs the {}, which the scan does not give; set --{}", what,
                   option);
}

}  // namespace

std::vector<double> Divisor::along(std::size_t length) const {
  std::vector<double> shares(length);
  for (std::size_t k = 0; k < length; ++k) {
    const double angle =
        pi * static_cast<double>(std::min(k, length - k)) / static_cast<double>(length);
    shares[k] = constant / 2 + weight * std::pow(2 * (of_differences ? std::sin(angle) : angle), 2);
  }
  return shares;
}

std::optional<PhaseModel> PhaseModel::from(const Options& options, bool has_second_scan) {
  if (!has_second_scan && (options.second_distance || options.tie_period)) {
    throw UsageError("second_distance and tie_period need a second scan; give --second-scan");
  }
  if (!options.paganin && !has_second_scan) return std::nullopt;
  if (options.paganin && has_second_scan) {
    throw UsageError("Paganin's filter takes one distance; leave out it or the second scan");
  }
  const double wavelength = metre_kev / needed(options.energy, "energy", "energy");
  const double pixel =
      needed(options.pixel_size, "pixel size", "pixel-size") / options.magnification;
  const double distance = needed(options.distance, "distance", "distance");
  // lambda z / (2 pi pixel^2), for each metre.
  const double spread = wavelength / (2 * pi * pixel * pixel) / options.magnification;
  if (options.paganin) return PhaseModel{false, {1, *options.paganin * spread * distance / 2}};

  const double gap =
      needed(options.second_distance, "second distance", "second-distance") - distance;
  if (gap == 0) fail<UsageError>("both scans are at {} m; TIE needs two distances", distance);
  const double lowest = options.tie_period ? 2 * pi / *options.tie_period : 0;
  return PhaseModel{true, {spread * gap * lowest * lowest, spread * gap}};
}

std::size_t PhaseModel::least_padded(std::size_t length) const {
  if (is_tie) return 2 * length;
  // The filter's tails fall by e in sqrt(weight) pixels.
  const double margin = std::min(12 * std::sqrt(divisor.weight) + 32, 4096.0);
  return length + 2 * static_cast<std::size_t>(margin);
}

}  // namespace beamcl::tomo
