#include "line_fft.hpp"

#include "host_fft.hpp"

namespace beamcl {

LineFft::LineFft(const Radices& radices)
    : radices_(radices), length_(radices[0] * radices[1] * radices[2]) {}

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

Defines LineFft::defines() const {
  return {{"POINTS", macro(radices_[0])},
          {"SECOND_RADIX", macro(radices_[1])},
          {"THIRD_RADIX", macro(radices_[2])}};
}

// [stage - 1][point][lane], so that neighbouring work-items read neighbouring factors.
std::vector<std::complex<float>> LineFft::twiddles() const {
  std::vector<std::complex<float>> table;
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
  return table;
}

}  // namespace beamcl
