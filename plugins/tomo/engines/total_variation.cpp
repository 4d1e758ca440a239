#include "tomo/engines/total_variation.hpp"

#include "ops/linalg/solvers.hpp"
#include "ops/radon/radon_fourier.hpp"

namespace beamcl::tomo {
namespace {

// The diagonal of R^T R is about the number of views. A penalty in proportion to it does not
// depend on the data, so neither do slices on their neighbours.
AdmmSettings admm_settings(const Problem& problem) {
  constexpr double penalty_per_view = 10;
  return {problem.options.tv, penalty_per_view * static_cast<double>(problem.views()),
          problem.options.cg_steps};
}

class TvSolver final : public BackProjector {
 public:
  TvSolver(Device& device, const Problem& problem, const RadonGeometry& geometry)
      : problem_(problem),
        pixels_(geometry.size * geometry.size),
        batch_(std::min(tv_batch, problem.rows.count)),
        radon_(device, geometry, ViewFilter::none(geometry), problem.rows.count,
               problem.options.tolerance, NufftDesign::Types::both),
        algebra_(device),
        b_(algebra_.zeros(batch_ * pixels_)),
        x_(algebra_.zeros(batch_ * pixels_)),
        admm_(algebra_, algebra_.normal_of(projection()),
              algebra_.differences({geometry.size, geometry.size}, batch_, false), 2, batch_) {}

  void set_centres(const Centres& centres) override { radon_.set_centres(centres); }

  void back_project(const Buffer& sinograms, const Buffer& slices, Range numbers) override {
    Device& device = algebra_.device();
    const std::size_t bytes = pixels_ * sizeof(float);
    radon_.back_project(sinograms, slices, numbers);
    for (std::size_t first = 0; first < numbers.count; first += batch_) {
      current_ = {numbers.first + first, std::min(batch_, numbers.count - first)};
      // A system with no right side stands still.
      device.zero(b_);
      device.copy(slices, first * bytes, b_, 0, current_.count * bytes);
      admm_.start(admm_settings(problem_), x_);
      for (std::size_t i = 0; i < problem_.options.iterations; ++i) admm_.iterate(b_, x_);
      device.copy(x_, 0, slices, first * bytes, current_.count * bytes);
    }
  }

 private:
  LinearOperator projection() {
    return {batch_ * pixels_, batch_ * problem_.views() * problem_.columns(),
            [this](const Buffer& from, const Buffer& to) { radon_.project(from, to, current_); },
            [this](const Buffer& from, const Buffer& to) {
              if (current_.count < batch_) algebra_.device().zero(to);
              radon_.back_project(from, to, current_);
            }};
  }

  const Problem& problem_;
  std::size_t pixels_;
  std::size_t batch_;
  Range current_;
  FourierRadon radon_;
  Algebra algebra_;
  Buffer b_;
  Buffer x_;
  Admm admm_;
};

}  // namespace

std::unique_ptr<BackProjector> make_tv_solver(Device& device, const Problem& problem,
                                              std::size_t size) {
  return std::make_unique<TvSolver>(device, problem, problem.geometry(size));
}

std::vector<double> solve_tv_gold(const Problem& problem, std::size_t size, double centre,
                                  std::span<const double> sinogram) {
  const RadonGeometry geometry = problem.geometry(size);
  const auto back_project = [&](std::span<const double> views) {
    const auto slice = back_project_gold(geometry, ViewFilter::none(geometry),
                                         ViewInterpolation::band_limited, centre, centre, views);
    return HostVector(slice.begin(), slice.end());
  };
  const auto real_parts = [](const HostVector& values) {
    std::vector<double> parts(values.size());
    std::ranges::transform(values, parts.begin(), [](Complex z) { return z.real(); });
    return parts;
  };
  const auto normal = [&](const HostVector& slice) {
    return back_project(project_gold(geometry, centre, real_parts(slice)));
  };
  GoldTotalVariation admm(normal, back_project(sinogram), {size, size}, admm_settings(problem));
  for (std::size_t i = 0; i < problem.options.iterations; ++i) admm.iterate();
  return real_parts(admm.solution());
}

}  // namespace beamcl::tomo
