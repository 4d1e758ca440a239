#include "ops/fft/line_transform.hpp"

#include "ops/fft/host_fft.hpp"
#include "tests/support/support.hpp"

namespace beamcl {
namespace {

using Kind = LineTransform::Kind;

constexpr const char* plain_ends = R"(
#define LINE_PARAMETERS global Pair* data, int count
#define LINE_ARGUMENTS data, count
typedef struct { global Pair* first; int step; } Ends;
INLINE Ends find_ends(int line, LINE_PARAMETERS) {
  const Ends ends = {data + line * (INTERLEAVED ? 1 : LENGTH), INTERLEAVED ? count : 1};
  return ends;
}
INLINE Pair load(Ends ends, int i) { return ends.first[i * ends.step]; }
INLINE Pair filter(Ends ends, int k, Pair value) { return pair_times(value, (Pair)(k % 7, 1)); }
INLINE void store(Ends ends, int i, Pair value) { ends.first[i * ends.step] = value; }
)";

void expect_lines_match(std::size_t length, Kind kind, bool interleaved,
                        DType dtype = DType::complex64) {
  constexpr std::size_t lines = 19;
  std::vector<Complex> values = test::random_values(lines * length);
  const auto device = test::open_device();
  Array data = to_array(values, {values.size()}).converted(dtype);
  const Buffer buffer = device->allocate_copy(data);
  LineTransform(*device,
                {"lines", kind, length, lines, {{"ends", plain_ends}}, {}, interleaved, dtype})(
      lines, buffer, lines);
  device->read_bytes(buffer, {static_cast<std::byte*>(data.data()), data.bytes()});

  const HostFft fft({length});
  for (std::size_t line = 0; line < lines; ++line) {
    const auto at = [&](std::size_t i) -> Complex& {
      return values[interleaved ? i * lines + line : line * length + i];
    };
    std::vector<Complex> own(length);
    for (std::size_t i = 0; i < length; ++i)
      own[i] = at(i) * std::pow(length, kind == Kind::filter ? 1 : 0.5);
    if (kind != Kind::inverse) fft.forward(own);
    for (std::size_t k = 0; kind == Kind::filter && k < length; ++k)
      own[k] *= Complex(static_cast<double>(k % 7), 1);
    if (kind != Kind::forward) fft.inverse(own);
    for (std::size_t i = 0; i < length; ++i) at(i) = own[i];
  }
  EXPECT_LT(test::relative_error(to_vector<Complex>(data), values),
            dtype == DType::complex64 ? 1e-6 : 1e-14)
      << length;
}

TEST(LineTransform, MatchesTheHostAtAwkwardLengths) {
  expect_lines_match(180, Kind::forward, true);
  expect_lines_match(2UL * 37, Kind::filter, false);
  expect_lines_match(120, Kind::inverse, false, DType::complex128);
}

TEST(LineTransform, MatchesTheHostInRegisters) {
  const ScopedDeviceLimits limits(test::as_small_gpu);
  expect_lines_match(32, Kind::filter, true);
  expect_lines_match(1024, Kind::inverse, true);
  expect_lines_match(2048, Kind::forward, false);
  expect_lines_match(4096, Kind::filter, false);
}

TEST(LineTransform, MatchesTheHostAsRectangles) {
  const ScopedDeviceLimits limits(test::as_small_gpu);
  expect_lines_match(35, Kind::inverse, false);
  expect_lines_match(180, Kind::filter, true);
  expect_lines_match(29UL * 32, Kind::forward, true);
}

TEST(LineTransform, MatchesTheHostInRegistersOfDoubles) {
  const ScopedDeviceLimits limits([](DeviceInfo& info) {
    test::as_small_gpu(info);
    info.fp64 = true;
  });
  expect_lines_match(128, Kind::filter, true, DType::complex128);
  expect_lines_match(2048, Kind::inverse, false, DType::complex128);
}

TEST(LineTransform, MatchesTheHostAtTheLongestLines) {
  const ScopedDeviceLimits limits([](DeviceInfo& info) {
    info.type = "gpu";
    info.local_memory = std::min<std::uint64_t>(info.local_memory, 48 << 10);
  });
  expect_lines_match(4096, Kind::inverse, true);
  expect_lines_match(8192, Kind::forward, false);
}

TEST(LineTransform, MatchesTheHostThroughTheLibraryInParts) {
  const ScopedDeviceLimits limits([](DeviceInfo& info) {
    test::as_small_gpu(info);
    info.memory = 40000;
  });
  expect_lines_match(2UL * 41, Kind::filter, true);
}

}  // namespace
}  // namespace beamcl
