#include "physics/detector/binning.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace beamcl {

std::optional<std::array<double, 2>> BinnedSensor::pixel_of(const Shape& frame) const {
  constexpr std::size_t most_binning = 16;
  std::array<double, 2> size{};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const std::size_t binning = shape[axis] / frame[axis];
    if (binning == 0 || binning > most_binning || shape[axis] / binning != frame[axis])
      return std::nullopt;
    size.at(axis) = pixel * static_cast<double>(binning);
  }
  return size;
}

// A calibration may have refined the size a little.
std::optional<double> BinnedSensor::binning_of(double size) const {
  const double binning = std::round(size / pixel);
  return std::abs(size / pixel - binning) < 0.03 * binning ? std::optional(binning) : std::nullopt;
}

std::optional<BinnedSensor> find_binned_sensor(const std::string& name) {
  // By pyFAI's names.
  static const std::vector<std::pair<std::string, BinnedSensor>> sensors{
      {"adscq210 quantum210", {{4096, 4096}, 51e-6}},
      {"adscq315 quantum315", {{6144, 6144}, 51e-6}},
      {"apex2 apexii", {{1024, 1024}, 120e-6}},
      {"dexela2923", {{3888, 3072}, 75e-6}},
      {"fairchild condor", {{4096, 4096}, 15e-6}},
      {"perkin perkinelmer perkindetector", {{4096, 4096}, 100e-6}},
      {"rayonix133 mar133", {{4096, 4096}, 32e-6}},
      {"rayonixlx170 rayonixlx170hs", {{1920, 3840}, 44.2708e-6}},
      {"rayonixlx255 rayonixlx255hs", {{1920, 5760}, 44.2708e-6}},
      {"rayonixmx170 rayonixmx170hs", {{3840, 3840}, 44.2708e-6}},
      {"rayonixmx225 mar225", {{6144, 6144}, 36.621e-6}},
      {"rayonixmx225hs", {{5760, 5760}, 39.0625e-6}},
      {"rayonixmx300 mar300", {{8192, 8192}, 36.621e-6}},
      {"rayonixmx300hs", {{7680, 7680}, 39.0625e-6}},
      {"rayonixmx325", {{8192, 8192}, 39.673e-6}},
      {"rayonixmx340hs", {{7680, 7680}, 44.2708e-6}},
      {"rayonixmx425hs", {{9600, 9600}, 44.2708e-6}},
      {"rayonixsx165 mar165", {{4096, 4096}, 39.5e-6}},
      {"rayonixsx200", {{4096, 4096}, 48e-6}},
      {"rayonixsx30hs", {{1920, 1920}, 15.625e-6}},
      {"rayonixsx85hs", {{1920, 1920}, 44.2708e-6}},
      {"titan oxdtitan agilenttitan", {{2048, 2048}, 60e-6}}};
  const std::string plain = lower_case(joined(split(name, " _-"), ""));
  for (const auto& [names, sensor] : sensors) {
    if (std::ranges::count(split(names, " "), plain) > 0) return sensor;
  }
  return std::nullopt;
}

}  // namespace beamcl
