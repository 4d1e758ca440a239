#include "base/double_double.hpp"
#include "base/parallel.hpp"
#include "fresnel2d/algorithms.hpp"

namespace beamcl::fresnel2d {
namespace {

class Gold : public Algorithm {
 public:
  explicit Gold(Problem problem) : problem_(std::move(problem)) {}

  Result execute(const Arrays& /*data*/, const ProgressCallback& progress) override {
    const std::size_t pixels = problem_.pixels();
    Array fields(DType::complex128,
                 {problem_.groups.size(), problem_.z.size(), problem_.x.size(), 3});
    Complex* field = fields.values<Complex>().data();
    std::size_t done = 0;
    bool going = progress({0, problem_.rays.size()});
    for (const Range group : problem_.groups) {
      for (const Range rays : pieces(group, ceil_div(10'000'000, pixels))) {
        if (!going) break;
        parallel_each(pixels, [&](std::size_t pixel) { add(rays, pixel, field + 3 * pixel); });
        going = progress({done = rays.end(), problem_.rays.size()});
      }
      field += 3 * pixels;
    }
    Result result = problem_.result(fields);
    result.figures.merge(Settings{{"method", "direct"},
                                  {"precision", "double"},
                                  {"rays_summed", static_cast<std::int64_t>(done)}});
    result.cancelled = !going;
    return result;
  }

 private:
  void add(Range rays, std::size_t pixel, Complex* field) const {
    const std::size_t columns = problem_.x.size();
    std::array<Complex, 3> sums;
    for (std::size_t index = rays.first; index < rays.end(); ++index) {
      const auto [ray, amplitude] = problem_.rays[index];
      const double dx = problem_.x[pixel % columns] - ray[along_x];
      const double dz = problem_.z[pixel / columns] - ray[along_z];
      const double u = (dx * dx + dz * dz) / (ray[depth] * ray[depth]);
      const Complex wave =
          problem_.falloff(ray, u) * phasor({ray[wavenumber] * ray[depth] * excess(u)});
      for (std::size_t i = 0; i < 3; ++i) sums[i] += amplitude[i] * wave;
    }
    for (std::size_t i = 0; i < 3; ++i) field[i] += sums[i];
  }

  Problem problem_;
};

}  // namespace

std::unique_ptr<Algorithm> make_gold(Problem problem) {
  return std::make_unique<Gold>(std::move(problem));
}

}  // namespace beamcl::fresnel2d
