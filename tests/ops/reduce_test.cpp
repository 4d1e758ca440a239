#include "ops/linalg/reduce.hpp"

#include <numeric>

#include "tests/support/support.hpp"

namespace beamcl {
namespace {

void expect_reductions_match() {
  const auto device = test::open_device();
  Reducer reducer(*device);
  for (const std::size_t count : {1, 255, 8193, 3000017}) {
    // Larger values lie on both sides of the range.
    std::vector<float> values{1e9F};
    for (const auto& value : test::random_values(count))
      values.push_back(-static_cast<float>(std::abs(value)));
    values.push_back(1e9F);
    std::vector<float> results{-2, 7};
    const Buffer on_device = device->allocate_copy(values);
    const Buffer slots = device->allocate_copy(results);
    reducer.add_sum(on_device, {1, count}, slots, 0);
    reducer.find_max(on_device, {1, count}, slots, 1);
    device->read(slots, results);
    EXPECT_NEAR(results[0] / std::accumulate(values.begin() + 1, values.end() - 1, -2.0), 1, 1e-5);
    EXPECT_EQ(results[1], *std::max_element(values.begin() + 1, values.end() - 1));
  }
}

TEST(Reducer, MatchesTheHost) {
  expect_reductions_match();
}

TEST(Reducer, MatchesTheHostOnASmallGpu) {
  const ScopedDeviceLimits limits(test::as_small_gpu);
  expect_reductions_match();
}

}  // namespace
}  // namespace beamcl
