// Every form of the kernels against gold. tests/programs checks gold against NumPy.
#include "base/cached.hpp"
#include "base/text.hpp"
#include "tests/ptycho/samples.hpp"

namespace beamcl::test {

INSTANTIATE_TEST_SUITE_P(Ptycho, EveryPlugin,
                         testing::Values(PluginCase{"ptycho", odd_sample,
                                                    [] {
                                                      Sample sample = ptycho_sample(20, 64, 64);
                                                      sample.settings["beta"] = 0.8;
                                                      return sample;
                                                    }}),
                         [](const auto& each) { return each.param.name; });

namespace {

struct KernelCase {
  std::string form;
  std::size_t rows;
  std::size_t columns;
  bool with_dark = false;
  const char* fft = "auto";
  std::size_t max_group_size = 256;
  std::size_t local_memory = 32 << 10;
};

class PtychoKernels : public testing::TestWithParam<KernelCase> {};

TEST_P(PtychoKernels, AgreeWithGold) {
  const KernelCase& given = GetParam();
  const Shape frame{given.rows, given.columns};
  Sample sample = ptycho_sample(element_count(frame) > 30000 ? 7 : 23, given.rows, given.columns);
  sample.settings["fft"] = given.fft;
  sample.inputs["mask"] = random_mask(frame);
  // A dark makes the device keep floats in place of 16-bit counts.
  if (given.with_dark)
    sample.inputs["dark"] = to_array(std::vector(element_count(frame), 0.25), frame);

  const bool on_cpu = given.form == "cpu";
  const ScopedDeviceLimits limits([&](DeviceInfo& info) {
    if (on_cpu) return;
    as_small_gpu(info);
    info.max_group_size = given.max_group_size;
    info.local_memory = given.local_memory;
  });
  const Result result = reconstruct(sample, on_cpu ? "cpu" : "");
  EXPECT_EQ(result.figures.at("kernels"), Value(given.form));
  expect_agreement(result, reconstruct(sample, "reference"));
}

std::string kernel_case_name(const testing::TestParamInfo<KernelCase>& each) {
  const KernelCase& given = each.param;
  return fmt::format("{}_{}x{}_{}_group{}", given.form, given.rows, given.columns, given.fft,
                     given.max_group_size);
}

INSTANTIATE_TEST_SUITE_P(
    Forms, PtychoKernels,
    testing::Values(KernelCase{"fused", 64, 64}, KernelCase{"fused", 128, 256, true},
                    KernelCase{"fused", 128, 64, false, "auto", 16}, KernelCase{"fused", 75, 96},
                    KernelCase{"general", 45, 38}, KernelCase{"general", 64, 67},
                    KernelCase{"general", 64, 64, true, "vkfft"},
                    KernelCase{"general", 64, 64, false, "auto", 1},
                    KernelCase{"general", 20, 15, false, "clfft"}, KernelCase{"cpu", 128, 128},
                    KernelCase{"cpu", 45, 38}, KernelCase{"cpu", 61, 98, true}),
    kernel_case_name);

INSTANTIATE_TEST_SUITE_P(
    LongLines, PtychoKernels,
    testing::Values(KernelCase{"fused", 256, 512},
                    KernelCase{"fused", 512, 128, false, "auto", 256, 48 << 10},
                    KernelCase{"fused", 512, 64, true}, KernelCase{"fused", 192, 128, true},
                    KernelCase{"fused", 143, 500}, KernelCase{"fused", 384, 70, false, "auto", 64},
                    KernelCase{"cpu", 256, 192}, KernelCase{"cpu", 9, 512}),
    kernel_case_name);

// Pitfall: a stack larger than one allocation must give the same result.
TEST(PtychoMemory, SmallAllocationsAndBatchesChangeNothing) {
  const std::vector<std::pair<Sample, bool>> cases{
      {odd_sample(), false}, {odd_sample(), true}, {ptycho_sample(41, 64, 64), true}};
  for (const auto& [sample, as_gpu] : cases) {
    const ScopedDeviceLimits limits([gpu = as_gpu](DeviceInfo& info) {
      if (gpu) as_small_gpu(info);
      info.compute_units = 2;
      info.max_allocation = 210 << 10;
    });
    expect_agreement(reconstruct(sample), reconstruct(sample, "reference"));
  }
}

TEST(PtychoOutOfCore, FramesStreamThroughWhatMemoryThereIs) {
  Sample sample = odd_sample();
  sample.settings["keep_state"] = true;
  const Result whole = reconstruct(sample);
  EXPECT_EQ(figure(whole, "streamed_frames"), 0);
  std::set<double> streamed;
  for (auto limit = static_cast<std::uint64_t>(figure(whole, "device_bytes")) * 8 / 10;;
       limit -= limit / 8) {
    try {
      const Result result = run("ptycho", sample, {.device_memory = limit});
      EXPECT_LE(figure(result, "device_bytes"), limit);
      expect_agreement(result, whole);
      streamed.insert(figure(result, "streamed_frames"));
      Sample rest = sample;
      rest.settings["iterations"] = static_cast<std::int64_t>(figure(whole, "iterations")) + 1;
      rest.inputs["state"] = result.arrays.at("state");
      expect_agreement(run("ptycho", rest, {.device_memory = limit}), reconstruct(rest));
    } catch (const DeviceMemoryError& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("too little device memory"));
      break;
    }
  }
  EXPECT_GE(streamed.size(), 3U);
}

// The object grows, and then is as configured again.
TEST(PtychoPositions, ExecuteTakesOthersForOneCall) {
  const Sample sample = odd_sample();
  Sample moved = sample;
  auto positions = to_vector<double>(sample.inputs.at("positions"));
  for (std::size_t i = 0; i < positions.size(); ++i) positions[i] *= i % 2 == 0 ? 1.3 : 1.9;
  moved.inputs["positions"] = to_array(positions, sample.inputs.at("positions").shape());
  const auto bytes = static_cast<std::uint64_t>(figure(reconstruct(sample), "device_bytes"));
  for (const InitOptions& where : {InitOptions{}, InitOptions{"reference"},
                                   InitOptions{same_device(2)}, InitOptions{"", bytes * 8 / 10}}) {
    Plugin plugin("ptycho");
    plugin.init(where);
    plugin.configure(sample.settings, sample.inputs);
    const Arrays frames = pick(sample.inputs, {"frames"});
    const Result there = plugin.execute(pick(moved.inputs, {"frames", "positions"}));
    EXPECT_ERROR(plugin.execute({*frames.begin(), {"positions", Array(DType::float64, {3, 2})}}),
                 DataError, "but 3 positions");
    const Result back = plugin.execute(frames);
    plugin.clean();
    // Streamed frames are added up in other batches.
    const double limit = where.device_memory > 0 ? 1e-4 : 0;
    EXPECT_LE(difference("ptycho", there, run("ptycho", moved, where)), limit);
    EXPECT_LE(difference("ptycho", back, run("ptycho", sample, where)), limit);
  }
}

TEST(PtychoDevices, UnlikeDevicesShareTheFrames) {
  const Sample sample = ptycho_sample(60, 64, 64);
  bool first = true;
  const std::string ids = open_device({.device = "cpu"})->info().id + "," + same_device(1);
  const ScopedDeviceLimits limits([&](DeviceInfo& info) {
    if (!first) as_small_gpu(info);
    first = false;
  });
  const Result result = reconstruct(sample, ids);
  EXPECT_EQ(result.figures.at("kernels"), Value("cpu,fused"));
  expect_agreement(result, reconstruct(sample, "reference"));
}

TEST(PtychoDevices, MoreDevicesThanFrames) {
  const Sample sample = ptycho_sample(2, 45, 38);
  const Result result = reconstruct(sample, same_device(3));
  EXPECT_EQ(result.figures.at("frames_per_device"), Value("1,1,0"));
  expect_agreement(result, reconstruct(sample, "reference"));
}

TEST(PtychoDevices, RareExchangesReachTheSameFit) {
  Sample sample = odd_sample();
  sample.settings = {{"algorithm", "admm"}, {"iterations", 150}, {"tolerance", 0}};
  const Result every = reconstruct(sample);
  sample.settings["sync_every"] = 4;
  const Result rarely = reconstruct(sample, same_device(2));
  EXPECT_EQ(rarely.arrays.at("residual").size(), 150U);
  EXPECT_NEAR(figure(rarely, "residual") / figure(every, "residual"), 1, 0.03);
  EXPECT_GT(relative_error(rarely.arrays.at("object"), every.arrays.at("object")), 1e-4);
  EXPECT_EQ(figure(reconstruct(sample), "residual"), figure(every, "residual"));
}

}  // namespace
}  // namespace beamcl::test
