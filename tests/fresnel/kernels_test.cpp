#include "base/text.hpp"
#include "tests/support/plugin_cases.hpp"

namespace beamcl::test {
namespace {

// 1 keV, from a source `size` cm wide and `deep` cm deep. Every tenth ray is lost.
Sample ray_sample(std::size_t count, double size, double deep, double distance, double reach) {
  auto rays = random_reals(18 * count);
  for (std::size_t i = 0; i < count; ++i) {
    double* ray = &rays[18 * i];
    ray[0] *= size;
    ray[1] *= deep;
    ray[2] *= size;
    ray[4] = 1 - 1e-4 * ray[4] * ray[4];
    ray[9] = i % 10 == 3 ? -11 : 1;
    ray[10] = 5.0677e7;
    ray[12] += 3000;
  }
  return {{{"distance", distance},
           {"pixels", Numbers{45, 38}},
           {"window", Numbers{-reach, 0.8 * reach, -0.3 * reach, reach}}},
          {{"rays", to_array(rays, {count, 18})}}};
}

// Few pixels, whose sums come in many parts.
Sample crowded_sample() {
  Sample sample = ray_sample(40009, 0.01, 5, 1e4, 0.4);
  sample.settings["pixels"] = Numbers{7, 3};
  return sample;
}

Sample line_sample(std::size_t sources, std::size_t targets, double deep = 0) {
  const auto points = [&](std::size_t count, double size, unsigned seed) {
    auto places = random_reals(2 * count, seed);
    for (std::size_t i = 0; i < places.size(); ++i) places[i] *= i % 2 == 0 ? size : deep;
    return to_array(places, {count, 2});
  };
  return {{{"energy", 8.0}, {"distance", 0.7}},
          {{"field", to_array(random_values(2 * sources), {2, sources})},
           {"sources", points(sources, 3e-5, 2)},
           {"targets", points(targets, 1e-5, 3)}}};
}

Sample beamline_sample(const std::string& more) {
  return {{{"beamline", R"(
    source = {type = "gauss-schell", energy_kev = 9, size_um = 10, divergence_urad = 2}
    element = [{type = "slit", position_m = 20, width_um = 90, offset_um = 7},
               {type = "cartridge", material = "Al", radius_um = 50, count = 3, pitch_mm = 2}]
    screen = {position_m = 21.3}
    focus_scan = {steps = 3}
    grid = {width_mm = 0.3, step_nm = 60}
    )" + more}}};
}

struct WaveCase {
  std::string name;
  std::string plugin;
  Sample sample;
  std::string method;
  // More than one term of the expansion.
  bool is_expanded = false;
};

class WaveKernels : public testing::TestWithParam<WaveCase> {
 protected:
  static void expect_gold(double tolerance, const std::string& precision) {
    const WaveCase& given = GetParam();
    Sample sample = given.sample;
    sample.settings.merge(Settings{{"method", given.method}, {"tolerance", tolerance}});
    const Result result = run(given.plugin, sample);
    EXPECT_LT(difference(given.plugin, result, run(given.plugin, sample, {.device = "reference"})),
              tolerance);
    EXPECT_EQ(value_text(result.figures.at("method")), given.method);
    EXPECT_EQ(value_text(result.figures.at("precision")), precision);
    if (given.is_expanded) {
      EXPECT_GT(std::get<std::int64_t>(result.figures.at("terms")), 1);
    }
  }
};

}  // namespace

TEST_P(WaveKernels, AgreeWithGoldInMixedPrecision) {
  expect_gold(5e-6, "mixed");
}

TEST_P(WaveKernels, AgreeWithGoldInDouble) {
  expect_gold(1e-9, "double");
}

TEST_P(WaveKernels, AgreeWithGoldOnASmallGpuWithFp64) {
  const ScopedDeviceLimits limits([](DeviceInfo& info) {
    const std::uint64_t local_memory = std::min<std::uint64_t>(info.local_memory, 64 << 10);
    as_small_gpu(info);
    info.fp64 = true;
    // The room for it decides how many rays a tile takes at once.
    if (GetParam().name == "crossed") info.local_memory = local_memory;
  });
  expect_gold(5e-6, "mixed");
}

TEST_P(WaveKernels, AgreeWithGoldOnASmallGpuWithoutFp64) {
  const ScopedDeviceLimits limits(as_small_gpu);
  expect_gold(5e-6, "paired floats");
  EXPECT_ERROR(expect_gold(1e-9, ""), DeviceError, "needs fp64");
}

INSTANTIATE_TEST_SUITE_P(
    Forms, WaveKernels,
    testing::Values(
        WaveCase{"separable", "fresnel2d", ray_sample(1237, 0.01, 5, 1e4, 0.4), "direct"},
        WaveCase{"crossed", "fresnel2d", ray_sample(1237, 0.01, 5, 1e4, 3), "direct"},
        WaveCase{"crowded", "fresnel2d", crowded_sample(), "direct"},
        WaveCase{"series", "fresnel2d", ray_sample(1237, 0.01, 1, 100, 0.5), "direct"},
        WaveCase{"wide", "fresnel2d", ray_sample(601, 1e-4, 1e-4, 0.005, 0.01), "direct"},
        WaveCase{"fast", "fresnel2d", ray_sample(1237, 0.01, 1, 1e4, 0.5), "fast", true},
        WaveCase{"planes", "propagate1d", line_sample(1237, 531), "direct"},
        WaveCase{"clouds", "propagate1d", line_sample(1237, 531, 1e-4), "direct"},
        WaveCase{"fast_clouds", "propagate1d", line_sample(1237, 531, 1e-4), "fast", true}),
    [](const auto& each) { return each.param.name; });

TEST(Beamline, AgreesWithGoldOnASmallGpu) {
  const ScopedDeviceLimits limits(as_small_gpu);
  const Sample sample = beamline_sample("");
  const Result gold = run("fresnel1d", sample, {.device = "reference"});
  // Room for a few of the modes at a time.
  const Result result = run("fresnel1d", sample, {.device_memory = 2 << 20});
  EXPECT_GT(std::get<std::int64_t>(result.figures.at("modes")), 4);
  EXPECT_LT(relative_error(result.arrays.at("caustic"), gold.arrays.at("caustic")), 1e-5);
}

INSTANTIATE_TEST_SUITE_P(
    Fresnel, EveryPlugin,
    testing::Values(PluginCase{"fresnel2d", [] { return ray_sample(301, 0.01, 5, 1e4, 0.5); },
                               [] { return ray_sample(99, 0.02, 0, 2e4, 0.1); }},
                    PluginCase{"propagate1d", [] { return line_sample(301, 203); },
                               [] { return line_sample(77, 19); }},
                    PluginCase{"fresnel1d", [] { return beamline_sample(""); },
                               [] {
                                 return beamline_sample(
                                     "energy_scan = {from_kev = 8, to_kev = 9, steps = 2}");
                               }}));

}  // namespace beamcl::test
