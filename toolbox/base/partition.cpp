#include "base/partition.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace beamcl {

Range even_part(std::size_t count, std::size_t parts, std::size_t index) {
  const std::size_t longer = count % parts;
  return {count / parts * index + std::min(index, longer),
          count / parts + (index < longer ? 1 : 0)};
}

std::vector<Range> pieces(Range whole, std::size_t limit) {
  std::vector<Range> ranges(ceil_div(whole.count, limit));
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    ranges[i] = even_part(whole.count, ranges.size(), i);
    ranges[i].first += whole.first;
  }
  return ranges;
}

std::vector<Range> runs_in(std::span<const std::size_t> numbers) {
  std::vector<Range> runs;
  for (const std::size_t number : numbers) {
    if (runs.empty() || runs.back().end() != number) runs.push_back({number, 0});
    ++runs.back().count;
  }
  return runs;
}

std::vector<std::size_t> indices_in(Range range) {
  std::vector<std::size_t> numbers(range.count);
  std::iota(numbers.begin(), numbers.end(), range.first);
  return numbers;
}

// Each frame goes to the device that would finish it first.
std::vector<Range> split_by_speed(std::size_t count, const std::vector<double>& speeds,
                                  const std::vector<std::size_t>& capacities) {
  std::vector<Range> shares(speeds.size());
  const auto finish = [&](std::size_t i) {
    return static_cast<double>(shares[i].count + 1) / speeds[i];
  };
  for (std::size_t frame = 0; frame < count; ++frame) {
    std::size_t best = shares.size();
    for (std::size_t i = 0; i < shares.size(); ++i) {
      if (shares[i].count == capacities[i]) continue;
      if (best == shares.size() || finish(i) < finish(best)) best = i;
    }
    if (best == shares.size()) throw std::logic_error("split_by_speed: too little capacity");
    ++shares[best].count;
  }
  for (std::size_t i = 1; i < shares.size(); ++i) shares[i].first = shares[i - 1].end();
  return shares;
}

}  // namespace beamcl
