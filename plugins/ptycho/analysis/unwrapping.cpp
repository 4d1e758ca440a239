#include "ptycho/analysis/unwrapping.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "base/parallel.hpp"

namespace beamcl::ptycho {
namespace {

constexpr float turn = 2 * std::numbers::pi_v<float>;
constexpr std::size_t roughness_levels = 64;

float wrapped(float angle) {
  return angle - turn * std::rint(angle / turn);
}

bool has_jumps(const std::vector<float>& phase, const std::vector<std::uint8_t>& is_lit,
               std::size_t columns) {
  for (const std::size_t step : {std::size_t{1}, columns}) {
    for (std::size_t i = step; i < phase.size(); ++i) {
      if (std::abs(phase[i] - phase[i - step]) > turn / 2 && is_lit[i] != 0 &&
          is_lit[i - step] != 0)
        return true;
    }
  }
  return false;
}

// From the second differences. The image's border is the roughest.
std::vector<std::uint8_t> roughness_of(const std::vector<float>& phase, std::size_t columns) {
  std::vector<std::uint8_t> levels(phase.size(), roughness_levels / 2 - 1);
  parallel_for(phase.size(), [&](Range some) {
    for (std::size_t i = std::max(some.first, columns);
         i < std::min(some.end(), phase.size() - columns); ++i) {
      float bend = 0;
      for (const std::size_t step : {std::size_t{1}, columns})
        bend += std::abs(wrapped(phase[i + step] - phase[i]) - wrapped(phase[i] - phase[i - step]));
      levels[i] = static_cast<std::uint8_t>(std::min<float>(levels[i], 12 * std::sqrt(bend)));
    }
  });
  return levels;
}

}  // namespace

void unwrap(std::vector<float>& phase, const std::vector<std::uint8_t>& is_lit,
            std::size_t columns) {
  if (!has_jumps(phase, is_lit, columns)) return;
  const std::vector<std::uint8_t> roughness = roughness_of(phase, columns);
  std::vector<std::uint8_t> is_waiting = is_lit;
  // Steps from a finished pixel to a waiting one, by their roughness.
  std::array<std::vector<std::array<std::uint32_t, 2>>, roughness_levels> steps;
  for (std::uint32_t seed = 0; seed < phase.size(); ++seed) {
    if (is_waiting[seed] == 0) continue;
    steps[0].push_back({seed, seed});
    for (std::size_t level = 0; level < roughness_levels;) {
      if (steps[level].empty()) {
        ++level;
        continue;
      }
      const auto [from, to] = steps[level].back();
      steps[level].pop_back();
      if (is_waiting[to] == 0) continue;
      is_waiting[to] = 0;
      phase[to] -= turn * std::rint((phase[to] - phase[from]) / turn);
      const std::size_t here = to, column = here % columns;
      for (const std::size_t next :
           {column > 0 ? here - 1 : here, column + 1 < columns ? here + 1 : here, here - columns,
            here + columns}) {
        if (next >= phase.size() || is_waiting[next] == 0) continue;
        const std::size_t own = roughness[here] + roughness[next];
        steps[own].push_back({to, static_cast<std::uint32_t>(next)});
        level = std::min(level, own);
      }
    }
  }
}

}  // namespace beamcl::ptycho
