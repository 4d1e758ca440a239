#include "ops/fft/fft_check.hpp"

#include <random>

#include "base/elements.hpp"
#include "base/seeded.hpp"
#include "ops/fft/host_fft.hpp"

namespace beamcl {
namespace {

constexpr std::size_t checked_frequencies = 8;

// Element `index` of the forward transform of `values`.
template <class T>
Complex direct_sum(std::span<const T> values, const Shape& shape, std::size_t index) {
  std::vector<Complex> sums(values.begin(), values.end());
  for (std::size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) {
    const std::size_t length = shape[axis];
    std::vector<Complex> shorter(sums.size() / length);
    for (std::size_t n = 0; n < length; ++n) {
      const Complex root = unit_root(index % length * n, length);
      for (std::size_t line = 0; line < shorter.size(); ++line)
        shorter[line] += sums[line * length + n] * root;
    }
    sums = std::move(shorter);
  }
  return sums[0];
}

template <class T>
double error_in(Device& device, FftPlan& plan, const FftLayout& layout, const Buffer& room) {
  const std::size_t each = element_count(layout.shape);
  const Array input = seeded_values(layout.dtype, {layout.batch * each}, -1, 1);
  const auto given = input.values<T>();
  const auto transformed = [&](Direction direction) {
    plan.transform(room, direction);
    return device.read(room, layout.dtype, input.shape());
  };
  double worst = 0;
  const auto note = [&](double error) {
    worst = error <= worst ? worst : std::fmin(error, HUGE_VAL);
  };
  device.write(room, input);
  Array found = transformed(Direction::forward);
  std::seed_seq seed{each};
  std::mt19937_64 random(seed);
  for (std::size_t i = 0; i < checked_frequencies; ++i) {
    const std::size_t index = i == 0 ? given.size() - 1 : random() % given.size();
    const Complex sum =
        direct_sum(given.subspan(index / each * each, each), layout.shape, index % each);
    note(std::abs(Complex(found.values<T>()[index]) - sum) / std::sqrt(each));
  }
  found = transformed(Direction::inverse);
  const auto returned = found.values<T>();
  for (std::size_t i = 0; i < given.size(); ++i)
    note(
        std::sqrt(std::norm(Complex(returned[i]) / static_cast<double>(each) - Complex(given[i]))));
  return worst;
}

}  // namespace

double fft_error(Device& device, FftPlan& plan, const FftLayout& layout, const Buffer& room) {
  return layout.dtype == DType::complex64
             ? error_in<std::complex<float>>(device, plan, layout, room)
             : error_in<Complex>(device, plan, layout, room);
}

}  // namespace beamcl
