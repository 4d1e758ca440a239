// A pass of a GPU kernel over the rows or the columns of frames.
#pragma once

#include "ops/fft/line_fft.hpp"

namespace beamcl {

// The lines of one direction, and how many of them a group takes.
struct LinePass {
  LineFft fft;
  std::size_t lines;
  std::size_t group_lines;

  std::size_t group_size() const { return group_lines * fft.lanes(); }
  Grid grid(std::size_t layers) const { return {{lines / group_lines, layers}, group_size()}; }
  std::size_t items() const { return lines * fft.lanes(); }
};

// The groups that divide the lines, fit the device, fill their warps and come nearest to `wanted`
// work-items. Empty if the length has no plan, or not even one line fits.
std::optional<LinePass> plan_line_pass(const DeviceInfo& info, std::size_t length,
                                       std::size_t lines, std::size_t most_points,
                                       std::size_t wanted);

}  // namespace beamcl
