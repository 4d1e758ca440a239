// L-BFGS on devices against gold, and every way to divide or interrupt it.
#include "ptycho/model/state.hpp"
#include "tests/ptycho/samples.hpp"

namespace beamcl::test {
namespace {

// After 16 steps it takes up the gains and Poisson's likelihood.
Sample lbfgs_sample(Settings settings, std::int64_t iterations = 20) {
  Sample sample = ptycho_sample(19, 45, 38);
  sample.settings = std::move(settings);
  sample.settings.insert({{"algorithm", "lbfgs"},
                          {"iterations", iterations},
                          {"tolerance", 0.0},
                          {"modes", 2},
                          {"refine_positions", true},
                          {"background", true},
                          {"gains", "on"}});
  auto positions = to_vector<double>(sample.inputs["positions"]);
  const auto errors = random_reals(positions.size());
  for (std::size_t i = 0; i < positions.size(); ++i) positions[i] += 0.4 * errors[i];
  sample.inputs["positions"] = to_array(positions, {19, 2});
  sample.inputs["frames"] = sample.inputs["frames"].converted(DType::uint16);
  sample.inputs["mask"] = random_mask({45, 38});
  return sample;
}

Sample plain_sample(const std::string& algorithm, std::size_t frames) {
  Sample sample = ptycho_sample(frames, 45, 38);
  sample.settings = {{"algorithm", algorithm}, {"iterations", 6}};
  return sample;
}

// Each step magnifies the rounding, since the memory holds differences of gradients.
void expect_same_course(const Result& result, const Result& other) {
  EXPECT_LT(difference("ptycho", result, other), 1e-3);
  for (const char* name : {"positions", "gains", "residual", "frame_residual"})
    EXPECT_LT(relative_error(result.arrays.at(name), other.arrays.at(name)), 1e-3) << name;
  EXPECT_LT(relative_error(result.arrays.at("background"), other.arrays.at("background")), 1e-2);
}

Result stopped_after(const Sample& sample, std::size_t iterations, const std::string& device) {
  Plugin plugin("ptycho");
  plugin.init({.device = device});
  plugin.configure(sample.settings, sample.inputs);
  return plugin.execute({{"frames", sample.inputs.at("frames")}},
                        [&](const Progress& progress) { return progress.done < iterations; });
}

class PtychoLbfgs : public testing::TestWithParam<std::string> {};

}  // namespace

INSTANTIATE_TEST_SUITE_P(PtychoLbfgs, EveryPlugin,
                         testing::Values(PluginCase{"ptycho",
                                                    [] { return plain_sample("lbfgs", 37); },
                                                    [] { return plain_sample("auto", 20); }}),
                         [](const auto& each) { return each.param.name; });

TEST_P(PtychoLbfgs, AgreesWithGoldWhenStreamedOrShared) {
  const ScopedDeviceLimits limits([&](DeviceInfo& info) {
    as_small_gpu(info);
    if (GetParam() == "cpu") info.type = "cpu";
  });
  const Sample sample = lbfgs_sample({});
  const Result result = reconstruct(sample), gold = reconstruct(sample, "reference");
  EXPECT_EQ(std::get<std::string>(result.figures.at("kernels")), GetParam());
  EXPECT_EQ(std::get<std::string>(result.figures.at("likelihood")), "poisson");
  EXPECT_GT(figure(result, "rms_shift"), 0.1);
  expect_same_course(result, gold);
  expect_same_course(reconstruct(sample, same_device(3)), gold);
}

INSTANTIATE_TEST_SUITE_P(Forms, PtychoLbfgs, testing::Values("cpu", "general"),
                         [](const auto& each) { return each.param; });

TEST(PtychoLbfgsRuns, TheWholeModelAgreesWithGoldAndResumesBitForBit) {
  Settings model = whole_model();
  model["refine_spacing"] = true;
  Sample sample = lbfgs_sample(model);
  const Result gold = reconstruct(sample, "reference");
  for (const std::string& device : {std::string(), same_device(3)}) {
    sample.inputs.erase("state");
    const Result result = reconstruct(sample, device);
    expect_same_course(result, gold);
    for (const char* name : {"slices", "eigenprobes", "probe_weights"})
      EXPECT_LT(relative_error(result.arrays.at(name), gold.arrays.at(name)), 1e-2) << name;
    EXPECT_NEAR(figure(result, "slice_spacing_m") / figure(gold, "slice_spacing_m"), 1, 1e-3);
    sample.inputs["state"] = stopped_after(sample, 18, device).arrays.at("state");
    EXPECT_EQ(
        relative_error(reconstruct(sample, device).arrays.at("slices"), result.arrays.at("slices")),
        0);
  }
}

TEST(PtychoLbfgsRuns, TheWholeModelGoesForwardTwiceWhereMemoryIsShort) {
  Sample sample = lbfgs_sample(whole_model(), 3);
  const Result short_of_memory = run("ptycho", sample, {.device_memory = 6 << 20});
  EXPECT_LT(difference("ptycho", short_of_memory, reconstruct(sample)), 1e-5);
}

TEST(PtychoLbfgsRuns, StreamsFramesThatTheDeviceCannotHold) {
  Sample sample = ptycho_sample(64, 45, 38);
  // Eight exposures at each place make the frames outweigh the optimiser's vectors.
  std::vector<std::size_t> repeated(512);
  for (std::size_t i = 0; i < repeated.size(); ++i) repeated[i] = i % 64;
  for (const char* name : {"frames", "positions"})
    sample.inputs[name] = take(sample.inputs[name], repeated);
  sample.inputs["frames"] = sample.inputs["frames"].converted(DType::float32);
  sample.settings = {{"algorithm", "lbfgs"}, {"iterations", 4}, {"tolerance", 0.0}};
  const Result whole = reconstruct(sample);
  const Result streamed = run("ptycho", sample, {.device_memory = sample.inputs["frames"].bytes()});
  EXPECT_GT(figure(streamed, "streamed_frames"), 100);
  EXPECT_LT(difference("ptycho", streamed, whole), 1e-5);
}

TEST(PtychoLbfgsRuns, AnyNumberOfCoresTakesFramesInAnyOrder) {
  Sample sample = ptycho_sample(37, 45, 38);
  std::vector<std::size_t> scattered(37);
  for (std::size_t i = 0; i < scattered.size(); ++i) scattered[i] = i * 11 % 37;
  for (const char* name : {"frames", "positions"})
    sample.inputs[name] = take(sample.inputs[name], scattered);
  sample.settings = {{"algorithm", "lbfgs"}, {"iterations", 4}, {"tolerance", 0.0}};
  const Result gold = reconstruct(sample, "reference");
  for (const int cores : {1, 5, 64}) {
    const ScopedDeviceLimits limits([&](DeviceInfo& info) {
      info.type = "cpu";
      info.compute_units = cores;
    });
    EXPECT_LT(difference("ptycho", reconstruct(sample), gold), 1e-4) << cores;
  }
}

TEST(PtychoLbfgsRuns, KeepsToItsConstraints) {
  Sample sample = lbfgs_sample({{"amplitude_range", Numbers{0.9, 1.02}}}, 8);
  auto support = to_vector<std::uint8_t>(random_mask({45, 38}));
  for (std::uint8_t& inside : support) inside = 1 - inside;
  sample.inputs["probe_support"] = to_array(support, {45, 38});
  const Result result = reconstruct(sample);
  expect_same_course(result, reconstruct(sample, "reference"));
  for (const auto& value : to_vector<std::complex<double>>(result.arrays.at("object")))
    ASSERT_NEAR(std::abs(value), 0.96, 0.0601);
  const auto probe = to_vector<std::complex<double>>(result.arrays.at("probe"));
  for (std::size_t i = 0; i < probe.size(); ++i)
    ASSERT_EQ(probe[i] != 0.0, support[i % support.size()] != 0);
}

TEST(PtychoLbfgsRuns, ResumesBitForBitFromAnyStage) {
  for (const std::string& device : {std::string(), same_device(2)}) {
    Sample sample = lbfgs_sample({{"algorithm", "auto"}}, 90);
    const Result whole = reconstruct(sample, device);
    for (const std::size_t stop : {3, 50, 64, 77}) {
      sample.inputs.erase("state");
      sample.inputs["state"] = stopped_after(sample, stop, device).arrays.at("state");
      const Arrays saved = ptycho::State::from(sample.inputs["state"]).of_solver;
      EXPECT_TRUE(saved.contains(stop == 3 ? "stack" : "lbfgs_vectors"));
      const Result resumed = reconstruct(sample, device);
      for (const char* name : {"object", "probe", "positions", "gains"})
        EXPECT_EQ(relative_error(resumed.arrays.at(name), whole.arrays.at(name)), 0)
            << name << stop;
    }
  }
}

}  // namespace beamcl::test
