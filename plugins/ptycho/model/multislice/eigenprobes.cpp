#include "ptycho/model/multislice/eigenprobes.hpp"

#include <numbers>
#include <numeric>

#include "base/elements.hpp"
#include "ptycho/analysis/scan_geometry.hpp"

namespace beamcl::ptycho {
namespace {

// The probe times i y^a x^b, or its spectrum times the like.
struct Variation {
  bool is_in_spectrum;
  int of_rows;
  int of_columns;
};
constexpr std::array<Variation, 14> variations{{{true, 1, 0},
                                                {true, 0, 1},
                                                {false, 2, 0},
                                                {false, 0, 2},
                                                {false, 1, 1},
                                                {true, 2, 0},
                                                {true, 0, 2},
                                                {true, 1, 1},
                                                {false, 3, 0},
                                                {false, 0, 3},
                                                {false, 2, 1},
                                                {false, 1, 2},
                                                {true, 3, 0},
                                                {true, 0, 3}}};

std::vector<Complex> varied(const Problem& problem, std::vector<Complex> probe,
                            const Variation& how) {
  const HostFft fft({problem.rows, problem.columns});
  const RowColumn centre = how.is_in_spectrum
                               ? RowColumn{}
                               : beam_centre(to_array(probe, {1, problem.rows, problem.columns}));
  const auto offset = [&](std::size_t axis, std::size_t index, std::size_t length) {
    return std::remainder((static_cast<double>(index) - centre[axis]) / static_cast<double>(length),
                          1);
  };
  if (how.is_in_spectrum) fft.forward(probe);
  for (std::size_t i = 0; i < probe.size(); ++i) {
    probe[i] *=
        Complex(0, std::pow(offset(0, i / problem.columns, problem.rows), how.of_rows) *
                       std::pow(offset(1, i % problem.columns, problem.columns), how.of_columns));
  }
  if (how.is_in_spectrum) fft.inverse(probe);
  return probe;
}

Complex overlap(const std::vector<Complex>& a, const std::vector<Complex>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), Complex(), std::plus(),
                            [](Complex x, Complex y) { return std::conj(x) * y; });
}

}  // namespace

void set_likely_eigenprobes(const Problem& problem, Numbers& unknowns) {
  const std::size_t pixels = problem.frame_pixels();
  std::vector<std::vector<Complex>> basis(1);
  for (std::size_t i = 0; i < pixels; ++i)
    basis[0].emplace_back(unknowns[2 * i], unknowns[2 * i + 1]);
  const double power = overlap(basis[0], basis[0]).real();
  for (std::size_t e = 0; e < problem.options.vary_probe; ++e) {
    std::vector<Complex> own = varied(problem, basis[0], variations.at(e));
    for (std::size_t other = 0; other < basis.size(); ++other) {
      // The weights are real, but no detector sees the first mode's phase.
      const Complex whole = overlap(basis[other], own) / power;
      const Complex share = other == 0 ? whole : whole.real();
      for (std::size_t i = 0; i < pixels; ++i) own[i] -= share * basis[other][i];
    }
    const double factor = std::sqrt(power / (overlap(own, own).real() + 1e-300));
    double* target = &unknowns[2 * (problem.options.modes + e) * pixels];
    for (std::size_t i = 0; i < pixels; ++i) {
      own[i] *= problem.support.empty() || problem.support[i] != 0 ? factor : 0;
      target[2 * i] = own[i].real();
      target[2 * i + 1] = own[i].imag();
    }
    basis.push_back(own);
  }
}

Numbers weight_powers(const Problem& problem, const Numbers& unknowns) {
  const std::size_t parts = 2 * problem.frame_pixels(), modes = problem.options.modes;
  const auto power_of = [&](std::size_t first, std::size_t count) {
    const double* values = &unknowns[first * parts];
    return std::inner_product(values, values + count * parts, values, 0.0);
  };
  Numbers powers;
  for (std::size_t e = 0; e < problem.options.vary_probe; ++e)
    powers.push_back(power_of(modes + e, 1) / power_of(0, modes));
  if (powers.empty()) return powers;
  // A turn changes the phase by 2 pi across the window.
  std::array<double, 2> first{}, second{};
  for (std::size_t i = 0; i < modes * parts; ++i) {
    const std::size_t pixel = i % parts / 2, row = pixel / problem.columns;
    const RowColumn way{
        static_cast<double>(row) / static_cast<double>(problem.rows),
        static_cast<double>(pixel % problem.columns) / static_cast<double>(problem.columns)};
    for (std::size_t axis = 0; axis < 2; ++axis) {
      first[axis] += unknowns[i] * unknowns[i] * way[axis];
      second[axis] += unknowns[i] * unknowns[i] * way[axis] * way[axis];
    }
  }
  const double power = power_of(0, modes);
  for (std::size_t axis = 0; axis < 2; ++axis)
    powers.push_back(std::pow(2 * std::numbers::pi, 2) *
                     (second[axis] / power - std::pow(first[axis] / power, 2)));
  return powers;
}

}  // namespace beamcl::ptycho
