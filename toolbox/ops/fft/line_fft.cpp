#include "ops/fft/line_fft.hpp"

#include <bit>

#include "base/elements.hpp"
#include "base/text.hpp"
#include "kernels/ops/fft/line.cl.hpp"
#include "kernels/ops/fft/line_fft.cl.hpp"
#include "kernels/ops/fft/rectangle_fft.cl.hpp"
#include "kernels/ops/fft/small_dft.cl.hpp"
#include "ops/fft/host_fft.hpp"

namespace beamcl {
namespace {

constexpr std::size_t largest_radix = 32;

std::string roots_of_odd_part(std::size_t radix) {
  const std::size_t odd = radix >> std::countr_zero(radix);
  std::string list;
  for (std::size_t k = 0; k < odd; ++k) {
    const Complex root = unit_root(k, odd);
    list += fmt::format("(float2)({:.9e}f, {:.9e}f), ", root.real(), root.imag());
  }
  return list;
}

}  // namespace

LineFft::LineFft(const Radices& radices, bool is_rectangle)
    : radices_(radices),
      length_(radices[0] * radices[1] * radices[2]),
      is_rectangle_(is_rectangle) {}

std::optional<LineFft> LineFft::of_length(std::size_t length, std::size_t most_points) {
  // The later radices divide the first.
  static constexpr std::array<Radices, 10> plans{{{8, 4, 1},
                                                  {8, 8, 1},
                                                  {16, 8, 1},
                                                  {16, 16, 1},
                                                  {32, 16, 1},
                                                  {16, 16, 2},
                                                  {16, 16, 4},
                                                  {16, 16, 8},
                                                  {16, 16, 16},
                                                  {32, 16, 16}}};
  for (const Radices& radices : plans) {
    if (LineFft(radices).length_ == length && radices[0] <= most_points) return LineFft(radices);
  }
  return std::nullopt;
}

std::optional<LineFft> LineFft::as_rectangle(std::size_t length) {
  // The nearer to a square, the fewer lanes idle.
  for (std::size_t lanes = 2; lanes <= largest_radix; ++lanes) {
    if (length % lanes != 0 || length / lanes > lanes) continue;
    if (3 * (length / lanes) >= lanes) return LineFft({length / lanes, lanes, 1}, true);
  }
  return std::nullopt;
}

std::size_t LineFft::local_bytes(DType dtype) const {
  return (length_ + bin_lanes()) * element_bytes(dtype);
}

Defines LineFft::defines() const {
  Defines all{{"POINTS", macro(points())}, {"LANES", macro(lanes())}, {"BINS", macro(bins())}};
  all.merge(is_rectangle_ ? Defines{{"POINT_ROOTS", roots_of_odd_part(points())},
                                    {"LANE_ROOTS", roots_of_odd_part(lanes())}}
                          : Defines{{"SECOND_RADIX", macro(radices_[1])},
                                    {"THIRD_RADIX", macro(radices_[2])}});
  return all;
}

std::vector<bcl_source> LineFft::sources() const {
  return {kernels::small_dft, kernels::line,
          is_rectangle_ ? kernels::rectangle_fft : kernels::line_fft};
}

// [stage - 1][point][lane], so that neighbouring work-items read neighbouring factors.
Array LineFft::twiddles(DType dtype) const {
  std::vector<Complex> table;
  if (is_rectangle_) {
    for (std::size_t i = 0; i < length_; ++i)
      table.emplace_back(unit_root(i / lanes() * (i % lanes()), length_));
    return to_array(table, {table.size()}).converted(dtype);
  }
  std::size_t done = radices_[0];
  for (const std::size_t radix : {radices_[1], radices_[2]}) {
    const std::size_t butterflies = points() / radix;
    for (std::size_t point = 0; point < points(); ++point) {
      for (std::size_t lane = 0; lane < lanes(); ++lane) {
        const std::size_t butterfly = lane + lanes() * (point % butterflies);
        table.emplace_back(unit_root(butterfly % done * (point / butterflies), done * radix));
      }
    }
    done *= radix;
  }
  return to_array(table, {table.size()}).converted(dtype);
}

}  // namespace beamcl
