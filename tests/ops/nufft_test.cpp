#include "ops/nufft/nufft.hpp"

#include <numbers>
#include <numeric>

#include "ops/nufft/key_sort.hpp"
#include "tests/support/support.hpp"

namespace beamcl {
namespace {

using std::numbers::pi;

// A third anywhere, a third in a cloud across the grid's edge, a third in one cell, and some on
// nodes, at the ends of the period and an ulp from them.
std::vector<double> awkward_points(std::size_t count, std::size_t axes) {
  std::mt19937 random(2);
  std::uniform_real_distribution<double> any(-pi, pi);
  std::vector<double> points(count * axes);
  for (std::size_t i = 0; i < points.size(); ++i) {
    const std::array choices{3 * any(random), pi + any(random) / 20, 1 + any(random) * 1e-3};
    points[i] = choices.at(i / axes % 3);
  }
  const std::array edges{
      0.0,    pi, -pi, pi / 2, std::nextafter(pi, 0), std::nextafter(-pi, 0), std::nextafter(pi, 4),
      -1e-300};
  for (std::size_t i = 0; i < 40 * axes; ++i) points[i] = edges.at(random() % edges.size());
  return points;
}

Complex inner_product(const Array& a, const Array& b) {
  const auto left = to_vector<Complex>(a);
  const auto right = to_vector<Complex>(b);
  return std::inner_product(left.begin(), left.end(), right.begin(), Complex(), std::plus(),
                            [](Complex x, Complex y) { return std::conj(x) * y; });
}

Array random_array(const Shape& shape, DType dtype, unsigned seed) {
  return to_array(test::random_values(element_count(shape), seed), shape).converted(dtype);
}

// The output starts as noise, so that whatever is not written shows.
template <class Operator>
Array applied(Device& device, const Array& input, std::size_t size, const Operator& apply) {
  Array output = random_array({input.shape()[0], size}, input.dtype(), 9);
  const Buffer result = device.allocate_copy(output);
  apply(device.allocate_copy(input), result, input.shape()[0]);
  device.read_bytes(result, {static_cast<std::byte*>(output.data()), output.bytes()});
  return output;
}

void expect_adjoint(const Array& values, const Array& spread, const Array& cells,
                    const Array& sampled) {
  const double norms =
      std::sqrt(std::abs(inner_product(spread, spread) * inner_product(cells, cells)));
  EXPECT_LT(std::abs(inner_product(cells, spread) - inner_product(sampled, values)) / norms,
            values.dtype() == DType::complex64 ? 2e-7 : 1e-15);
}

void expect_within_tolerance(NufftDesign design, const std::vector<double>& tolerances,
                             std::size_t count = 6001) {
  const auto device = test::open_device();
  const std::vector<double> points = awkward_points(count, design.modes.shape.size());
  const std::size_t size = element_count(design.modes.shape);
  const Array values = random_array({design.batch, count}, design.dtype, 3);
  const Array modes = random_array({design.batch, size}, design.dtype, 4);
  std::vector<Complex> first;
  std::vector<Complex> second;
  for (std::size_t i = 0; i < design.batch; ++i) {
    std::ranges::copy(direct_type1(design.modes, points, to_vector<Complex>(slice(values, i))),
                      std::back_inserter(first));
    std::ranges::copy(direct_type2(design.modes, points, to_vector<Complex>(slice(modes, i))),
                      std::back_inserter(second));
  }
  for (const double tolerance : tolerances) {
    SCOPED_TRACE(fmt::format("{} at {}", shape_text(design.modes.shape), tolerance));
    design.tolerance = tolerance;
    Nufft plan(*device, design, points);
    const Array type1 = applied(*device, values, size, std::bind_front(&Nufft::type1, &plan));
    const Array type2 = applied(*device, modes, count, std::bind_front(&Nufft::type2, &plan));
    EXPECT_LE(plan.expected_error(), tolerance);
    EXPECT_LT(test::relative_error(to_vector<Complex>(type1), first), 2 * tolerance);
    EXPECT_LT(test::relative_error(to_vector<Complex>(type2), second), 2 * tolerance);
    expect_adjoint(values, type1, modes, type2);
  }
}

TEST(Nufft, MeetsEachToleranceIn1D) {
  expect_within_tolerance({.modes = {{301}}}, {1e-2, 1e-5});
  expect_within_tolerance({.modes = {{301}}, .dtype = DType::complex128}, {1e-12});
}

TEST(Nufft, MeetsEachToleranceIn2D) {
  expect_within_tolerance({.modes = {{37, 40}}, .batch = 3}, {1e-2, 1e-3, 1e-4, 1e-5, 1e-6});
  expect_within_tolerance({.modes = {{37, 40}, -1, true}, .dtype = DType::complex128}, {1e-12});
}

TEST(Nufft, MeetsEachToleranceIn3D) {
  expect_within_tolerance({.modes = {{15, 1, 16}}, .batch = 2}, {1e-2});
  expect_within_tolerance({.modes = {{15, 14, 16}}}, {1e-5});
  expect_within_tolerance({.modes = {{15, 14, 16}}, .dtype = DType::complex128}, {1e-12});
}

// The cell with a third of the points is cut into parts there.
TEST(Nufft, MeetsTheToleranceOnASmallGpu) {
  const ScopedDeviceLimits limits(test::as_small_gpu);
  expect_within_tolerance({.modes = {{29}}}, {1e-4}, 120001);
  expect_within_tolerance({.modes = {{29, 32}}, .batch = 3}, {1e-5}, 120001);
  expect_within_tolerance({.modes = {{15, 14, 16}}, .batch = 2}, {1e-3});
}

void expect_gridding_matches(const GridLayout& layout) {
  constexpr std::size_t count = 1501;
  const auto device = test::open_device();
  const std::size_t axes = layout.shape.size();
  const std::vector<double> points = awkward_points(count, axes);
  const Array values = random_array({1, count}, layout.dtype, 5);
  const Array cells = random_array({1, element_count(layout.shape)}, layout.dtype, 6);
  Spreader spread(*device, layout, points);
  Interpolator interpolate(*device, layout, points);
  const Array grid = applied(*device, values, cells.size(), std::ref(spread));
  expect_adjoint(values, grid, cells, applied(*device, cells, count, std::ref(interpolate)));

  std::vector<Complex> expected(cells.size());
  const auto strengths = to_vector<Complex>(values);
  for (std::size_t point = 0; point < count; ++point) {
    for (std::size_t cell = 0; cell < expected.size(); ++cell) {
      double weight = 1;
      for (std::size_t axis = axes, rest = cell; weight != 0 && axis-- > 0;
           rest /= layout.shape[axis]) {
        const auto size = static_cast<double>(layout.shape[axis]);
        const double place = (points[point * axes + axis] / (2 * pi) + 0.5) * size;
        weight *= layout.window(
            std::remainder(static_cast<double>(rest % layout.shape[axis]) - place, size));
      }
      expected[cell] += weight * strengths[point];
    }
  }
  EXPECT_LT(test::relative_error(to_vector<Complex>(grid), expected),
            layout.dtype == DType::complex64 ? 2e-6 : 1e-13);
}

TEST(Gridding, MatchesTheWindowWithAndWithoutBalance) {
  const ScopedDeviceLimits limits(test::as_small_gpu);
  for (const bool balanced : {true, false}) {
    expect_gridding_matches(
        {{76, 140}, KaiserBessel::best(5, 0.25), 1, DType::complex64, balanced});
  }
}

TEST(Gridding, TakesWindowsTooWideForLocalMemory) {
  const ScopedDeviceLimits limits([](DeviceInfo& info) {
    test::as_small_gpu(info);
    info.fp64 = true;
  });
  expect_gridding_matches({{24, 28, 24}, KaiserBessel::best(11, 0.25), 1, DType::complex128});
}

TEST(Gridding, UsesTheKaiserBesselWindow) {
  const KaiserBessel window(6, 13.9, {12, 0});
  for (const double distance : {0.0, 0.4, -1.7, 2.9, 3.0, 5.0}) {
    const double root = std::sqrt(std::max(1 - distance * distance / 9, 0.0));
    EXPECT_NEAR(window(distance),
                (std::cyl_bessel_i(0, 13.9 * root) - 1) / (std::cyl_bessel_i(0, 13.9) - 1), 1e-8);
  }
}

TEST(Nufft, ReportsWhatItCannotDo) {
  const std::vector<double> points{0.5};
  EXPECT_ERROR(Nufft(*test::open_device(), {.modes = {{64}}, .tolerance = 1e-8}, points),
               UsageError, "cannot be reached in single precision: the least here is");
  EXPECT_ERROR(Nufft(*test::open_device(),
                     {.modes = {{64}}, .tolerance = 1e-16, .dtype = DType::complex128}, points),
               UsageError, "in double precision");
  EXPECT_ERROR(Nufft(*test::open_device(), {.modes = {{4096, 4096, 4096}}}, points), DataError,
               "needs a grid of more than");
  const ScopedDeviceLimits limits(test::as_small_gpu);
  EXPECT_ERROR(Nufft(*test::open_device(), {.modes = {{64}}, .dtype = DType::complex128}, points),
               DeviceError, "needs fp64");
}

TEST(KeySort, IsStable) {
  std::mt19937 random(1);
  // From one digit to three.
  for (const std::size_t key_count : {1, 512, 70001, 17'000'003}) {
    std::vector<std::uint32_t> keys(40'009);
    for (auto& key : keys) key = random() % 3 == 0 ? key_count / 2 : random() % key_count;
    std::vector<std::uint32_t> expected(keys.size());
    std::iota(expected.begin(), expected.end(), 0);
    std::ranges::stable_sort(expected, {}, [&](std::uint32_t i) { return keys[i]; });
    const KeyOrder sorted = sort_by_key(keys, key_count);
    EXPECT_TRUE(std::ranges::equal(sorted.order, expected));
    std::vector<std::uint32_t> starts(key_count + 1);
    for (const std::uint32_t key : keys) ++starts[key + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    EXPECT_TRUE(std::ranges::equal(sorted.starts, starts));
  }
}

}  // namespace
}  // namespace beamcl
