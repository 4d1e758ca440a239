#include "ops/nufft/kaiser_bessel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <tuple>
#include <utility>
#include <valarray>

#include "base/avx2_dispatch.hpp"
#include "base/double_double.hpp"
#include "base/parallel.hpp"
#include "base/vector_trig.hpp"

namespace beamcl {
namespace {

using std::numbers::pi;
constexpr int frequency_samples = 24;
// Errors rise steeply at the band's edge, which then has this much of a say in the window.
constexpr std::size_t usual_modes = 48;

// (I0(beta sqrt(u)) - 1) / u, by its series.
long double bessel_quotient(long double beta, long double u) {
  long double term = beta * beta / 4;
  long double sum = 0;
  for (int k = 2; term > 1e-22L * sum; ++k) {
    sum += term;
    term *= beta * beta / 4 * u / (k * k);
  }
  return sum;
}

// The q of least squares in u q(u)^power, by polynomials that are orthogonal on the samples.
std::vector<double> fit_root(double beta, KaiserBessel::Form form) {
  using Values = std::valarray<long double>;
  constexpr std::size_t samples = 64;
  Values u(samples);
  Values wanted(samples);
  Values weight(samples);
  const long double peak = bessel_quotient(beta, 1);
  for (std::size_t i = 0; i < samples; ++i) {
    u[i] = 1 - std::pow(std::cos(pi / 2 * (static_cast<double>(i) + 0.5) / samples), 2);
    const long double quotient = bessel_quotient(beta, u[i]) / peak;
    wanted[i] = quotient;
    for (int i_root = 0; i_root < form.squarings; ++i_root) wanted[i] = std::sqrt(wanted[i]);
    weight[i] = u[i] * quotient / wanted[i];
    weight[i] *= weight[i];
  }
  // Each polynomial as its values at the samples, and as its coefficients.
  Values at(1, samples);
  Values at_before(samples);
  Values terms(form.degree + 1);
  Values terms_before = terms;
  Values sum = terms;
  terms[0] = 1;
  long double norm_before = 1;
  for (std::size_t order = 0; order <= form.degree; ++order) {
    const long double norm = (weight * at * at).sum();
    const long double share = (weight * at * wanted).sum() / norm;
    sum += share * terms;
    wanted -= share * at;
    const long double middle = (weight * at * at * u).sum() / norm;
    at_before = std::exchange(at, Values((u - middle) * at - norm / norm_before * at_before));
    terms_before = std::exchange(
        terms, Values(terms.shift(-1) - middle * terms - norm / norm_before * terms_before));
    norm_before = norm;
  }
  return {std::begin(sum), std::end(sum)};
}

// Node `index` of Gauss-Legendre quadrature on [-1, 1], and its weight.
std::pair<double, double> gauss_node(unsigned index, unsigned count) {
  long double x = std::cos(pi * (index + 0.75) / (count + 0.5));
  long double slope = 0;
  for (int step = 0; step < 6; ++step) {
    slope = count * (x * std::legendre(count, x) - std::legendre(count - 1, x)) / (x * x - 1);
    x -= std::legendre(count, x) / slope;
  }
  return {x, 2 / ((1 - x * x) * slope * slope)};
}

// The positive ones. A search for a window asks for the same many times.
const std::vector<std::pair<double, double>>& gauss_nodes(unsigned pairs) {
  thread_local std::vector<std::pair<double, double>> nodes;
  if (nodes.size() == pairs) return nodes;
  nodes.clear();
  for (unsigned i = 0; i < pairs; ++i) nodes.push_back(gauss_node(i, 2 * pairs));
  return nodes;
}

}  // namespace

KaiserBessel::KaiserBessel(std::size_t width, double beta, Form form)
    : width_(width), squarings_(form.squarings), coefficients_(fit_root(beta, form)) {
  for (const auto& [x, weight] : gauss_nodes(static_cast<unsigned>(width + 8))) {
    const double distance = x * static_cast<double>(width) / 2;
    nodes_.push_back({distance, weight * static_cast<double>(width) * (*this)(distance)});
  }
}

KaiserBessel KaiserBessel::best(std::size_t width, double band) {
  // The main lobe then ends where the first alias begins.
  const double touching = pi * static_cast<double>(width) * (1 - band);
  const Form ample{2 * width, 0};
  // Each error, and its beta.
  std::array<std::pair<double, double>, 15> trials;
  parallel_each(trials.size(), [&](std::size_t i) {
    const double trial = touching + 0.08 * (static_cast<double>(i) - 12);
    const double error = KaiserBessel(width, trial, ample).aliasing(band, usual_modes);
    trials.at(i) = {std::isnan(error) ? HUGE_VAL : error, trial};
  });
  const auto [least, beta] = std::ranges::min(trials);
  for (std::size_t steps = 1; steps < ample.degree; ++steps) {
    for (int squarings = 0; squarings <= 2 && squarings < static_cast<int>(steps); ++squarings) {
      KaiserBessel window(width, beta, {steps - squarings, squarings});
      if (window.aliasing(band, usual_modes) <= 1.05 * least) return window;
    }
  }
  return {width, beta, ample};
}

double KaiserBessel::operator()(double distance) const {
  const double z = 2 * distance / static_cast<double>(width_);
  const double u = std::max(1 - z * z, 0.0);
  double value = 0;
  for (std::size_t i = coefficients_.size(); i-- > 0;) value = value * u + coefficients_[i];
  for (int i = 0; i < squarings_; ++i) value *= value;
  return value * u;
}

double KaiserBessel::spectrum(double frequency) const {
  double sum = 0;
  for (const Node& node : nodes_) {
    sum += node.weighted_value * std::cos(2 * pi * frequency * node.distance);
  }
  return sum;
}

double KaiserBessel::aliasing(double band, std::size_t modes) const {
  const int steps = static_cast<int>(std::clamp<std::size_t>(modes / 2, 1, 64));
  constexpr int places = 8;
  std::vector<double> exact;
  for (int k = 0; k <= steps; ++k) exact.push_back(spectrum(band * k / steps));
  double sum = 0;
  // The other half of a cell mirrors this one.
  for (int place = 0; place < places; ++place) {
    std::vector<std::complex<double>> gridded(exact.size());
    for (std::size_t cell = 0; cell < width_; ++cell) {
      const double distance = static_cast<double>(cell) + (place + 0.5) / (2 * places) -
                              static_cast<double>(width_) / 2;
      const double value = (*this)(distance);
      const double turns_per_step = band / steps * distance;
      with_avx2([&] {
        for (int k = 0; k <= steps; ++k) {
          const auto [cosine, sine] = cosine_and_sine(fraction_of({k * turns_per_step}));
          gridded[k] += value * std::complex(cosine, sine);
        }
      });
    }
    for (int k = 0; k <= steps; ++k)
      sum += (k == 0 || k == steps ? 0.5 : 1) * std::norm(gridded[k] / exact[k] - 1.0);
  }
  return std::sqrt(sum / (steps * places));
}

double KaiserBessel::noise_gain(double band) const {
  double sum = 0;
  for (int k = 0; k < frequency_samples; ++k) {
    sum += std::pow(spectrum(0) / spectrum(band * (k + 0.5) / frequency_samples), 2);
  }
  return std::sqrt(sum / frequency_samples);
}

std::string KaiserBessel::macros() const {
  std::string root = fmt::format("LITERAL({:.16e})", coefficients_.back());
  for (std::size_t i = coefficients_.size() - 1; i-- > 0;) {
    root = fmt::format("({}) * u + LITERAL({:.16e})", root, coefficients_[i]);
  }
  return fmt::format("#define WIDTH {}\n#define SQUARINGS {}\n#define WINDOW_ROOT(u) {}\n", width_,
                     squarings_, root);
}

}  // namespace beamcl
