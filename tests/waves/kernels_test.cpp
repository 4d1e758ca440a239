#include <numeric>
#include <random>

#include "base/elements.hpp"
#include "plugin/definition.hpp"
#include "tests/support/plugin_cases.hpp"
#include "waves/fields/fields.hpp"

namespace beamcl::test {
namespace {

template <class T>
std::vector<T> random_waves(std::size_t count, std::mt19937& random) {
  std::normal_distribution<float> normal;
  std::vector<T> values;
  for (std::size_t i = 0; i < count; ++i) values.push_back({normal(random), normal(random)});
  return values;
}

// Every kind of step, with random tables, and origins on both sides of the edges.
std::pair<Array, Array> after_every_step(waves::Fields& fields) {
  using namespace waves;
  using waves::Sample;
  const Counts counts{64, 32};
  std::mt19937 random(7);
  const std::vector<MemberPair> pairs{{0, 1}, {4, 0}, {2, 2}};
  const Factors factors{Lines{5, 3, 64, random_waves<Sample>(std::size_t{15} * 64, random)},
                        Lines{3, 3, 32, random_waves<Sample>(std::size_t{9} * 32, random)}};
  const std::size_t batch = fields.start(counts, pairs.size());
  fields.add_step(Mask{.axis = 0,
                       .factors = random_waves<waves::Complex>(counts[0], random),
                       .of_rows = random_waves<waves::Complex>(counts[1], random)});
  std::size_t steps = 1;
  for (std::size_t axis = 0; axis < 3; ++axis, steps += 2) {
    const std::size_t count = axis == both_axes ? counts[0] * counts[1] : counts[axis];
    Mask mask{axis, random_waves<waves::Complex>(count, random)};
    fields.add_step(mask);
    std::uniform_real_distribution<float> index(-6, 38);
    for (std::size_t i = 0; i < count; ++i)
      mask.origins.push_back({2 * index(random), index(random)});
    fields.add_step(mask);
    if (axis == both_axes) continue;
    fields.add_step(Drift{axis, mask.factors, random_waves<waves::Complex>(count, random),
                          random_waves<waves::Complex>(2 * count, random)});
    ++steps;
  }
  fields.set_factors(factors);
  std::vector<Sample> thinned(pairs.size() * 16 * 16);
  double power = 0;
  for (const Range some : pieces({0, pairs.size()}, batch)) {
    fields.load(std::span(pairs).subspan(some.first, some.count));
    for (std::size_t step = 0; step < steps; ++step) fields.apply(step);
    fields.read({4, 2}, std::span(thinned).subspan(some.first * 256, some.count * 256));
    fields.add_intensity();
    power += fields.power();
  }
  const std::vector<float> image = fields.intensity();
  EXPECT_NEAR(std::reduce(image.begin(), image.end(), 0.0) / power, 1, 1e-5);
  return {to_array(thinned, {thinned.size()}), to_array(image, {image.size()})};
}

void expect_gold_steps() {
  const Runtime runtime(InitOptions{});
  const auto [field, image] =
      after_every_step(*waves::make_device_fields(*runtime.devices()[0], {64, 32}, true));
  const auto [gold_field, gold_image] = after_every_step(*waves::make_gold_fields());
  EXPECT_LT(relative_difference(field, gold_field), 1e-5);
  EXPECT_LT(relative_difference(image, gold_image), 1e-5);
}

TEST(Waves, EveryStepMatchesGold) {
  expect_gold_steps();
}

TEST(Waves, EveryStepMatchesGoldOnASmallGpu) {
  const ScopedDeviceLimits limits(as_small_gpu);
  expect_gold_steps();
}

Sample waves_sample(const std::string& slit, const Numbers& points) {
  return {{{"beamline",
            R"(source = {type = "gauss-schell", energy_kev = 8, size_um = 5, divergence_urad = 3}
                           screen = {position_m = 21, points = 37}
                           element = [{type = "slit", position_m = 20, )" +
                slit + "}]"},
           {"points", points}}};
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(
    Waves, EveryPlugin,
    testing::Values(PluginCase{
        "waves",
        [] {
          return waves_sample(R"(width_um = 150, shape = "ellipse")", {64, 32});
        },
        [] { return waves_sample("width_um = 90", {64}); }}));

}  // namespace beamcl::test
