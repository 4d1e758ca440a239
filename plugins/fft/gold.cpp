// X[k] = sum over n of x[n] z_k^-n, along each axis in turn.
#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "fft/problem.hpp"

namespace beamcl::fft {
namespace {

class Gold final : public Algorithm {
 public:
  explicit Gold(Problem problem) : problem_(std::move(problem)) {}

  Result execute(const Arrays& data, const ProgressCallback& progress) override {
    std::vector<Complex> values = to_vector<Complex>(data.at("data"));
    const std::size_t axes = problem_.shape.size();
    for (std::size_t axis = 0; axis <= axes; ++axis) {
      if (!progress({axis, axes}))
        return {{{"transformed", Array(DType::complex128, problem_.result_shape)}}, {}, true};
      if (axis < axes) values = along_first_axis(values, axis);
    }
    for (Complex& value : values) value *= problem_.scale();
    return {{{"transformed", to_array(values, problem_.result_shape)}}};
  }

 private:
  // It becomes the last.
  std::vector<Complex> along_first_axis(const std::vector<Complex>& values,
                                        std::size_t axis) const {
    const std::size_t length = problem_.shape[axis];
    const std::size_t results = problem_.result_shape[axis];
    const std::size_t lines = values.size() / length;
    const std::vector<Complex>& points = problem_.points[axis];
    std::vector<Complex> sums(lines * results);
    parallel_each(results, [&](std::size_t k) {
      for (std::size_t n = 0; n < length; ++n) {
        Complex factor = points.empty() ? unit_root(k * n % length, length)
                                        : std::pow(points[k], -static_cast<double>(n));
        if (problem_.options.inverse) factor = 1.0 / factor;
        for (std::size_t line = 0; line < lines; ++line)
          sums[line * results + k] += factor * values[n * lines + line];
      }
    });
    return sums;
  }

  Problem problem_;
};

}  // namespace

std::unique_ptr<Algorithm> make_gold(Problem problem) {
  return std::make_unique<Gold>(std::move(problem));
}

}  // namespace beamcl::fft
