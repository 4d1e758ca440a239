#include "tests/support/plugin_cases.hpp"

namespace beamcl::test {
namespace {

Sample cdi_sample(Settings settings, const Shape& shape) {
  std::vector<double> pattern = random_reals(element_count(shape));
  for (double& value : pattern) value = value > 2 ? -1 : 100 * value * value;
  std::vector<double> support = random_reals(pattern.size(), 2);
  for (double& value : support) value = value > 0.5 ? 1 : 0;
  settings.merge(Settings{{"iterations", 3},
                          {"polish", 1},
                          {"starts", 5},
                          {"shrink_every", 2},
                          {"anneal", 0},
                          {"shrink_sigma", 0.7},
                          {"shrink_threshold", 0.6},
                          {"keep_state", true}});
  return {settings, {{"pattern", to_array(pattern, shape)}, {"support", to_array(support, shape)}}};
}

void expect_cdi_matches_gold(const Sample& sample) {
  const Result result = run("cdi", sample);
  const Result gold = run("cdi", sample, {.device = "reference"});
  for (const char* name : {"states", "supports", "errors"})
    EXPECT_LT(relative_error(result.arrays.at(name), gold.arrays.at(name)), 2e-4) << name;
}

TEST(Cdi, MatchesGoldInThreeDimensions) {
  expect_cdi_matches_gold(cdi_sample({{"algorithm", "raar"}}, {9, 14, 11}));
}

// 67 rows leave the last group of lines partly empty.
TEST(Cdi, MatchesGoldOnASmallGpu) {
  const ScopedDeviceLimits limits(as_small_gpu);
  expect_cdi_matches_gold(cdi_sample({{"positive", true}}, {67, 64}));
  expect_cdi_matches_gold(cdi_sample({}, {64, 64}));
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(Cdi, EveryPlugin,
                         testing::Values(PluginCase{
                             "cdi",
                             [] {
                               return cdi_sample({}, {21, 30});
                             },
                             [] {
                               return cdi_sample({{"positive", true}}, {9, 14, 11});
                             }}));

}  // namespace beamcl::test
