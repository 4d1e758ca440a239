#include "base/elements.hpp"
#include "kernels/mri/mri.cl.hpp"
#include "kernels/ops/complex.cl.hpp"
#include "mri/density.hpp"
#include "mri/engine.hpp"
#include "ops/linalg/solvers.hpp"
#include "ops/nufft/toeplitz.hpp"

namespace beamcl::mri {
namespace {

constexpr double nufft_tolerance = 1e-5;

// As many as fill a GPU. A CPU is full with fewer, which stay in its cache.
std::size_t coils_at_once(const Device& device, const Problem& problem, std::size_t coils) {
  const std::size_t bytes =
      Toeplitz::bytes_each(device, problem.shape) + problem.samples() * sizeof(cl_float2);
  const std::size_t room =
      std::min<std::uint64_t>(device.is_cpu() ? 16 << 20 : 1 << 30, device.free_memory() / 16);
  return pieces({0, std::max<std::size_t>(coils, 1)}, std::max<std::size_t>(room / bytes, 1))[0]
      .count;
}

std::unique_ptr<PointTransform> plan_transform(Device& device, const Problem& problem,
                                               std::size_t batch) {
  const Normal form = problem.options.transform;
  if (form == Normal::dft) return make_direct_transform(device, problem.shape, problem.points);
  const bool needs_type2 = (problem.is_iterative() && form == Normal::nufft) ||
                           (problem.needs_density() && problem.density_weights.empty());
  return std::make_unique<Nufft>(
      device,
      NufftDesign{{problem.shape},
                  needs_type2 ? NufftDesign::Types::both : NufftDesign::Types::first,
                  nufft_tolerance,
                  batch},
      problem.points);
}

class DeviceEngine final : public Engine {
 public:
  DeviceEngine(Device& device, const Problem& problem, double l2, Range coils)
      : device_(device),
        problem_(problem),
        coils_(coils),
        batch_(coils_at_once(device, problem, coils.count)) {
    if (problem.sensitivities && coils.count > 0)
      device.write(maps_, rows_of(*problem.sensitivities, coils));
    if (problem.needs_density()) prepare_weights();
    if (!problem.is_iterative()) return;
    if (problem.options.transform == Normal::toeplitz)
      toeplitz_.emplace(device, *transform_, problem.shape, problem.points,
                        1 / static_cast<double>(pixels_), batch_);
    const LinearOperator normal = algebra_.shifted(
        LinearOperator::self_adjoint(
            2 * pixels_, [this](const Buffer& from, const Buffer& to) { apply_normal(from, to); }),
        l2);
    if (problem.options.tv > 0) {
      admm_.emplace(algebra_, normal, algebra_.differences(problem.shape, 1, true),
                    2 * problem.shape.size());
    } else {
      gradients_.emplace(algebra_, normal);
    }
  }

  void load(Communicator& ranks, const Array& kspace, double scale) override {
    ranks_ = &ranks;
    if (coils_.count > 0) device_.write(kspace_, rows_of(kspace, coils_));
    const auto grid_coils = [&](Range some, const Buffer& weights) {
      weigh_samples_(Grid::covering(samples_, group_size_), kspace_, weights,
                     1 / (scale * std::sqrt(pixels_)), values_, samples_, some.first, some.count);
      transform_->type1(values_, views_, some.count);
    };
    if (problem_.estimates_sensitivities()) {
      const std::size_t bytes = pixels_ * sizeof(cl_float2);
      for (const Range some : batches_) {
        grid_coils(some, calibration_);
        device_.copy(views_, 0, maps_, some.first * bytes, some.count * bytes);
      }
      combine_coils_(over_pixels_, maps_, maps_, b_, pixels_, 0, coils_.count);
      algebra_.sum_over(ranks, b_);
      normalise_maps_(over_pixels_, maps_, b_, pixels_, coils_.count);
    }
    const Buffer none;
    combine_all(b_,
                [&](Range some) { grid_coils(some, problem_.is_iterative() ? none : density_); });
  }

  double typical_value() override {
    return admm_.value().norm_after_one_step(b_, x_) / std::sqrt(pixels_);
  }

  void start(const AdmmSettings& settings) override {
    admm_ ? admm_->start(settings, x_) : gradients_.value().start_from_zero(b_, x_);
  }

