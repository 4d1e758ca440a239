#include <numeric>

#include "base/elements.hpp"
#include "cdi/engine.hpp"
#include "ops/fft/host_fft.hpp"

namespace beamcl::cdi {
namespace {

class GoldEngine final : public Engine {
 public:
  explicit GoldEngine(const Shape& shape)
      : shape_(shape), fft_(shape), notes_(element_count(shape)) {}

  std::size_t capacity() const override { return 1; }

  void load(const std::vector<float>& amplitudes, const Array& states,
            const Array& supports) override {
    amplitudes_ = amplitudes;
    state_ = to_vector<Complex>(states);
    support_ = to_vector<std::uint8_t>(supports);
  }

  void step(const Step& step) override {
    const std::vector<Complex> fitted = with_measured_moduli();
    const double beta = step.relaxation;
    for (std::size_t i = 0; i < state_.size(); ++i) {
      const auto allowed = [&](Complex z) -> Complex {
        return support_[i] == 0 ? 0 : step.positive ? std::max(z.real(), 0.0) : z;
      };
      const Complex x = state_[i];
      const Complex y = fitted[i];
      const Complex reflected = 2.0 * y - x;
      if (step.update == Update::er) state_[i] = allowed(y);
      if (step.update == Update::hio) state_[i] = x - beta * y + allowed((1 + beta) * y - x);
      if (step.update == Update::raar)
        state_[i] = beta / 2 * (2.0 * allowed(reflected) - reflected + x) + (1 - beta) * y;
      notes_[i] = step.note == Step::Note::modulus ? std::abs(y) : std::norm(y - allowed(y));
    }
  }

  void shrink_wrap(double sigma, double threshold) override {
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) blur(axis, sigma);
    const double least = threshold * std::ranges::max(notes_);
    for (std::size_t i = 0; i < notes_.size(); ++i) support_[i] = notes_[i] >= least ? 1 : 0;
  }

  Numbers misfits() override { return {std::accumulate(notes_.begin(), notes_.end(), 0.0)}; }
  void read_states(Array states) override {
    std::copy(state_.begin(), state_.end(), states.values<std::complex<float>>().begin());
  }
  void read_supports(Array supports) override {
    std::ranges::copy(support_, supports.values<std::uint8_t>().begin());
  }

 private:
  std::vector<Complex> with_measured_moduli() const {
    std::vector<Complex> values = state_;
    fft_.forward(values);
    for (std::size_t k = 0; k < values.size(); ++k) {
      if (amplitudes_[k] >= 0)
        values[k] = std::polar<double>(amplitudes_[k], values[k] == 0.0 ? 0 : std::arg(values[k]));
    }
    fft_.inverse(values);
    return values;
  }

  void blur(std::size_t axis, double sigma) {
    const std::size_t step =
        element_count({shape_.begin() + static_cast<std::ptrdiff_t>(axis) + 1, shape_.end()});
    const std::size_t period = step * shape_[axis];
    Numbers blurred = notes_;
    for (std::size_t offset = 1; offset <= blur_radius(sigma, shape_[axis]); ++offset) {
      const double weight = std::exp(-std::pow(static_cast<double>(offset) / sigma, 2) / 2);
      for (std::size_t i = 0; i < notes_.size(); ++i) {
        const std::size_t neighbour = i / period * period + (i + offset * step) % period;
        blurred[i] += weight * notes_[neighbour];
        blurred[neighbour] += weight * notes_[i];
      }
    }
    notes_ = blurred;
  }

  Shape shape_;
  HostFft fft_;
  Numbers notes_;
  std::vector<float> amplitudes_;
  std::vector<Complex> state_;
  std::vector<std::uint8_t> support_;
};

}  // namespace

std::unique_ptr<Engine> make_gold_engine(const Shape& shape) {
  return std::make_unique<GoldEngine>(shape);
}

}  // namespace beamcl::cdi
