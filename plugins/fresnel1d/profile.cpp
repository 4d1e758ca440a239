#include "fresnel1d/profile.hpp"

#include <numbers>

namespace beamcl::fresnel1d {

Profile::Profile(Numbers values, const BeamGrid& grid, double reach)
    : values_(std::move(values)),
      grid_(grid),
      reach_(reach),
      first_(values_.size() / 2 - static_cast<std::size_t>(reach / grid.step)),
      last_(values_.size() - first_) {
  const auto top =
      static_cast<double>(std::max_element(&values_[first_], &values_[last_]) - values_.data());
  for (int step = -32; step <= 32; ++step) peak_ = std::max(peak_, between(top + step / 32.0));
}

// By a sinc under a window of cos^4.
double Profile::between(double index) const {
  constexpr int taps = 12;
  const double nearest = std::round(index);
  const double* const middle = &values_[static_cast<std::size_t>(nearest)];
  if (index == nearest) return *middle;
  double sum = 0;
  double total = 0;
  for (int tap = 1 - taps; tap < taps; ++tap) {
    const double offset = tap + nearest - index;
    const double weight = (tap % 2 == 0 ? 1 : -1) / offset *
                          std::pow(std::cos(std::numbers::pi * offset / (2 * taps)), 4);
    sum += weight * middle[tap];
    total += weight;
  }
  return std::max(sum / total, 0.0);
}

double Profile::at(double x) const {
  return std::abs(x) <= 1.000001 * reach_ ? between((x - grid_.x(0)) / grid_.step) : NAN;
}

Interval Profile::above(double share) const {
  const double level = share * peak_;
  const auto crossing = [&](std::size_t start, int way) {
    if (values_[start] >= level) return -way * HUGE_VAL;
    std::size_t index = start;
    while (values_[index] < level && index != first_ + last_ - start) index += way;
    auto inside = static_cast<double>(index);
    double outside = inside - way;
    for (int halving = 0; halving < 24; ++halving) {
      const double middle = (inside + outside) / 2;
      (between(middle) >= level ? inside : outside) = middle;
    }
    return grid_.x(0) + inside * grid_.step;
  };
  return {crossing(first_, 1), crossing(last_, -1)};
}

double Profile::fwhm() const {
  const double width = above(0.5).width();
  return std::isfinite(width) ? width : NAN;
}

}  // namespace beamcl::fresnel1d
