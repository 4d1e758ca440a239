#include "mask/frame.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace beamcl::mask {

std::vector<float> Frame::box_sums(const std::vector<float>& image, std::size_t reach) const {
  std::vector<float> across(image.size()), sums(image.size());
  parallel_each(rows, [&](std::size_t row) {
    for (std::size_t column = 0; column < columns; ++column) {
      for (std::size_t other = column - std::min(column, reach);
           other < std::min(column + reach + 1, columns); ++other)
        across[row * columns + column] += image[row * columns + other];
    }
  });
  parallel_each(rows, [&](std::size_t row) {
    for (std::size_t other = row - std::min(row, reach); other < std::min(row + reach + 1, rows);
         ++other) {
      for (std::size_t column = 0; column < columns; ++column)
        sums[row * columns + column] += across[other * columns + column];
    }
  });
  return sums;
}

void Frame::spread(Flags& flags, std::size_t steps, const Flags& allowed) const {
  std::vector<std::size_t> front;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    if (flags[i]) front.push_back(i);
  }
  for (std::size_t step = 0; step < steps && !front.empty(); ++step) {
    for (const std::size_t i : std::exchange(front, {})) {
      for (const std::size_t other : {i - columns, i + columns, i % columns > 0 ? i - 1 : i,
                                      (i + 1) % columns > 0 ? i + 1 : i}) {
        if (other >= flags.size() || flags[other] || !(allowed.empty() || allowed[other])) continue;
        flags[other] = 1;
        front.push_back(other);
      }
    }
  }
}

void Frame::mark(const Flags& flags, Reason reason) {
  for (std::size_t i = 0; i < flags.size(); ++i) {
    if (flags[i] && reasons[i] == none) reasons[i] = reason;
  }
}

Flags find_blank_lines(const Frame& frame) {
  Flags blank(frame.values.size());
  const auto has_more = [](float value) { return value != 0 && !std::isnan(value); };
  // A faint image has empty lines by chance.
  if (4 * static_cast<std::size_t>(std::ranges::count_if(frame.values, has_more)) < blank.size())
    return blank;
  const auto check = [&](std::size_t first, std::size_t step, std::size_t count) {
    float least = HUGE_VALF, most = -HUGE_VALF;
    for (std::size_t i = 0; i < count; ++i) {
      least = std::min(least, frame.values[first + i * step]);
      most = std::max(most, frame.values[first + i * step]);
    }
    for (std::size_t i = 0; i < count && least == most && most <= 0; ++i)
      blank[first + i * step] = 1;
  };
  for (std::size_t row = 0; row < frame.rows; ++row) check(row * frame.columns, 1, frame.columns);
  for (std::size_t column = 0; column < frame.columns; ++column)
    check(column, frame.columns, frame.rows);
  return blank;
}

float estimate_gain(const Frame& frame) {
  std::vector<float> ratios;
  for (std::size_t i = 0; i + frame.columns + 1 < frame.values.size(); i += 7) {
    const std::array corners{i, i + 1, i + frame.columns, i + frame.columns + 1};
    if (std::ranges::any_of(corners, [&](std::size_t own) { return frame.reasons[own] != none; }))
      continue;
    const auto& v = frame.values;
    const float twist = v[corners[0]] - v[corners[1]] - v[corners[2]] + v[corners[3]];
    const float sum = std::abs(v[corners[0]]) + std::abs(v[corners[1]]) + std::abs(v[corners[2]]) +
                      std::abs(v[corners[3]]);
    if (sum > 0) ratios.push_back(twist * twist / sum);
  }
  if (ratios.empty()) return 1;
  // For one degree of freedom, three quarters of chi squared lie below 1.32.
  const auto quartile = ratios.begin() + 3 * std::ssize(ratios) / 4;
  std::ranges::nth_element(ratios, quartile);
  return *quartile / 1.32F;
}

Flags find_hot_and_dead(const Frame& frame, double threshold) {
  Flags odd(frame.values.size());
  parallel_each(frame.rows, [&](std::size_t row) {
    std::vector<float> near;
    for (std::size_t column = 0; column < frame.columns; ++column) {
      near.clear();
      for (std::size_t k = 0; k < 9; ++k) {
        const std::size_t down = row + k / 3 - 1, across = column + k % 3 - 1;
        if (k != 4 && down < frame.rows && across < frame.columns &&
            frame.reasons[down * frame.columns + across] == none)
          near.push_back(frame.values[down * frame.columns + across]);
      }
      if (near.size() < 3) continue;
      const float own = frame.values[row * frame.columns + column];
      // One neighbour may be as odd as the pixel itself.
      if (std::ranges::count_if(near, [&](float value) { return value >= own; }) > 1 &&
          std::ranges::count_if(near, [&](float value) { return value <= own; }) > 1)
        continue;
      std::ranges::sort(near);
      const float low = near[1], middle = near[near.size() / 2], high = near[near.size() - 2];
      const double noise = threshold * std::sqrt(frame.gain * (std::abs(middle) + 2 * frame.gain));
      // The neighbours of a narrow ring or a spot differ among themselves.
      odd[row * frame.columns + column] =
          own > high + noise + 4 * (high - low) || (own < middle - noise && own < low / 4);
    }
  });
  return odd;
}

}  // namespace beamcl::mask
