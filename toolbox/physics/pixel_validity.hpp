// The one rule for which of a detector's values are measurements.
//
// Detectors mark gaps and bad pixels with -1, -2 and -3. In an unsigned type those wrap to the
// largest values, and they stay that large when the frames are converted to floats.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>

#include "beamcl/array.hpp"

namespace beamcl {

// Where the markers of a 32-bit detector lie. Single precision rounds them all up to 2^32.
inline constexpr double lowest_wrapped_marker = 4294967293.0;
inline constexpr double highest_wrapped_marker = 4294967296.0;

// The rule in the pixels' own type: tests in float could not tell neighbouring integers apart.
// kernels/ops/rebin/rebin.cl takes the members in this order.
template <class T>
struct ValidRange {
  // False for NaN and infinity. It has no branch, so loops over it are vectorised.
  constexpr bool holds(T value) const {
    bool is_valid =
        (value >= lowest) & (value <= highest) & ((value < dummy_low) | (value > dummy_high));
    if constexpr (std::is_floating_point_v<T>)
      is_valid &= (value < T(lowest_wrapped_marker)) | (value > T(highest_wrapped_marker));
    return is_valid;
  }

  T lowest;
  T highest;
  T dummy_low = 1;
  T dummy_high = 0;
};

struct PixelValidity {
  // A detector that is known to count photons, and so to mark pixels at any width. With 8 bits, -2
  // would be a common count. A signed type's largest value is a saturated pixel.
  static constexpr PixelValidity of_counts(DType dtype) {
    const bool is_unsigned = dtype == DType::uint32 || dtype == DType::uint64;
    return {.top_markers = is_unsigned ? 3U : dtype == DType::uint16 ? 2U : 1U};
  }

  // Any detector. With 16 bits or fewer, an integrating one may truly reach the largest value, and
  // floats may have had a background taken off.
  static constexpr PixelValidity of_any_detector(DType dtype) {
    const bool is_narrow = dtype <= DType::int16;
    return {.keeps_negative = dtype >= DType::float32,
            .top_markers = is_narrow ? 0 : of_counts(dtype).top_markers};
  }

  template <class T>
  constexpr ValidRange<T> range() const {
    using Limits = std::numeric_limits<T>;
    ValidRange<T> valid{keeps_negative ? Limits::lowest() : T{0},
                        static_cast<T>(Limits::max() - (Limits::is_integer ? top_markers : 0))};
    if (saturation && *saturation <= static_cast<double>(valid.highest)) {
      valid.highest = static_cast<T>(Limits::is_integer ? std::ceil(*saturation) - 1 : *saturation);
      if constexpr (std::is_floating_point_v<T>) {
        if (valid.highest >= *saturation) valid.highest = std::nextafter(valid.highest, T{0});
      }
    }
    if (!dummy) return valid;
    // A long double holds every 64-bit integer.
    const auto low = std::max<long double>(
        Limits::is_integer ? std::ceil((*dummy)[0]) : (*dummy)[0], Limits::lowest());
    const auto high = std::min<long double>(
        Limits::is_integer ? std::floor((*dummy)[1]) : (*dummy)[1], Limits::max());
    if (low > high) return valid;
    valid.dummy_low = static_cast<T>(low);
    valid.dummy_high = static_cast<T>(high);
    return valid;
  }

  bool keeps_negative = false;
  // How many of an integer type's largest values are markers.
  unsigned top_markers = 0;
  // Further values to leave out, ends included.
  std::optional<std::array<double, 2>> dummy;
  // Above 0. Values from this one on are left out.
  std::optional<double> saturation;
};

// Whether a photon-counting detector measured this value.
template <class T>
bool is_count(T value) {
  constexpr ValidRange<T> counts = PixelValidity::of_counts(dtype_of<T>()).template range<T>();
  return counts.holds(value);
}

}  // namespace beamcl
