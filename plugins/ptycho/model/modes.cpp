#include "ptycho/model/modes.hpp"

#include <algorithm>
#include <numeric>

namespace beamcl::ptycho {
namespace {

// Of the first mode's power, in each that is made up.
constexpr double new_mode_power = 0.1;

using Mode = std::span<Complex>;

Complex inner(Mode a, Mode b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), Complex(), std::plus(),
                            [](Complex x, Complex y) { return std::conj(x) * y; });
}

double power_of(Mode mode) {
  return inner(mode, mode).real();
}

void set_power(Mode mode, double power) {
  const double own = power_of(mode);
  for (Complex& value : mode) value *= own > 0 ? std::sqrt(power / own) : 0;
}

// One of Jacobi's rotations. False if they were orthogonal already.
bool separate(Mode a, Mode b) {
  const Complex overlap = inner(a, b);
  const double first = power_of(a);
  const double second = power_of(b);
  if (std::abs(overlap) <= 1e-12 * (first + second)) return false;
  const double angle = std::atan2(2 * std::abs(overlap), first - second) / 2;
  const Complex sine = std::polar(1.0, std::arg(overlap)) * std::sin(angle);
  const double cosine = std::cos(angle);
  for (std::size_t i = 0; i < a.size(); ++i) {
    std::tie(a[i], b[i]) =
        std::pair(cosine * a[i] + std::conj(sine) * b[i], cosine * b[i] - sine * a[i]);
  }
  return true;
}

}  // namespace

std::array<double, 2> centre_of_mass(const std::vector<double>& image, std::size_t columns) {
  std::array<double, 3> sums{0, 0, 1e-300};
  for (std::size_t i = 0; i < image.size(); ++i) {
    const std::size_t row = i / columns;
    sums = {sums[0] + image[i] * static_cast<double>(row),
            sums[1] + image[i] * static_cast<double>(i % columns), sums[2] + image[i]};
  }
  return {sums[0] / sums[2], sums[1] / sums[2]};
}

std::vector<Complex> with_modes(std::vector<Complex> modes, std::size_t rows, std::size_t columns,
                                std::size_t count) {
  const std::size_t pixels = rows * columns;
  const std::size_t given = modes.size() / pixels;
  if (given == count) return modes;
  const double total = power_of(modes);
  if (given > count) orthogonalise(modes, pixels);
  modes.resize(count * pixels);
  const auto mode = [&](std::size_t index) { return Mode(modes).subspan(index * pixels, pixels); };
  std::vector<double> intensity(pixels);
  std::ranges::transform(mode(0), intensity.begin(),
                         [](Complex value) { return std::norm(value); });
  const auto middle = centre_of_mass(intensity, columns);
  // x, y, x^2, x y, y^2, ...
  for (std::size_t index = 1, degree = 1, of_y = 0; index < count; ++index) {
    for (std::size_t i = 0; i < pixels && index >= given; ++i) {
      const std::size_t row = i / columns;
      mode(index)[i] = modes[i] * std::pow(static_cast<double>(row) - middle[0], of_y) *
                       std::pow(static_cast<double>(i % columns) - middle[1], degree - of_y);
    }
    if (++of_y > degree) std::tie(degree, of_y) = std::pair(degree + 1, 0);
    if (index < given) continue;
    for (std::size_t other = 0; other < index; ++other) {
      const Complex share = inner(mode(other), mode(index)) / (power_of(mode(other)) + 1e-300);
      for (std::size_t i = 0; i < pixels; ++i) mode(index)[i] -= share * mode(other)[i];
    }
    set_power(mode(index), new_mode_power * power_of(mode(0)));
  }
  set_power(modes, total);
  return modes;
}

std::vector<double> orthogonalise(std::vector<Complex>& modes, std::size_t pixels) {
  const std::size_t count = modes.size() / pixels;
  const auto mode = [&](std::size_t index) { return Mode(modes).subspan(index * pixels, pixels); };
  bool has_changed = true;
  for (int sweep = 0; sweep < 30 && has_changed; ++sweep) {
    has_changed = false;
    for (std::size_t a = 0; a < count; ++a) {
      for (std::size_t b = a + 1; b < count; ++b) {
        has_changed |= separate(mode(a), mode(b));
        if (power_of(mode(b)) > power_of(mode(a))) std::ranges::swap_ranges(mode(a), mode(b));
      }
    }
  }
  std::vector<double> shares(count);
  for (std::size_t index = 0; index < count; ++index)
    shares[index] = power_of(mode(index)) / power_of(modes);
  return shares;
}

}  // namespace beamcl::ptycho
