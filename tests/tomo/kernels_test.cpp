#include "plugin/definition.hpp"
#include "tests/support/plugin_cases.hpp"

namespace beamcl::test {
namespace {

// Counts around `level`, with a pattern of stripes and one column that is stuck.
Array tomo_counts(const Shape& shape, double level, unsigned seed) {
  std::vector<double> values = random_reals(element_count(shape), seed);
  const std::vector<double> stripes = random_reals(shape[2], 7);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t column = i % shape[2];
    const double pattern =
        shape[0] < 10 ? 1 : 1 + 0.02 * stripes[column] + (column / 4 == 5 ? 0.3 : 0);
    values[i] = level * pattern * (1 + (column == 40 ? 0 : 0.05) * values[i]);
  }
  return to_array(values, shape).converted(DType::uint16);
}

Sample tomo_sample(Settings settings, std::size_t views = 53, std::size_t rows = 9) {
  std::vector<double> angles = random_reals(views);
  for (double& angle : angles) angle *= 2000;
  settings.merge(Settings{{"center", 27.3}, {"chunk", 2}});
  return {settings,
          {{"projections", tomo_counts({views, rows, 61}, 9000, 2)},
           {"angles", to_array(angles, {views})},
           {"flats", tomo_counts({3, rows, 61}, 20000, 3)},
           {"darks", tomo_counts({2, rows, 61}, 300, 4)}}};
}

void expect_tomo_matches_gold(const Sample& sample, double limit) {
  const Result result = run("tomo", sample);
  const Result gold = run("tomo", sample, {.device = "reference"});
  EXPECT_LT(difference("tomo", result, gold), limit);
  EXPECT_EQ(result.figures, gold.figures);
}

// Seven rows leave the solver's second batch partly empty.
TEST(Tomo, TotalVariationMatchesGold) {
  expect_tomo_matches_gold(tomo_sample({{"method", "tv"},
                                        {"iterations", 3},
                                        {"cg_steps", 2},
                                        {"center_slope", 0.3},
                                        {"chunk", 8}},
                                       11, 7),
                           2e-3);
}

void expect_rings_match_gold(std::size_t views) {
  for (const char* rings : {"sorting", "vo", "wavelet", "titarenko"}) {
    SCOPED_TRACE(rings);
    const Sample sample = tomo_sample(
        {{"stop_at", "sinograms"}, {"rings", rings}, {"ring_size", 5}, {"ring_wide_size", 15}},
        views, 2);
    expect_tomo_matches_gold(sample, 1e-5);
  }
}

void expect_phase_matches_gold(std::size_t rows) {
  const Settings beam{{"stop_at", "sinograms"},
                      {"energy", 20.0},
                      {"distance", 0.1},
                      {"pixel_size", 2e-6},
                      {"rows", Numbers{2, 7}}};
  Sample paganin = tomo_sample(beam, 53, rows);
  paganin.settings["paganin"] = 30.0;
  expect_tomo_matches_gold(paganin, 1e-5);

  Sample tie = tomo_sample(beam, 53, rows);
  tie.settings.merge(Settings{{"second_distance", 0.3}, {"tie_period", 200.0}});
  tie.inputs["second_projections"] = tomo_counts({53, rows, 61}, 9000, 5);
  tie.inputs["second_flats"] = tomo_counts({1, rows, 61}, 20000, 6);
  expect_tomo_matches_gold(tie, 1e-5);
}

TEST(Tomo, RingFiltersMatchGold) {
  expect_rings_match_gold(53);
}

// So many views are sorted outside local memory.
TEST(Tomo, RingFiltersMatchGoldOnASmallGpu) {
  const ScopedDeviceLimits limits(as_small_gpu);
  expect_rings_match_gold(2501);
}

TEST(Tomo, PhaseRetrievalMatchesGold) {
  expect_phase_matches_gold(9);
}

TEST(Tomo, PhaseRetrievalMatchesGoldOnASmallGpu) {
  const ScopedDeviceLimits limits(as_small_gpu);
  expect_phase_matches_gold(16);
}

// Dead pixels alone, in a row and at the edge, a sample that is lost, and zingers.
Sample damaged_sample(Settings settings) {
  Sample sample = tomo_sample(std::move(settings));
  const auto flats = sample.inputs.at("flats").values<std::uint16_t>();
  for (std::size_t i = 0; i < flats.size(); ++i) {
    const std::size_t row = i / 61 % 9, column = i % 61;
    if ((row == 2 && column % 20 == 0) || (row == 4 && column / 5 == 3) ||
        (row == 6 && column > 55))
      flats[i] = 0;
  }
  const auto views = sample.inputs.at("projections").values<std::uint16_t>();
  for (std::size_t i = 100; i < views.size(); i += 997) views[i] = i % 2 == 0 ? 0 : 60000;
  sample.inputs["flat_times"] = to_array<double>({0, 20, 53}, {3});
  sample.settings["flat_drift"] = "on";
  return sample;
}

void expect_corrections_match_gold() {
  expect_tomo_matches_gold(damaged_sample({{"stop_at", "sinograms"}}), 1e-5);
  expect_tomo_matches_gold(
      damaged_sample(
          {{"stop_at", "sinograms"}, {"zingers", true}, {"tilt", -7.0}, {"rows", Numbers{1, 8}}}),
      1e-5);
  expect_tomo_matches_gold(
      tomo_sample({{"lamino_angle", -23.0}, {"rows", Numbers{1, 12}}, {"size", 45}}, 37, 13), 1e-4);
}

void expect_matching_matches_gold(std::size_t rows) {
  const Shape shape{13, rows, 37};
  const Numbers moves = random_reals(2 * shape[0]);
  Numbers views = random_reals(element_count(shape), 3), angles;
  for (std::size_t i = 0; i < views.size(); ++i) {
    const std::size_t view = i / 37 / rows, row = i / 37 % rows;
    const double v = static_cast<double>(row) - 0.4 * static_cast<double>(rows) - moves[2 * view];
    const double u = static_cast<double>(i % 37) - 18 - moves[2 * view + 1];
    views[i] = 0.01 * views[i] + std::exp(-u * u / 300 - v * v / 40);
  }
  for (std::size_t view = 0; view < shape[0]; ++view)
    angles.push_back(13.8 * static_cast<double>(view));
  const Sample sample{
      {{"align", true}, {"align_rounds", 2}, {"line_integrals", true}, {"stop_at", "sinograms"}},
      {{"projections", to_array(views, shape)}, {"angles", to_array(angles, {shape[0]})}}};
  const Result result = run("tomo", sample), gold = run("tomo", sample, {.device = "reference"});
  EXPECT_LT(relative_difference(result.arrays.at("shifts"), gold.arrays.at("shifts")), 3e-3);
  EXPECT_NEAR(std::get<double>(result.figures.at("tilt")),
              std::get<double>(gold.figures.at("tilt")), 0.02);
}

TEST(Tomo, CorrectionsAndAlignmentMatchGold) {
  expect_corrections_match_gold();
  expect_matching_matches_gold(3);
  expect_matching_matches_gold(25);
}

TEST(Tomo, CorrectionsAndAlignmentMatchGoldOnASmallGpu) {
  const ScopedDeviceLimits limits(as_small_gpu);
  expect_corrections_match_gold();
  expect_matching_matches_gold(25);
}

TEST(Tomo, HalfAcquisitionMatchesGoldOnEitherSide) {
  for (const double centre : {9.6, 48.0}) {
    expect_tomo_matches_gold(tomo_sample({{"half_acquisition", true},
                                          {"center", centre},
                                          {"center_slope", -0.2},
                                          {"size", 61},
                                          {"circle", true},
                                          {"method", "fbp"}}),
                             2e-5);
  }
}

Sample radon_sample(std::size_t slices, Settings settings) {
  return {std::move(settings),
          {{"volume", to_array(random_reals(slices * 61 * 61), {slices, 61, 61})},
           {"angles", to_array<double>({-20, 0, 45, 90, 133.3, 400}, {6})}}};
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(Tomo, EveryPlugin,
                         testing::Values(PluginCase{
                             "tomo", [] { return tomo_sample({}); },
                             [] {
                               return tomo_sample({{"method", "fbp"}, {"filter", "hann"}}, 40, 5);
                             }}));
INSTANTIATE_TEST_SUITE_P(Radon, EveryPlugin,
                         testing::Values(PluginCase{
                             "radon", [] { return radon_sample(11, {}); },
                             [] {
                               return radon_sample(3, {{"columns", 50}, {"center", 20.2}});
                             }}));

}  // namespace beamcl::test