  void iterate() override {
    admm_ ? admm_->iterate(b_, x_) : gradients_.value().step(x_);
    device_.keep_pace();
  }

  Array image() override {
    return device_.read(problem_.is_iterative() ? x_ : b_, DType::complex64, problem_.shape);
  }

  Array own_sensitivities() override {
    return coils_.count == 0
               ? Array()
               : device_.read(maps_, DType::complex64, problem_.stack_shape(coils_.count));
  }

 private:
  Buffer allocate(std::size_t count, std::size_t length) {
    return device_.allocate(std::max<std::size_t>(count, 1) * length * sizeof(cl_float2));
  }

  void prepare_weights() {
    const auto on_device = [this](bool to_image) {
      return [=, this](const HostVector& given) {
        device_.write(to_image ? values_ : views_,
                      std::vector<std::complex<float>>(given.begin(), given.end()));
        to_image ? transform_->type1(values_, views_, 1) : transform_->type2(views_, values_, 1);
        std::vector<std::complex<float>> found(to_image ? pixels_ : samples_);
        device_.read(to_image ? views_ : values_, found);
        return HostVector(found.begin(), found.end());
      };
    };
    const auto upload = [&](const Numbers& weights) {
      return device_.allocate_copy(std::vector<float>(weights.begin(), weights.end()));
    };
    const Numbers density = density_weights(problem_, on_device(true), on_device(false));
    density_ = upload(density);
    if (problem_.estimates_sensitivities())
      calibration_ = upload(calibration_weights(problem_, density));
  }

  // image = the sum over every rank's coils of conj(map) view. `view` fills views_.
  void combine_all(const Buffer& image, const std::function<void(Range)>& view) {
    if (batches_.empty()) device_.zero(image);
    for (const Range some : batches_) {
      view(some);
      combine_coils_(over_pixels_, views_, maps_, image, pixels_, some.first, some.count);
    }
    algebra_.sum_over(*ranks_, image);
  }

  void apply_normal(const Buffer& from, const Buffer& to) {
    combine_all(to, [&](Range some) {
      if (toeplitz_) return (*toeplitz_)(from, maps_, some, views_);
      view_by_coils_(over_pixels_, from, maps_, 1 / static_cast<double>(pixels_), views_, pixels_,
                     some.first, some.count);
      transform_->type2(views_, values_, some.count);
      transform_->type1(values_, views_, some.count);
    });
  }

  Device& device_;
  const Problem& problem_;
  Range coils_;
  std::size_t batch_;
  std::vector<Range> batches_ = pieces({0, coils_.count}, batch_);
  std::size_t pixels_ = problem_.pixels();
  std::size_t samples_ = problem_.samples();
  std::size_t group_size_ = device_.group_size(256);
  Grid over_pixels_ = Grid::covering(pixels_, group_size_);
  Communicator* ranks_ = nullptr;

  Buffer kspace_ = allocate(coils_.count, samples_);
  Buffer maps_ = allocate(coils_.count, pixels_);
  Buffer values_ = allocate(batch_, samples_);
  Buffer views_ = allocate(batch_, pixels_);
  Buffer b_ = allocate(1, pixels_);
  Buffer x_ = allocate(1, pixels_);
  Buffer density_;
  Buffer calibration_;

  Program program_{device_, {}, {kernels::complex, kernels::mri}};
  Kernel weigh_samples_ = program_.kernel("weigh_samples");
  Kernel view_by_coils_ = program_.kernel("view_by_coils");
  Kernel combine_coils_ = program_.kernel("combine_coils");
  Kernel normalise_maps_ = program_.kernel("normalise_maps");
  std::unique_ptr<PointTransform> transform_ = plan_transform(device_, problem_, batch_);
  std::optional<Toeplitz> toeplitz_;
  Algebra algebra_{device_};
  std::optional<ConjugateGradients> gradients_;
  std::optional<Admm> admm_;
};

}  // namespace

std::unique_ptr<Engine> make_device_engine(Device& device, const Problem& problem, double l2,
                                           Range coils) {
  return std::make_unique<DeviceEngine>(device, problem, l2, coils);
}

}  // namespace beamcl::mri
