#include "base/vector_trig.hpp"

#include "base/avx2_dispatch.hpp"
#include "tests/support/support.hpp"

namespace beamcl::test {
namespace {

TEST(PlainAngles, CosineAndSineMatchTheLibrarys) {
  std::vector<double> turns = random_reals(10007);
  for (double& turn : turns) turn = std::remainder(turn, 1);
  turns.insert(turns.end(), {0, 0.25, -0.25, 0.5, -0.5});
  for (const double turn : turns) {
    const long double radians = 2 * std::numbers::pi_v<long double> * turn;
    std::array<double, 2> wide{};
    with_avx2([&] { wide = cosine_and_sine(turn); });
    for (const auto [cosine, sine] : {cosine_and_sine(turn), wide}) {
      ASSERT_LT(std::abs(cosine - std::cos(radians)), 1e-15) << turn;
      ASSERT_LT(std::abs(sine - std::sin(radians)), 1e-15) << turn;
    }
  }
}

TEST(PlainAngles, AnglesMatchTheLibrarys) {
  std::vector<double> values = random_reals(101);
  values.insert(values.end(), {0, 1, -1, 1e-12, -1e-300, 1e200, std::numbers::sqrt2 - 1});
  for (const double y : values) {
    for (const double x : values) {
      double wide = 0;
      with_avx2([&] { wide = angle_of(y, x); });
      const double exact = std::atan2(y, x);
      for (const double found : {angle_of(y, x), wide})
        ASSERT_NEAR(found, exact, 1e-15 * std::abs(exact)) << y << ", " << x;
    }
  }
}

}  // namespace
}  // namespace beamcl::test
