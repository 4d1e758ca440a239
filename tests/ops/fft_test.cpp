#include "ops/fft/fft.hpp"

#include <clocale>

#include <numbers>

#include "ops/fft/host_fft.hpp"
#include "tests/support/opencl_faults.hpp"
#include "tests/support/support.hpp"

namespace beamcl {
namespace {

using test::random_values;
using test::relative_error;

// The definition, term by term.
std::vector<Complex> direct_dft(const std::vector<Complex>& values, const Shape& shape) {
  std::vector<Complex> spectrum(values.size());
  for (std::size_t k = 0; k < values.size(); ++k) {
    for (std::size_t n = 0; n < values.size(); ++n) {
      double turns = 0;
      std::size_t stride = values.size();
      for (const std::size_t length : shape) {
        stride /= length;
        turns +=
            static_cast<double>(k / stride * (n / stride) % length) / static_cast<double>(length);
      }
      spectrum[k] += values[n] * std::polar(1.0, -2 * std::numbers::pi * turns);
    }
    spectrum[k] /= std::sqrt(static_cast<double>(values.size()));
  }
  return spectrum;
}

TEST(HostFft, MatchesTheDefinition) {
  for (const Shape& shape :
       std::vector<Shape>{{1}, {64}, {97}, {360}, {9, 14}, {5, 1, 7}, {4, 3, 10}}) {
    const auto values = random_values(element_count(shape));
    auto transformed = values;
    HostFft(shape).forward(transformed);
    EXPECT_LT(relative_error(transformed, direct_dft(values, shape)), 1e-13) << shape_text(shape);
    HostFft(shape).inverse(transformed);
    EXPECT_LT(relative_error(transformed, values), 1e-14);
  }
}

struct FftCase {
  const char* name;
  FftLibrary library;
  FftLayout layout;
};

template <class Real>
void expect_matches_host(Device& device, const FftCase& given, double tolerance) {
  const FftLayout& layout = given.layout;
  const std::size_t size = element_count(layout.shape);
  const auto plan = plan_fft(device, layout, given.library);
  // A new buffer each time: libraries like to remember the last one.
  std::vector<Buffer> buffers;
  for (const Direction direction : {Direction::forward, Direction::inverse, Direction::forward}) {
    auto expected = random_values(size * layout.batch, buffers.size());
    std::vector<std::complex<Real>> values(expected.begin(), expected.end());
    buffers.push_back(device.allocate_copy(values));
    plan->transform(buffers.back(), direction);
    device.read(buffers.back(), values);

    const HostFft host(layout.shape);
    for (std::size_t i = 0; i < layout.batch; ++i) {
      const std::span<Complex> one(&expected[i * size], size);
      direction == Direction::forward ? host.forward(one) : host.inverse(one);
    }
    for (Complex& value : expected) value *= std::sqrt(static_cast<double>(size));
    EXPECT_LT(relative_error(values, expected), tolerance);
  }
}

class DeviceFft : public testing::TestWithParam<FftCase> {};

TEST_P(DeviceFft, MatchesTheHost) {
  const auto device = test::open_device();
  if (GetParam().layout.dtype == DType::complex64) {
    expect_matches_host<float>(*device, GetParam(), 1e-6);
  } else if (device->info().fp64) {
    expect_matches_host<double>(*device, GetParam(), 1e-14);
  } else {
    GTEST_SKIP() << "the device has no fp64";
  }
}

constexpr auto vkfft = FftLibrary::vkfft;
constexpr auto clfft = FftLibrary::clfft;
constexpr auto twice = DType::complex128;

INSTANTIATE_TEST_SUITE_P(
    Libraries, DeviceFft,
    testing::Values(
        FftCase{"VkfftPrime", vkfft, {{127}, 3}}, FftCase{"VkfftLong", vkfft, {{30000}, 2}},
        FftCase{"VkfftPlane", vkfft, {{17, 20}, 5}}, FftCase{"VkfftVolume", vkfft, {{3, 10, 7}, 2}},
        FftCase{"VkfftDouble", vkfft, {{6, 19}, 3, twice}},
        FftCase{"VkfftUnitAxes", vkfft, {{1, 12, 1}, 4}}, FftCase{"OnePoint", vkfft, {{1}, 4}},
        FftCase{"PlainPrime", FftLibrary::plain, {{4099}, 2}},
        FftCase{"PlainVolume", FftLibrary::plain, {{3, 40, 7}, 2}},
        FftCase{"PlainDouble", FftLibrary::plain, {{16, 19}, 3, twice}},
        FftCase{"ClfftLine", clfft, {{60}, 7}}, FftCase{"ClfftPlane", clfft, {{6, 10}, 3}},
        FftCase{"ClfftDoubleVolume", clfft, {{3, 4, 5}, 2, twice}},
        FftCase{"ClfftPrime", clfft, {{127}, 3}}),
    [](const auto& each) { return each.param.name; });

TEST(FftPlan, NamesWhatItCannotDo) {
  const ScopedDeviceLimits limits(test::as_small_gpu);
  const auto device = test::open_device();
  EXPECT_ERROR(plan_fft(*device, {{8}, 1, twice}, vkfft), DeviceError, "needs fp64");
  EXPECT_ERROR(plan_fft(*device, {{2, 2, 2, 2}}, vkfft), UsageError, "1 to 3 axes");
  std::string warning;
  const Log log{[&](LogLevel, const std::string& message) { warning = message; }};
  const auto plan = plan_fft(*device, {{127}, 3}, clfft, log);
  EXPECT_THAT(warning, testing::HasSubstr("VkFFT transforms (127)"));
  EXPECT_ERROR(plan->transform(device->allocate(8), Direction::forward), UsageError, "3048 bytes");
}

TEST(Vkfft, AFailedPlanLeavesAndPrintsNothing) {
  const test::OpenclFaults faults;
  std::size_t reported = 0;
  for (std::string failed = "none yet"; !failed.empty() && !HasFailure();) {
    testing::internal::CaptureStdout();
    {
      const auto device = test::open_device();
      test::OpenclFaults::arm();
      try {
        // The prime length takes a work space, and transforms while it is planned.
        plan_fft(*device, {{17, 20}, 2}, vkfft);
      } catch (const DeviceError&) {
        ++reported;
      }
      failed = test::OpenclFaults::disarm();
    }
    EXPECT_EQ(testing::internal::GetCapturedStdout(), "") << failed;
    EXPECT_EQ(test::OpenclFaults::live_objects(), 0) << failed;
  }
  EXPECT_GT(reported, 10U);
}

TEST(Vkfft, LeavesTheLocaleAsItIs) {
  const auto device = test::open_device();
  ASSERT_NE(std::setlocale(LC_CTYPE, "C.UTF-8"), nullptr);
  const std::string before = std::setlocale(LC_ALL, nullptr);
  plan_fft(*device, {{16}}, FftLibrary::vkfft, {});
  EXPECT_EQ(std::setlocale(LC_ALL, nullptr), before);
  std::setlocale(LC_CTYPE, "C");
}

}  // namespace
}  // namespace beamcl
