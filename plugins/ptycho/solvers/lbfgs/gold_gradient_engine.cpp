#include <algorithm>
#include <numeric>

#include "ptycho/solvers/lbfgs/gradient_engine.hpp"

namespace beamcl::ptycho {
namespace {

class GoldGradientEngine final : public GradientEngine {
 public:
  GoldGradientEngine(const Problem& problem, std::size_t pairs)
      : problem_(problem),
        layout_(problem, problem.object_pixels()),
        vectors_(vectors::first_pair + 2 * pairs, Numbers(2 * layout_.size)) {}

  const FrameList& frames() const override { return problem_.held; }
  void load(const Counts& counts) override { counts_ = &counts; }
  void place(const std::vector<Corner>& corners) override { corners_ = corners; }

  std::vector<FrameSums> differentiate(const Pass& pass, Communicator& /*ranks*/) override {
    Numbers& gradient = vectors_[vectors::trial_gradient];
    auto sums =
        differentiate_gold(problem_, *counts_, corners_, pass, vectors_[vectors::trial], gradient);
    const Numbers& range = problem_.options.amplitude_range;
    for (std::size_t i = layout_.object_start; i < layout_.size && !range.empty(); ++i) {
      const Complex value = at(vectors::trial, i), slope = at(vectors::trial_gradient, i);
      const double modulus = std::abs(value), inwards = (std::conj(value) * slope).real();
      if (inwards > 0 ? modulus < 1.00001 * range[0] : modulus > 0.99999 * range[1])
        set(vectors::trial_gradient, i, slope - value * inwards / (modulus * modulus));
    }
    return sums;
  }

  double smooth_depth(double weight) override {
    double penalty = 0;
    for (std::size_t i = layout_.object_start; i + problem_.object_pixels() < layout_.size; ++i) {
      const std::size_t next = i + problem_.object_pixels();
      const Complex a = at(vectors::trial, i), b = at(vectors::trial, next);
      const double mean = (std::norm(a) + std::norm(b)) / 2 + least_transmission;
      const double difference = std::norm(b - a) / mean;
      for (const auto& [index, own, other] : {std::tuple(i, a, b), {next, b, a}}) {
        set(vectors::trial_gradient, index,
            at(vectors::trial_gradient, index) +
                weight / mean * (own - other - difference / 2 * own));
      }
      penalty += weight / 2 * difference;
    }
    return penalty;
  }

  void limit_trial() override {
    const Numbers& range = problem_.options.amplitude_range;
    for (std::size_t i = layout_.object_start; i < layout_.size; ++i) {
      const Complex value = at(vectors::trial, i);
      set(vectors::trial, i,
          std::polar(std::clamp(std::abs(value), range[0], range[1]), std::arg(value)));
    }
  }

  void write(int vector, const Numbers& values) override { vectors_[vector] = values; }
  Numbers& read(int vector) override { return last_read_ = vectors_[vector]; }

  void combine(int target, const std::vector<Term>& terms, bool is_scaled) override {
    for (std::size_t i = 0; i < 2 * layout_.size; ++i) {
      double sum = 0;
      for (const auto& [factor, vector] : terms) sum += factor * vectors_[vector][i];
      vectors_[target][i] = is_scaled ? sum * vectors_[vectors::scales][i] : sum;
    }
  }

  Numbers multiply(const std::vector<VectorPair>& pairs) override {
    Numbers products;
    for (const auto& [a, b] : pairs) {
      products.push_back(
          std::inner_product(vectors_[a].begin(), vectors_[a].end(), vectors_[b].begin(), 0.0));
    }
    return products;
  }

 private:
  Complex at(int vector, std::size_t i) const {
    return {vectors_[vector][2 * i], vectors_[vector][2 * i + 1]};
  }
  void set(int vector, std::size_t i, Complex value) {
    vectors_[vector][2 * i] = value.real();
    vectors_[vector][2 * i + 1] = value.imag();
  }

  const Problem& problem_;
  VectorLayout layout_;
  std::vector<Numbers> vectors_;
  Numbers last_read_;
  const Counts* counts_ = nullptr;
  std::vector<Corner> corners_;
};

}  // namespace

std::unique_ptr<GradientEngine> make_gold_gradient_engine(const Problem& problem,
                                                          std::size_t pairs) {
  return std::make_unique<GoldGradientEngine>(problem, pairs);
}

}  // namespace beamcl::ptycho
