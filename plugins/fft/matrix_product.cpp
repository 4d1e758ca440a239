#include "fft/matrix_product.hpp"

#include <numbers>

#include "base/elements.hpp"
#include "fft/axis_fft.hpp"
#include "kernels/fft/fft_matrix.cl.hpp"
#include "kernels/ops/complex.cl.hpp"

namespace beamcl::fft {
namespace {

constexpr std::size_t lines_of_a_group = 64;
constexpr std::size_t results_of_a_group = 16;
// Keeps a launch well under a second.
constexpr std::size_t products_on_a_unit = std::size_t{1} << 29;

std::uint64_t angle_in_turns(Complex z, bool inverse) {
  const long double turns =
      std::arg(std::complex<long double>(z)) / (2 * std::numbers::pi_v<long double>);
  const std::uint64_t fixed = 2 * static_cast<std::uint64_t>(std::llround(std::ldexp(turns, 63)));
  return inverse ? fixed : -fixed;
}

}  // namespace

Program MatrixProduct::build(Device& device, const Problem& problem) {
  return {device,
          {{"DOUBLE", problem.dtype == DType::complex128},
           {"GROUP_SIZE", macro(device.group_size(lines_of_a_group))},
           {"ROWS", macro(results_of_a_group)}},
          {kernels::complex, kernels::fft_matrix}};
}

MatrixProduct::MatrixProduct(Device& device, const Program& program, const Problem& problem,
                             std::size_t axis, Range results)
    : device_(&device),
      results_(results),
      length_(problem.shape[axis]),
      inverse_(problem.options.inverse),
      multiply_(program.kernel("multiply_lines")),
      adjust_(program.kernel("adjust_phases")) {
  const std::vector<Complex>& points = problem.points[axis];
  std::vector<std::uint64_t> turns;
  Numbers growth(results.count);
  for (std::size_t k = results.first; k < results.end(); ++k) {
    turns.push_back(points.empty() ? turns_of(k, length_, inverse_)
                                   : angle_in_turns(points[k], inverse_));
    if (!points.empty())
      growth[k - results.first] = (inverse_ ? 1 : -1) * std::log(std::abs(points[k]));
  }
  turns_ = device.allocate_copy(turns);
  growth_ = device.allocate_copy(
      to_array(growth, {growth.size()})
          .converted(problem.dtype == DType::complex128 ? DType::float64 : DType::float32));
}

void MatrixProduct::add(const Buffer& values, std::size_t outer, Range columns, std::size_t inner,
                        const Buffer& sums) {
  const std::size_t lines = outer * inner;
  if (lines == 0 || columns.count == 0) return;
  const std::size_t group_size = device_->group_size(lines_of_a_group);
  const std::size_t each = round_up(lines, group_size) * results_of_a_group * columns.count;
  const std::size_t at_once =
      std::clamp<std::size_t>(device_->info().compute_units * products_on_a_unit / each, 1, 65535);
  for (const Range blocks : pieces({0, ceil_div(results_.count, results_of_a_group)}, at_once)) {
    multiply_(Grid::covering(lines, group_size, blocks.count), values, lines, columns.count, inner,
              columns.first, turns_, growth_, results_.count, blocks.first * results_of_a_group,
              inverse_ ? length_ : 1, sums);
  }
}

void MatrixProduct::add_classes(const Buffer& spectra, Range classes, std::size_t period,
                                std::size_t inner, const Buffer& sums) {
  if (results_.count == 0 || classes.count == 0) return;
  adjust_(Grid::covering(results_.count * inner, device_->group_size(256)), spectra, classes.count,
          period, inner, classes.first, results_.first, turns_, results_.count,
          inverse_ ? length_ / period : 1, sums);
}

}  // namespace beamcl::fft
