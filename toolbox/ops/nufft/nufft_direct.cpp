#include <cmath>
#include <numbers>

#include "base/elements.hpp"
#include "kernels/ops/complex.cl.hpp"
#include "kernels/ops/nufft/nufft_direct.cl.hpp"
#include "ops/nufft/nufft.hpp"

namespace beamcl {
namespace {

// Of the kernel's loops, at most.
constexpr std::size_t steps_per_term = 8;

class DirectTransform final : public PointTransform {
 public:
  DirectTransform(Device& device, const Shape& modes, Points points)
      : group_size_(device.group_size(128)),
        most_terms_(loop_limit(device.info()).value_or(SIZE_MAX) / steps_per_term),
        sum_(Program(device, {}, {kernels::complex, kernels::nufft_direct}).kernel("direct_sums")) {
    const std::size_t axes = modes.size();
    std::vector<cl_uint4> places(element_count(modes));
    for (std::size_t i = 0; i < places.size(); ++i) {
      for (std::size_t axis = axes, rest = i; axis-- > 0; rest /= modes[axis])
        places[i].s[axis] = rest % modes[axis] - modes[axis] / 2;
    }
    modes_ = device.allocate_copy(places);
    places.assign(points.size() / axes, {});
    for (std::size_t i = 0; i < points.size(); ++i) {
      const double turns = std::remainder(points[i] / (2 * std::numbers::pi), 1);
      places[i / axes].s[i % axes] = std::llround(std::ldexp(turns, 32));
    }
    points_ = device.allocate_copy(places);
  }

  void type1(const Buffer& values, const Buffer& modes, std::size_t count) override {
    sum(points_, values, modes_, modes, count, 1);
  }
  void type2(const Buffer& modes, const Buffer& values, std::size_t count) override {
    sum(modes_, modes, points_, values, count, -1);
  }

 private:
  void sum(const Buffer& term_places, const Buffer& terms, const Buffer& sum_places,
           const Buffer& sums, std::size_t vectors, int sign) {
    // Displays stop kernels that run for seconds.
    constexpr std::size_t most_products = std::size_t{1} << 33;
    const std::size_t sum_count = sum_places.bytes() / sizeof(cl_uint4);
    const std::size_t term_count = term_places.bytes() / sizeof(cl_uint4);
    const std::size_t at_once = std::min(ceil_div(most_products, sum_count * vectors), most_terms_);
    for (const Range part : pieces({0, term_count}, at_once)) {
      sum_(Grid::covering(sum_count, group_size_, ceil_div(vectors, 4)), sum_places, sums,
           sum_count, term_places, terms, term_count, part.first, part.end(), vectors, sign);
    }
  }

  std::size_t group_size_;
  std::size_t most_terms_;
  Kernel sum_;
  Buffer modes_;
  Buffer points_;
};

}  // namespace

std::unique_ptr<PointTransform> make_direct_transform(Device& device, const Shape& modes,
                                                      Points points) {
  return std::make_unique<DirectTransform>(device, modes, points);
}

}  // namespace beamcl
