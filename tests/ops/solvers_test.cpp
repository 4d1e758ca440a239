#include "ops/linalg/solvers.hpp"

#include <numeric>

#include "tests/support/support.hpp"

namespace beamcl {
namespace {

std::vector<float> random_floats(std::size_t count, unsigned seed) {
  const auto values = test::random_reals(count, seed);
  return {values.begin(), values.end()};
}

std::vector<float> applied(Device& device, const LinearOperator& map,
                           const std::vector<float>& values) {
  std::vector<float> result(map.outputs);
  const Buffer target = device.allocate_copy(result);
  map.forward(device.allocate_copy(values), target);
  device.read(target, result);
  return result;
}

TEST(LinearOperator, CompositionsKeepTheirAdjoints) {
  const auto device = test::open_device();
  Algebra algebra(*device);
  const auto inner = algebra.differences({5, 7, 3}, 2, true);
  const auto both = algebra.compose(algebra.differences({45, 14}, 2, false), inner);
  const auto x = random_floats(both.inputs, 1);
  const auto y = random_floats(both.outputs, 2);
  const auto ax = applied(*device, both, x);
  const auto ay = applied(*device, both.adjoint_operator(), y);
  EXPECT_NEAR(std::inner_product(ax.begin(), ax.end(), y.begin(), 0.0) /
                  std::inner_product(x.begin(), x.end(), ay.begin(), 0.0),
              1, 1e-5);
  EXPECT_ERROR(algebra.compose(inner, inner), DataError, "cannot follow");
}

// The systems differ in scale, and the last has no right side. Steps go on long after the solution.
TEST(ConjugateGradients, SolvesEachSystemFromAnyStart) {
  const auto device = test::open_device();
  Algebra algebra(*device);
  constexpr std::size_t length = 61UL * 77;
  const auto a = algebra.shifted(algebra.normal_of(algebra.differences({61, 77}, 3, false)), 0.5);
  auto truth = random_floats(3 * length, 1);
  auto found = random_floats(3 * length, 2);
  for (std::size_t i = length; i < truth.size(); ++i) {
    truth[i] *= i < 2 * length ? 1e-6F : 0;
    found[i] *= i < 2 * length ? 1e-6F : 0;
  }
  const Buffer b = device->allocate_copy(applied(*device, a, truth));
  const Buffer x = device->allocate_copy(found);
  ConjugateGradients solver(algebra, a, 3);
  solver.start(b, x);
  for (int step = 0; step < 200; ++step) solver.step(x);
  device->read(x, found);
  const Array solutions = to_array(found, {3, length});
  for (const std::size_t system : {0, 1})
    EXPECT_LT(
        test::relative_error(slice(solutions, system), slice(to_array(truth, {3, length}), system)),
        2e-6);
  EXPECT_THAT(to_vector<float>(slice(solutions, 2)), testing::Each(0));
}

// With A and T the identity, the solution is known.
TEST(Admm, DenoisesByComplexSoftThresholding) {
  const auto device = test::open_device();
  Algebra algebra(*device);
  auto values = test::random_values(1001);
  const Buffer y = device->allocate_copy(to_array(values, {1001}).converted(DType::complex64));
  const auto identity = LinearOperator::self_adjoint(
      2002, [&](const Buffer& from, const Buffer& to) { device->copy(from, to); });
  const Buffer x = algebra.zeros(2002);
  Admm solver(algebra, identity, identity, 2);
  solver.start({0.8, 1.5, 2}, x);
  for (int iteration = 0; iteration < 60; ++iteration) solver.iterate(y, x);
  for (Complex& value : values) value *= std::max(0.0, 1 - 0.8 / std::abs(value));
  EXPECT_LT(
      test::relative_error(device->read(x, DType::complex64, {1001}), to_array(values, {1001})),
      2e-6);
}

}  // namespace
}  // namespace beamcl
