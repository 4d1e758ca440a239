#include "device/transfer/threaded_batches.hpp"

#include <numeric>

#include "tests/support/plugin_cases.hpp"

namespace beamcl {
namespace {

// Copies the numbers 0 to 100 through three devices, and fails in one step at item 40.
std::vector<int> convey(ThreadedBatches& pipeline, const Devices& devices,
                        const std::string& failing) {
  const auto may_fail = [&](const std::string& step, Range items) {
    if (step == failing && items.end() > 40) throw FileError(step);
  };
  std::vector<int> received;
  pipeline.run({[&](Range items, void* input) {
                  may_fail("fill", items);
                  std::iota(static_cast<int*>(input), static_cast<int*>(input) + items.count,
                            items.first);
                },
                [&](std::size_t device, Range items, const Buffer& input, const Buffer& output) {
                  may_fail("compute", items);
                  devices[device]->copy(input, output);
                },
                [&](Range items, void* output) {
                  may_fail("drain", items);
                  std::copy_n(static_cast<int*>(output), items.count, std::back_inserter(received));
                },
                [](std::size_t) { return true; }});
  return received;
}

TEST(ThreadedBatches, KeepsTheOrderShrinksToFitAndSurvivesFailures) {
  const Devices devices = open_devices({.device = test::same_device(3), .device_memory = 800});
  ThreadedBatches pipeline(devices, {101, 30, sizeof(int), sizeof(int)}, 2);
  EXPECT_LT(pipeline.batch(), 30U);
  EXPECT_EQ(pipeline.batch() % 2, 0U);
  std::vector<int> expected(101);
  std::iota(expected.begin(), expected.end(), 0);
  for (const char* step : {"fill", "compute", "drain"}) {
    EXPECT_ERROR(convey(pipeline, devices, step), FileError, step);
    EXPECT_EQ(convey(pipeline, devices, ""), expected);
  }
}

}  // namespace
}  // namespace beamcl
