#include "fft/axis_fft.hpp"

#include "kernels/fft/fft_axis.cl.hpp"

namespace beamcl::fft {

AxisFft::AxisFft(Device& device, const Problem& problem, std::size_t outer, std::size_t length,
                 std::size_t inner, std::size_t period, std::size_t first_line)
    : lines_(outer * inner), inner_(inner), first_line_(first_line) {
  if (lines_ == 0 || length == 1) return;
  const bool inverse = problem.options.inverse;
  turn_ = device.allocate_copy(std::vector{period > 0 ? turns_of(1, period, inverse) : 0});
  transform_.emplace(
      device, LineTransform::Design{
                  .name = inner > 1 ? "transform_columns" : "transform_rows",
                  .kind = inverse ? LineTransform::Kind::inverse : LineTransform::Kind::forward,
                  .length = length,
                  .most_lines = lines_,
                  .ends = {kernels::fft_axis},
                  .defines = {{"TWIDDLED", period > 0}},
                  .interleaved = inner > 1,
                  .dtype = problem.dtype});
}

void AxisFft::operator()(const Buffer& values) {
  if (transform_) (*transform_)(lines_, values, inner_, turn_, first_line_);
}

std::uint64_t turns_of(std::size_t k, std::size_t n, bool inverse) {
  __extension__ using Wide = unsigned __int128;
  const auto turns = static_cast<std::uint64_t>(((Wide{k} << 64) + n / 2) / n);
  return inverse ? turns : -turns;
}

}  // namespace beamcl::fft
