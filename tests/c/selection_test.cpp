#include <gmock/gmock.h>

#include <array>
#include <set>

#include "device_list.h"

namespace {

using testing::HasSubstr;

constexpr std::uint64_t gibibyte = 1 << 30;

bcl_device made_up(const char* id, const char* name, const char* vendor, cl_device_type type,
                   bool fp64, bool shares_memory, std::uint64_t memory) {
  return {.id = id,
          .name = name,
          .vendor = vendor,
          .platform = "Test",
          .driver = "1",
          .type = type,
          .usable = true,
          .fp64 = fp64,
          .shares_host_memory = shares_memory,
          .memory = memory};
}

class Selection : public testing::Test {
 protected:
  std::string select(const std::vector<bcl_criteria>& choices) {
    return describe([&](const bcl_device** chosen, char** lines) {
      return bcl_select(&list, choices.data(), choices.size(), chosen, lines);
    });
  }

  template <class Call>
  std::string describe(const Call& call) {
    const bcl_device* chosen = nullptr;
    char* lines = nullptr;
    const bcl_status status = call(&chosen, &lines);
    report = lines;
    bcl_free_text(lines);
    EXPECT_EQ(status, chosen ? BCL_OK : BCL_NO_DEVICE);
    return chosen ? chosen->id : "none";
  }

  std::vector<bcl_device> devices{
      made_up("0.0", "Processor", "Alpha", CL_DEVICE_TYPE_CPU, true, true, 32 * gibibyte),
      made_up("1.0", "Built-in", "Alpha", CL_DEVICE_TYPE_GPU, false, true, 2 * gibibyte),
      made_up("2.0", "Small card", "Beta", CL_DEVICE_TYPE_GPU, false, false, 4 * gibibyte),
      made_up("2.1", "Large card", "Beta", CL_DEVICE_TYPE_GPU, true, false, 16 * gibibyte)};
  bcl_device_list list{devices.data(), devices.size()};
  std::string report;
};

TEST_F(Selection, WithoutCriteriaPrefersADeviceWithItsOwnMemory) {
  EXPECT_EQ(select({}), "2.0");
  EXPECT_THAT(report, HasSubstr("1.0 (Built-in) would do, but 2.0 has memory of its own"));
  EXPECT_THAT(report, HasSubstr("2.1 (Large card) would do, but 2.0 comes first"));
}

TEST_F(Selection, EachCriterionNarrowsAndIsReported) {
  EXPECT_EQ(select({{.type = CL_DEVICE_TYPE_CPU}}), "0.0");
  EXPECT_THAT(report, HasSubstr("2.0 (Small card) is of type gpu, not cpu"));
  EXPECT_EQ(select({{.type = CL_DEVICE_TYPE_GPU, .fp64 = true}}), "2.1");
  EXPECT_THAT(report, HasSubstr("2.0 (Small card) has no fp64"));
  EXPECT_EQ(select({{.type = CL_DEVICE_TYPE_GPU, .name = "ALPHA"}}), "1.0");
  EXPECT_EQ(select({{.name = "large"}}), "2.1");
  EXPECT_THAT(report, HasSubstr("has no \"large\" in its name"));
  EXPECT_EQ(select({{.min_memory = 20 * gibibyte}}), "0.0");
  EXPECT_THAT(report, HasSubstr("has 16384 MiB of memory, less than 20480 MiB"));
  EXPECT_EQ(select({{.id = "1.0"}}), "1.0");
}

TEST_F(Selection, AnExactIdIsNeverReplaced) {
  EXPECT_EQ(select({{.fp64 = true, .id = "2.0"}}), "none");
  EXPECT_THAT(bcl_last_error(), HasSubstr("2.0 (Small card) has no fp64"));
  EXPECT_EQ(select({{.id = "7.7"}}), "none");
}

TEST_F(Selection, FallsBackInOrder) {
  EXPECT_EQ(select({{.type = CL_DEVICE_TYPE_ACCELERATOR}, {.name = "built"}, {}}), "1.0");
  const auto gpu_or_cpu = [&](const bcl_device** chosen, char** lines) {
    return bcl_select_fp64_gpu_or_cpu(&list, chosen, lines);
  };
  EXPECT_EQ(describe(gpu_or_cpu), "2.1");
  devices[3].usable = false;
  EXPECT_EQ(describe(gpu_or_cpu), "0.0");
  EXPECT_THAT(report, HasSubstr("2.1 (Large card) is unavailable"));
}

TEST(Discovery, FindsEveryDeviceThatOpenCLLists) {
  bcl_device_list* list = nullptr;
  ASSERT_EQ(bcl_discover(&list), BCL_OK) << bcl_last_error();
  std::array<cl_platform_id, 16> platforms{};
  cl_uint platform_count = 0;
  clGetPlatformIDs(platforms.size(), platforms.data(), &platform_count);
  std::size_t expected = 0;
  for (cl_uint i = 0; i < platform_count; ++i) {
    cl_uint count = 0;
    clGetDeviceIDs(platforms.at(i), CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
    expected += count;
  }
  EXPECT_EQ(bcl_device_count(list), expected);
  EXPECT_GE(bcl_device_at(list, 0)->local_memory, 32U << 10);
  EXPECT_EQ(bcl_device_at(list, expected), nullptr);
  bcl_free_devices(list);
  EXPECT_EQ(bcl_discover(nullptr), BCL_INVALID_ARGUMENT);
}

TEST(ErrorNames, CoverEveryCoreCode) {
  std::set<std::string> names;
  for (cl_int code = 0; code >= -72; --code) {
    if (code >= -19 || code <= -30) names.insert(bcl_error_name(code));
  }
  EXPECT_THAT(names,
              testing::AllOf(testing::SizeIs(63), testing::Each(testing::StartsWith("CL_"))));
  EXPECT_STREQ(bcl_error_name(CL_INVALID_BUILD_OPTIONS), "CL_INVALID_BUILD_OPTIONS");
  EXPECT_STREQ(bcl_error_name(CL_OUT_OF_RESOURCES), "CL_OUT_OF_RESOURCES");
  EXPECT_STREQ(bcl_error_name(-1001), "CL_PLATFORM_NOT_FOUND_KHR");
  EXPECT_STREQ(bcl_error_name(12345), "UNKNOWN_OPENCL_ERROR");
}

}  // namespace
