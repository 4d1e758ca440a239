// The smallest jobs that reach each kernel, in the forms for GPUs and for CPUs. Oclgrind interprets
// them, and reports accesses out of bounds, races and divergent barriers.
#include "plugin/driver_check.hpp"
#include "tests/support/support.hpp"

namespace beamcl::test {
namespace {

struct SmallJob {
  std::string plugin;
  KnownJob job;
};

void PrintTo(const SmallJob& small, std::ostream* stream) {
  *stream << small.plugin << ' ' << small.job.name;
}

// Frames of 64 x 64 with slices, and of 128 x 128, take a minute each.
std::vector<SmallJob> small_jobs(bool are_long) {
  std::vector<SmallJob> all;
  for (const Definition& definition : built_in_definitions()) {
    for (const KnownJob& job : definition.known_jobs.for_every_kernel()) {
      if ((job.name == "slices" || job.name == "lbfgs_128") == are_long)
        all.push_back({definition.name, job});
    }
  }
  return all;
}

class UnderOclgrind : public testing::TestWithParam<SmallJob> {
 protected:
  static void expect_gold_as(const std::string& type) {
    setenv("OCLGRIND_DATA_RACES", "1", 1);
    setenv("OCLGRIND_MAX_ERRORS", "5", 1);
    // Oclgrind lacks the intrinsic that LLVM leaves where it inlines restrict pointers.
    // It also lacks the rotation that LLVM makes of an inlined swapped() in frame_in_stages.cl.
    const bool is_staged = GetParam().job.name == "whole_model";
    setenv("OCLGRIND_BUILD_OPTIONS",
           is_staged ? "-Drestrict= -Dalways_inline=noinline" : "-Drestrict=", 1);
    unsetenv("OCL_ICD_FILENAMES");
    const ScopedDeviceLimits limits([=](DeviceInfo& info) { info.type = type; });
    SmallJob small = GetParam();
    const Comparison found = compare_with_gold(find_definition(small.plugin), small.job,
                                               *open_device({.device = "0.0"}));
    EXPECT_LT(found.difference, std::min(found.limit, 2e-3));
  }
};

TEST_P(UnderOclgrind, AsAGpu) {
  expect_gold_as("gpu");
}

TEST_P(UnderOclgrind, AsACpu) {
  expect_gold_as("cpu");
}

std::string name_of_small_job(const testing::TestParamInfo<SmallJob>& test) {
  return test.param.plugin + "_" + test.param.job.name;
}

INSTANTIATE_TEST_SUITE_P(Kernels, UnderOclgrind, testing::ValuesIn(small_jobs(false)),
                         name_of_small_job);
INSTANTIATE_TEST_SUITE_P(LongKernels, UnderOclgrind, testing::ValuesIn(small_jobs(true)),
                         name_of_small_job);

}  // namespace
}  // namespace beamcl::test
