// Phases of up to 1e13 turns on the host, where a double would leave the fraction few digits.
#pragma once

#include <cmath>
#include <complex>
#include <numbers>

namespace beamcl {

// high + low, with about 100 bits.
struct DoubleDouble {
  double high = 0;
  double low = 0;

  DoubleDouble operator-() const { return {-high, -low}; }
};

inline DoubleDouble operator+(DoubleDouble a, DoubleDouble b) {
  const double sum = a.high + b.high;
  const double low =
      (a.high - (sum - (sum - a.high))) + (b.high - (sum - a.high)) + (a.low + b.low);
  return {sum + low, low - ((sum + low) - sum)};
}

inline DoubleDouble operator*(DoubleDouble a, DoubleDouble b) {
  // A plain product could be fused with the sums that follow.
  const double product = std::fma(a.high, b.high, 0.0);
  return {product, std::fma(a.high, b.high, -product) + (a.high * b.low + a.low * b.high)};
}

inline DoubleDouble reciprocal(double x) {
  const double first = 1 / x;
  return {first, std::fma(-first, x, 1.0) / x};
}

inline constexpr DoubleDouble turns_per_radian{0.15915494309189535, -9.839338337591243e-18};

// From -1/2 to 1/2.
inline double fraction_of(DoubleDouble turns) {
  const double rest = turns.high - std::nearbyint(turns.high) + turns.low;
  return rest - std::nearbyint(rest);
}

// exp(2 pi i turns)
inline std::complex<double> phasor(DoubleDouble turns) {
  return std::polar(1.0, 2 * std::numbers::pi * fraction_of(turns));
}

// sqrt(1 + u) - 1, without the cancellation.
inline double excess(double u) {
  return u / (1 + std::sqrt(1 + u));
}

}  // namespace beamcl
