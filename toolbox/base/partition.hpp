// Dividing a stack of frames.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace beamcl {

struct Range {
  std::size_t first = 0;
  std::size_t count = 0;

  std::size_t end() const { return first + count; }
  bool operator==(const Range&) const = default;
};

constexpr std::size_t ceil_div(std::size_t count, std::size_t step) {
  return (count + step - 1) / step;
}

constexpr std::size_t round_up(std::size_t count, std::size_t step) {
  return ceil_div(count, step) * step;
}

// Part `index` of `parts` consecutive ranges whose sizes differ by one at most.
Range even_part(std::size_t count, std::size_t parts, std::size_t index);

// The fewest even pieces of at most `limit` each.
std::vector<Range> pieces(Range whole, std::size_t limit);

// The numbers as ranges of consecutive ones, in their order.
std::vector<Range> runs_in(std::span<const std::size_t> numbers);
std::vector<std::size_t> indices_in(Range range);

// Consecutive ranges in proportion to `speeds`. What passes a device's capacity goes to the
// others. The capacities must add up to `count` or more.
std::vector<Range> split_by_speed(std::size_t count, const std::vector<double>& speeds,
                                  const std::vector<std::size_t>& capacities);

}  // namespace beamcl
