#include "tests/support/plugin_cases.hpp"

namespace beamcl::test {
namespace {

Sample mri_sample(Settings settings, const Shape& shape, std::size_t coils, bool has_maps) {
  constexpr std::size_t samples = 777;
  std::vector<double> points = random_reals(samples * shape.size());
  for (double& point : points) point = std::remainder(point, 6);
  settings.merge(Settings{{"shape", Numbers(shape.begin(), shape.end())},
                          {"trajectory_units", "radians"},
                          {"iterations", 3},
                          {"cg_steps", 3}});
  Sample sample{settings,
                {{"kspace", to_array(random_values(coils * samples, 2), {coils, samples})},
                 {"trajectory", to_array(points, {samples, shape.size()})}}};
  Shape maps = shape;
  maps.insert(maps.begin(), coils);
  if (has_maps)
    sample.inputs["sensitivities"] = to_array(random_values(element_count(maps), 3), maps);
  return sample;
}

void expect_mri_matches_gold(const Sample& sample, const InitOptions& options = {}) {
  const Result result = run("mri", sample, options);
  for (const auto& [name, gold] : run("mri", sample, {.device = "reference"}).arrays)
    EXPECT_LT(relative_error(result.arrays.at(name), gold), 2e-4) << name;
}

TEST(Mri, MatchesGoldOnASmallGpu) {
  const ScopedDeviceLimits limits(as_small_gpu);
  expect_mri_matches_gold(mri_sample({{"tv", 0.1}}, {23, 20}, 3, true));
}

TEST(Mri, EstimatesSensitivitiesInBatchesOfCoils) {
  expect_mri_matches_gold(mri_sample({}, {23, 20}, 37, false), {.device_memory = 4 << 20});
}

TEST(Mri, TotalVariationOfAVolumeMatchesGold) {
  expect_mri_matches_gold(mri_sample({{"tv", 0.1}}, {9, 10, 12}, 2, true));
}

}  // namespace

// The first has fewer coils than the three devices that it meets.
INSTANTIATE_TEST_SUITE_P(Mri, EveryPlugin,
                         testing::Values(PluginCase{
                             "mri",
                             [] {
                               return mri_sample({{"tv", 0.1}}, {23, 20}, 2, false);
                             },
                             [] {
                               return mri_sample({{"l2", 1.0}}, {23, 20}, 5, true);
                             }}));

}  // namespace beamcl::test
