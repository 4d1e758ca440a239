#include <numeric>

#include "device/program.hpp"
#include "device/transfer/pinned_ring.hpp"
#include "tests/support/opencl_faults.hpp"
#include "tests/support/support.hpp"

namespace beamcl {
namespace {

using test::open_device;

constexpr bcl_source scale_source{
    "scale.cl",
    "kernel void scale(global int* x, int n) { if (get_global_id(0) < n) "
    "x[get_global_id(0)] *= FACTOR; }"};

// Through pinned memory, in several uneven parts, and past the buffer's start.
TEST(Device, LargeTransfersArriveWhole) {
  const ScopedDeviceLimits limits(test::as_small_gpu);
  const auto device = test::open_device();
  const std::vector<double> values = test::random_reals(1'300'021);
  const Buffer buffer = device->allocate((values.size() + 1) * sizeof(double));
  device->write_each<double>(buffer, values.size() + 1, [](std::size_t i) { return i + 7; });
  std::vector<double> found(values.size() + 1);
  device->read(buffer, found);
  EXPECT_EQ(found.back(), 1'300'028);
  device->write(buffer, to_array(values, {values.size()}), sizeof(double));
  device->read_items(buffer, found.size(), sizeof(double), [&](Range some, const void* place) {
    std::copy_n(static_cast<const double*>(place), some.count, &found[some.first]);
  });
  EXPECT_EQ(found[0], 7);
  EXPECT_TRUE(std::equal(values.begin(), values.end(), found.begin() + 1));
}

TEST(Device, LiveGpusShareTheDriversContextAndNothingElse) {
  const ScopedDeviceLimits limits(test::as_small_gpu);
  auto first = open_device();
  const auto second = open_device();
  EXPECT_EQ(bcl_context_handle(first->context()), bcl_context_handle(second->context()));
  const Buffer held = second->allocate_copy(std::vector{3, 5, 7});
  EXPECT_EQ(first->used_memory(), 0U);
  first.reset();
  std::vector<int> found(3);
  second->read(held, found);
  EXPECT_THAT(found, testing::ElementsAre(3, 5, 7));

  const std::string id = second->info().id;
  const Devices twice = open_devices({.device = id + "," + id});
  EXPECT_NE(bcl_context_handle(twice[0]->context()), bcl_context_handle(twice[1]->context()));
}

TEST(Device, KeepsToItsMemoryLimit) {
  const auto device = open_device({.device_memory = 1 << 20});
  {
    const Buffer held = device->allocate(700 << 10);
    EXPECT_ERROR(device->allocate(700 << 10), DeviceMemoryError, "has 1 MiB");
  }
  EXPECT_EQ(device->used_memory(), 0U);
  EXPECT_EQ(device->allocate(700 << 10).bytes(), 700U << 10);
}

TEST(Device, ABuildThatFailsWithNoMessageIsRepeated) {
  const test::OpenclFaults faults;
  const auto device = open_device();
  const auto build = [&] { Program(*device, {{"FACTOR", 7}}, {scale_source}).kernel("scale"); };
  test::OpenclFaults::fail_builds(100);
  EXPECT_ERROR(build(), DeviceError, "CL_BUILD_PROGRAM_FAILURE");
  test::OpenclFaults::fail_builds(3);
  EXPECT_NO_THROW(build());
}

TEST(Device, AnUnmatchedRequestIsAnError) {
  EXPECT_ERROR(open_device({.device = "9.9"}), DeviceError, "no device fits \"9.9\"");
  EXPECT_ERROR(open_device({.device = "acc"}), DeviceError, "not acc");
  EXPECT_ERROR(open_device({.device = "fastest"}), UsageError, "expected auto, gpu");
  EXPECT_ERROR(open_device({.device = "0"}), UsageError, "ids such as");
}

TEST(SourceMark, LivePoclContextsDifferAndNumbersAreReused) {
  const DeviceInfo pocl{.platform = "Portable Computing Language"};
  const std::string first = SourceMark(pocl).text();
  const SourceMark live(pocl);
  EXPECT_EQ(live.text(), first);
  EXPECT_NE(SourceMark(pocl).text(), first);
  EXPECT_EQ(SourceMark(DeviceInfo{.platform = "Another"}).text(), "");
}

// Returns the profile.
std::map<std::string, KernelTime> upload_and_scale() {
  constexpr std::size_t items = 1001;
  constexpr std::size_t width = 37;
  const auto device = open_device({.profile = true});
  Kernel scale = Program(*device, {{"FACTOR", 3}}, {scale_source}).kernel("scale");
  const Buffer target = device->allocate(items * width * sizeof(int));
  PinnedRing ring(*device, 100 * width * sizeof(int));
  ring.upload(target, items, width * sizeof(int), [](Range part, void* destination) {
    auto* values = static_cast<int*>(destination);
    std::iota(values, values + part.count * width, static_cast<int>(part.first * width));
  });
  scale(Grid::covering(items * width, 64), target, items * width);

  std::vector<int> values(items * width);
  std::vector<int> expected(values.size());
  device->read(target, values);
  for (std::size_t i = 0; i < expected.size(); ++i) expected[i] = static_cast<int>(3 * i);
  EXPECT_EQ(values, expected);
  std::map<std::string, KernelTime> profile;
  for (const KernelTime& time : device->profiler()->take()) profile[time.kernel] = time;
  return profile;
}

TEST(PinnedRing, KernelsSeeWhatWasUploaded) {
  EXPECT_EQ(upload_and_scale().at("scale").launches, 1U);
}

TEST(PinnedRing, AGpuGetsItInPinnedPieces) {
  const ScopedDeviceLimits limits(test::as_small_gpu);
  EXPECT_EQ(upload_and_scale().at("upload").launches, 11U);
}

}  // namespace
}  // namespace beamcl
