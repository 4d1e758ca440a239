#include "ops/linalg/reduce.hpp"

#include "kernels/ops/linalg/reduce.cl.hpp"

namespace beamcl {
namespace {

constexpr std::size_t most_groups = 512;
constexpr std::size_t least_values_per_group = 4096;

}  // namespace

Reducer::Reducer(Device& device, std::size_t most_rows)
    : group_size_(device.is_cpu() ? 1 : device.group_size(256)),
      program_(device, {{"GROUP_SIZE", macro(group_size_)}}, {kernels::reduce}),
      sum_(program_.kernel("reduce_sum")),
      max_(program_.kernel("reduce_max")),
      partials_(device.allocate(most_rows * most_groups * sizeof(float))) {}

void Reducer::add_sum(const Buffer& values, Range range, const Buffer& results, std::size_t slot) {
  reduce(sum_, values, range, results, slot, true);
}

void Reducer::find_max(const Buffer& values, Range range, const Buffer& results, std::size_t slot) {
  reduce(max_, values, range, results, slot, false);
}

void Reducer::sum_rows(const Buffer& values, std::size_t rows, std::size_t length,
                       const Buffer& results) {
  reduce(sum_, values, {0, length}, results, 0, false, rows);
}

void Reducer::find_row_maxima(const Buffer& values, std::size_t rows, std::size_t length,
                              const Buffer& results) {
  reduce(max_, values, {0, length}, results, 0, false, rows);
}

void Reducer::sum_short_rows(const Buffer& values, std::size_t rows, std::size_t length,
                             const Buffer& results, std::size_t slot) {
  sum_({{1, rows}, group_size_}, values, 0, length, results, slot, false);
}

void Reducer::reduce(Kernel& kernel, const Buffer& values, Range range, const Buffer& results,
                     std::size_t slot, bool accumulate, std::size_t rows) {
  const Grid one_group{{1, rows}, group_size_};
  const std::size_t groups = std::min(most_groups, range.count / least_values_per_group);
  if (groups <= 1) {
    kernel(one_group, values, range.first, range.count, results, slot, accumulate);
  } else {
    kernel({{groups, rows}, group_size_}, values, range.first, range.count, partials_, 0, false);
    kernel(one_group, partials_, 0, groups, results, slot, accumulate);
  }
}

}  // namespace beamcl
