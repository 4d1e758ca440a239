#include "reduce.hpp"

#include "reduce.cl.hpp"

namespace beamcl {
namespace {

constexpr std::size_t most_groups = 512;
constexpr std::size_t least_values_per_group = 4096;

}  // namespace

Reducer::Reducer(Device& device)
    : group_size_(device.is_cpu() ? 1 : device.group_size(256)),
      program_(device, {{"GROUP_SIZE", macro(group_size_)}}, {kernels::reduce}),
      sum_(program_.kernel("reduce_sum")),
      max_(program_.kernel("reduce_max")),
      partials_(device.allocate(most_groups * sizeof(float))) {}

void Reducer::add_sum(const Buffer& values, Range range, const Buffer& results, std::size_t slot) {
  reduce(sum_, values, range, results, slot, true);
}

void Reducer::find_max(const Buffer& values, Range range, const Buffer& results, std::size_t slot) {
  reduce(max_, values, range, results, slot, false);
}

void Reducer::reduce(Kernel& kernel, const Buffer& values, Range range, const Buffer& results,
                     std::size_t slot, bool accumulate) {
  const Grid one_group{{1, 1}, group_size_};
  const std::size_t groups = std::min(most_groups, range.count / least_values_per_group);
  if (groups <= 1) {
    kernel(one_group, values, range.first, range.count, results, slot, accumulate);
  } else {
    kernel({{groups, 1}, group_size_}, values, range.first, range.count, partials_, 0, false);
    kernel(one_group, partials_, 0, groups, results, slot, accumulate);
  }
}

}  // namespace beamcl
