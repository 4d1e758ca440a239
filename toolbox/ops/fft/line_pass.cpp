#include "ops/fft/line_pass.hpp"

#include <algorithm>
#include <cmath>

namespace beamcl {

std::optional<LinePass> plan_line_pass(const DeviceInfo& info, std::size_t length,
                                       std::size_t lines, std::size_t most_points,
                                       std::size_t wanted) {
  auto fft = LineFft::of_length(length, most_points);
  if (!fft) fft = LineFft::as_rectangle(length);
  if (!fft) return std::nullopt;
  const auto cost = [&](const LinePass& pass) {
    const auto items = static_cast<double>(pass.group_size());
    return std::ceil(items / 32) * 32 / items +
           0.2 * std::abs(std::log2(items / static_cast<double>(wanted)));
  };
  std::optional<LinePass> best;
  for (LinePass pass{*fft, lines, 1};
       pass.group_size() <= std::min<std::size_t>(info.max_group_size, 256) &&
       pass.group_lines * fft->local_bytes() <= usable_local_memory(info);
       ++pass.group_lines) {
    if (lines % pass.group_lines == 0 && (!best || cost(pass) < cost(*best))) best = pass;
  }
  return best;
}

}  // namespace beamcl
