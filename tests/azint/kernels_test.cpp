// The rebinning kernels against gold, through azint and undistort. tests/python checks gold against
// pyFAI.
#include "tests/support/plugin_cases.hpp"

namespace beamcl::test {
namespace {

// Counts from 0 to 99, with an outlier or a flag here and there.
Array random_frames(const Shape& shape, DType dtype, unsigned seed = 1) {
  std::mt19937 random(seed);
  Array frames(dtype, shape);
  with_element_type(dtype, [&]<class T>(T) {
    if constexpr (std::is_arithmetic_v<T>) {
      const T flag = std::is_integral_v<T> ? static_cast<T>(-1) : static_cast<T>(NAN);
      for (T& value : frames.values<T>()) {
        value = random() % 50 == 0 ? flag : static_cast<T>(random() % 100);
      }
    }
  });
  return frames;
}

Array random_image(const Shape& shape, float low, float high, unsigned seed) {
  std::mt19937 random(seed);
  Array image(DType::float32, shape);
  for (float& value : image.values<float>()) {
    value = std::uniform_real_distribution(low, high)(random);
  }
  return image;
}

Sample integration(const Shape& shape, Settings settings, DType dtype = DType::int32) {
  settings.merge(Settings{{"distance", 0.01},
                          {"pixel1", 1e-4},
                          {"poni1", 1.23e-3},
                          {"poni2", 3.1e-3},
                          {"rot1", 0.1},
                          {"rot2", -0.05},
                          {"bins", 41}});
  return {settings, {{"frames", random_frames(shape, dtype)}}};
}

Sample correction(const Shape& shape, bool expand) {
  const Shape corners{shape[1] + 1, shape[2] + 1};
  return {{{"expand", expand}},
          {{"frames", random_frames(shape, DType::int16)},
           {"displacement_x", random_image(corners, 1.1F, 1.5F, 2)},
           {"displacement_y", random_image(corners, -2.2F, -1.8F, 3)}}};
}

// On the test device, and on a CPU in both forms of the kernels.
void expect_like_gold(const std::string& plugin, const Sample& sample) {
  const Result gold = run(plugin, sample, {.device = "reference"});
  const auto expect_close = [&](const Result& result) {
    EXPECT_LT(difference(plugin, result, gold), 1e-6);
    EXPECT_EQ(result.figures.at("invalid_pixels"), gold.figures.at("invalid_pixels"));
    if (gold.arrays.contains("std")) {
      EXPECT_LT(relative_error(result.arrays.at("std"), gold.arrays.at("std")), 1e-5);
    }
  };
  expect_close(run(plugin, sample));
  expect_close(run(plugin, sample, {.device = "cpu"}));
  const ScopedDeviceLimits limits(as_small_gpu);
  expect_close(run(plugin, sample));
}

Sample first_integration() {
  return integration({140, 19, 70}, {});
}

Sample second_integration() {
  return integration({131, 33, 21}, {{"azimuthal_bins", 7}, {"split", "bbox"}});
}

Sample first_correction() {
  return correction({140, 19, 70}, false);
}

Sample second_correction() {
  return correction({131, 33, 21}, true);
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(Rebin, EveryPlugin,
                         testing::Values(PluginCase{"azint", first_integration, second_integration},
                                         PluginCase{"undistort", first_correction,
                                                    second_correction}));

TEST(Rebin, EveryTypeOfPixelMatchesGold) {
  for (int type = 0; type <= static_cast<int>(DType::float64); ++type) {
    const auto dtype = static_cast<DType>(type);
    SCOPED_TRACE(dtype_name(dtype));
    expect_like_gold("azint",
                     integration({3, 37, 131}, {{"dummy", 7.0}, {"delta_dummy", 1.0}}, dtype));
  }
}

TEST(Rebin, EveryKindOfMatrixMatchesGold) {
  const Numbers sector{150, 200};
  for (const char* split : {"full", "bbox", "none"}) {
    for (Settings settings :
         {Settings{{"bins", 1}}, Settings{{"bins", 3001}}, Settings{{"azimuthal_bins", 37}},
          Settings{{"azimuth_range", sector}}, Settings{{"radial_range", Numbers{5, 9}}}}) {
      SCOPED_TRACE(split + (" " + settings.begin()->first));
      settings["split"] = split;
      expect_like_gold("azint", integration({2, 67, 131}, settings));
    }
  }
  for (const Shape& shape : {Shape{1, 1}, Shape{1, 200}, Shape{200, 1}, Shape{16, 64}}) {
    expect_like_gold("azint", integration(shape, {}));
  }
  expect_like_gold("undistort", correction({3, 67, 131}, true));
}

TEST(Rebin, CorrectionsVariancesAndClippingMatchGold) {
  const Shape image{67, 131};
  for (const char* model : {"poisson", "azimuthal", "hybrid"}) {
    SCOPED_TRACE(model);
    Sample sample = integration({3, 67, 131}, {{"error_model", model}, {"polarization", 0.9}});
    sample.inputs["dark"] = random_image(image, 0, 5, 2);
    sample.inputs["flat"] = random_image(image, 0.5, 2, 3);
    expect_like_gold("azint", sample);
    sample.settings["sigma_clip"] = 2.0;
    expect_like_gold("azint", sample);
  }
  for (const Shape& shape : {image, Shape{3, 67, 131}}) {
    Sample sample = integration({3, 67, 131}, {});
    sample.inputs["variance"] = random_image(shape, 1, 9, 4);
    expect_like_gold("azint", sample);
  }
}

// A plain float sum of these would be wrong in the third digit.
TEST(Rebin, QuantilesMatchGold) {
  for (const Numbers& shares : {Numbers{0.5, 0.5}, {0, 0.3}, {0.21, 1}}) {
    Sample sample = integration({3, 37, 70}, {{"quantiles", shares}});
    sample.inputs["dark"] = random_image({37, 70}, 30, 70, 5);
    expect_like_gold("azint", sample);
  }
}

TEST(Rebin, MillionsOfPixelsInOneBinSumAccuratelyWithoutDoubles) {
  Sample sample = integration({1, 1}, {{"bins", 1}, {"no_solid_angle", true}});
  sample.inputs["frames"] = to_array(std::vector<std::int32_t>(4'000'000, 1001), {2000, 2000});
  const auto expect_exact = [&] {
    const Result result = run("azint", sample);
    EXPECT_FLOAT_EQ(result.arrays.at("intensity").values<float>()[0], 1001);
    EXPECT_FLOAT_EQ(result.arrays.at("count").values<float>()[0], 4e6);
  };
  expect_exact();
  const ScopedDeviceLimits limits(as_small_gpu);
  expect_exact();
}

TEST(Rebin, LittleMemoryOnlyShortensTheBatches) {
  const Sample sample = integration({70, 67, 131}, {});
  EXPECT_EQ(
      difference("azint", run("azint", sample, {.device_memory = 1 << 20}), run("azint", sample)),
      0);
}

}  // namespace beamcl::test
