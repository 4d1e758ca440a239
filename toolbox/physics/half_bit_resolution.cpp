#include "physics/half_bit_resolution.hpp"

#include <utility>

#include "base/elements.hpp"

namespace beamcl {

HalfBitResolution half_bit_resolution(std::span<const ShellSums> shells, std::size_t side) {
  const auto length = static_cast<double>(side);
  std::vector<double> table;
  std::optional<double> limit;
  double margin = 0;
  for (std::size_t index = 1; index < shells.size(); ++index) {
    const auto [cross, first, second, count] = shells[index];
    const double correlation = cross / std::sqrt(first * second + 1e-300);
    const double threshold =
        (0.2071 + 1.9102 / std::sqrt(count)) / (1.2071 + 0.9102 / std::sqrt(count));
    table.insert(table.end(), {static_cast<double>(index) / length, correlation, threshold});
    const double before = std::exchange(margin, correlation - threshold);
    if (!limit && margin < 0 && before > 0)
      limit = (static_cast<double>(index) + margin / (before - margin)) / length;
  }
  return {to_array(table, {shells.size() - 1, 3}), limit ? 0.5 / *limit : margin > 0 ? 1 : NAN};
}

}  // namespace beamcl
