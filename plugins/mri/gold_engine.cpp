#include "base/elements.hpp"
#include "mri/density.hpp"
#include "mri/engine.hpp"
#include "ops/nufft/nufft.hpp"

namespace beamcl::mri {
namespace {

class GoldEngine final : public Engine {
 public:
  GoldEngine(const Problem& problem, double l2)
      : problem_(problem), l2_(l2), modes_{problem.shape} {
    for (std::size_t coil = 0; problem.sensitivities && coil < problem.coils; ++coil)
      maps_.push_back(to_vector<Complex>(slice(*problem.sensitivities, coil)));
    if (problem.needs_density()) density_ = density_weights(problem, to_image_, to_samples_);
  }

  void load(Communicator&, const Array& kspace, double scale) override {
    const auto coil_image = [&](std::size_t coil, const std::vector<double>& weights) {
      HostVector values = to_vector<Complex>(slice(kspace, coil));
      for (std::size_t j = 0; j < values.size(); ++j)
        values[j] *= (weights.empty() ? 1 : weights[j]) / (scale * std::sqrt(problem_.pixels()));
      return to_image_(values);
    };
    if (problem_.estimates_sensitivities()) {
      const std::vector<double> centre = calibration_weights(problem_, density_);
      maps_.clear();
      for (std::size_t coil = 0; coil < problem_.coils; ++coil)
        maps_.push_back(coil_image(coil, centre));
      normalise_maps();
    }
    b_.assign(problem_.pixels(), 0);
    for (std::size_t coil = 0; coil < problem_.coils; ++coil) {
      const HostVector seen = coil_image(coil, problem_.is_iterative() ? Numbers() : density_);
      for (std::size_t i = 0; i < b_.size(); ++i) b_[i] += std::conj(maps_[coil][i]) * seen[i];
    }
  }

  double typical_value() override {
    GoldConjugateGradients first(normal_, b_, HostVector(b_.size()));
    first.step();
    return std::sqrt(real_inner_product(first.solution(), first.solution()) /
                     static_cast<double>(b_.size()));
  }

  void start(const AdmmSettings& settings) override {
    if (settings.weight > 0) {
      admm_.emplace(normal_, b_, problem_.shape, settings);
    } else {
      gradients_.emplace(normal_, b_, HostVector(b_.size()));
    }
  }

  void iterate() override { admm_ ? admm_->iterate() : gradients_.value().step(); }

  Array image() override {
    const HostVector& found = admm_ ? admm_->solution() : gradients_ ? gradients_->solution() : b_;
    return to_array(found, problem_.shape).converted(DType::complex64);
  }

  Array own_sensitivities() override {
    HostVector all;
    for (const HostVector& map : maps_) all.insert(all.end(), map.begin(), map.end());
    return to_array(all, {all.size()}).converted(DType::complex64);
  }

 private:
  void normalise_maps() {
    for (std::size_t i = 0; i < problem_.pixels(); ++i) {
      double power = 0;
      for (const HostVector& map : maps_) power += std::norm(map[i]);
      for (HostVector& map : maps_) map[i] *= power > 0 ? 1 / std::sqrt(power) : 0;
    }
  }

  HostVector normal(const HostVector& image) const {
    HostVector sum = image;
    for (Complex& value : sum) value *= l2_;
    for (const HostVector& map : maps_) {
      HostVector seen = image;
      for (std::size_t i = 0; i < seen.size(); ++i) seen[i] *= map[i];
      seen = to_image_(to_samples_(seen));
      for (std::size_t i = 0; i < seen.size(); ++i)
        sum[i] += std::conj(map[i]) * seen[i] / static_cast<double>(seen.size());
    }
    return sum;
  }

  const Problem& problem_;
  double l2_;
  NufftModes modes_;
  HostOperator to_image_ = [this](const HostVector& values) {
    return direct_type1(modes_, problem_.points, values);
  };
  HostOperator to_samples_ = [this](const HostVector& image) {
    return direct_type2(modes_, problem_.points, image);
  };
  HostOperator normal_ = [this](const HostVector& image) { return normal(image); };
  std::vector<HostVector> maps_;
  std::vector<double> density_;
  HostVector b_;
  std::optional<GoldConjugateGradients> gradients_;
  std::optional<GoldTotalVariation> admm_;
};

}  // namespace

std::unique_ptr<Engine> make_gold_engine(const Problem& problem, double l2) {
  return std::make_unique<GoldEngine>(problem, l2);
}

}  // namespace beamcl::mri
