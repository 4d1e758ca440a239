// Ptycho-ADMM as published (Enfedaque, Chang, Krishnan and Marchesini, equations 8 to 11), with
// both stacks, z and the multiplier, at the detector; and RAAR as Luke gives it. The devices keep
// their stack in real space.
#include <bit>
#include <utility>

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "ptycho/model/noise.hpp"
#include "ptycho/solvers/projection/engine.hpp"

namespace beamcl::ptycho {
namespace {

// One after another for each mode, where there are several.
using Wave = std::vector<Complex>;
using Stack = std::vector<Wave>;

// estimate = (numerator + e estimate) / (denominator + e)
void divide(const Wave& numerator, const std::vector<double>& denominator, Wave& estimate) {
  const double e = damping * *std::max_element(denominator.begin(), denominator.end());
  for (std::size_t i = 0; i < estimate.size(); ++i) {
    estimate[i] = (numerator[i] + e * estimate[i]) / (denominator[i] + e);
  }
}

// The r with the least misfit(r^2 + background) + beta (r - modulus)^2 / 2. The misfit of a model I
// is (sqrt(I) - sqrt(counts))^2 / 2, or for Poisson (I - counts ln I) / 4.
double best_modulus(double modulus, double counts, double background, double beta,
                    const Options& options) {
  if (is_raar(options)) return std::sqrt(std::max(counts - background, 0.0));
  const bool is_poisson = options.likelihood == Likelihood::poisson;
  const double stiffness = beta + (is_poisson ? 0.5 : 1);
  const double pull = beta * modulus;
  double r = is_poisson ? (pull + std::sqrt(pull * pull + 2 * stiffness * counts)) / (2 * stiffness)
                        : (pull + std::sqrt(counts)) / stiffness;
  for (int step = 0; options.background && step < 4; ++step) {
    const double model = r * r + background + 1e-12;
    const double ratio = is_poisson ? counts / model / 2 : std::sqrt(counts / model);
    const double curvature = stiffness - ratio * (background - (is_poisson ? r * r : 0)) / model;
    r = std::max(r - ((stiffness - ratio) * r - pull) / std::max(curvature, beta / 2),
                 pull / stiffness);
  }
  return r;
}

class Gold final : public Engine {
 public:
  explicit Gold(const Problem& problem)
      : problem_(problem),
        options_(problem.options),
        pixels_(problem.frame_pixels()),
        samples_(options_.modes * pixels_),
        fft_({problem.rows, problem.columns}) {}

  const FrameList& frames() const override { return problem_.held; }

  void load(const Counts& counts, const State& state, std::size_t /*step*/) override {
    probe_ = to_vector<Complex>(state.probe);
    object_ = to_vector<Complex>(state.object);
    background_ = state.background;
    counts_.assign(problem_.frames, std::vector<float>(pixels_));
    for (std::size_t j = 0; j < problem_.frames; ++j)
      counts.read(j, {0, pixels_}, counts_[j].data());
    model_ = z_ = multiplier_ = Stack(problem_.frames, Wave(samples_));
    misfits_.clear();
    place(state.positions);
    for_each_frame([&](std::size_t j) {
      if (!state.of_solver.contains(waves_name)) return set_waves(j, exit_wave(j), exit_wave(j));
      const auto waves = to_vector<Complex>(slice(state.of_solver.at(waves_name), j));
      set_waves(j, {&waves[0], &waves[0] + samples_},
                {waves.end() - static_cast<std::ptrdiff_t>(samples_), waves.end()});
    });
  }

  void iterate(std::size_t iteration, Communicator& /*ranks*/, bool /*sync*/) override {
    Stack targets(problem_.frames);
    Stack waves(problem_.frames);
    for_each_frame([&](std::size_t j) {
      targets[j] = is_raar(options_) ? relax(j, options_.relaxation)
                                     : split(j, beta_at(options_, iteration));
      waves[j] = from_detector(targets[j], j);
    });
    if (updates_probe(options_, iteration)) update_probe(waves);
    update_object(waves);
    for_each_frame([&](std::size_t j) {
      model_[j] = to_detector(exit_wave(j), j);
      for (std::size_t i = 0; i < samples_; ++i) multiplier_[j][i] = targets[j][i] - model_[j][i];
    });
  }

  void measure(bool /*only_sample*/) override {
    double& misfit = misfits_.emplace_back(0);
    for_each_good_sample([&](std::size_t, std::size_t, double counts, double model) {
      misfit += std::pow(std::sqrt(model) - std::sqrt(counts), 2);
    });
  }
  std::vector<double> take_misfits() override { return std::exchange(misfits_, {}); }

  Numbers frame_misfits(bool of_noise) override {
    Numbers misfits(problem_.frames);
    for_each_good_sample([&](std::size_t frame, std::size_t, double counts, double model) {
      misfits[frame] +=
          of_noise ? misfit_of_noise(model) : std::pow(std::sqrt(model) - std::sqrt(counts), 2);
    });
    return misfits;
  }

  std::vector<PositionSums> position_gradients() override {
    std::vector<PositionSums> all(problem_.frames);
    for_each_frame([&](std::size_t j) { all[j] = position_gradients_of(j); });
    return all;
  }

  std::vector<float> sum_background() override {
    Numbers sums(2 * pixels_);
    for_each_good_sample([&](std::size_t, std::size_t pixel, double counts, double model) {
      const bool is_poisson = options_.likelihood == Likelihood::poisson;
      const double weight = std::pow(model + 0.25, -2);
      sums[pixel] +=
          weight * (is_poisson ? counts - model : 2 * (std::sqrt(counts * model) - model));
      sums[pixels_ + pixel] += weight;
    });
    return {sums.begin(), sums.end()};
  }

  void move_to(const std::vector<RowColumn>& positions) override {
    const std::vector<Placement> before = places_;
    std::vector<std::array<Wave, 2>> waves(problem_.frames);
    for_each_frame([&](std::size_t j) { waves[j] = waves_of(j); });
    place(positions);
    for_each_frame([&](std::size_t j) {
      if (places_[j].corner != before[j].corner) waves[j].fill(exit_wave(j));
      set_waves(j, waves[j][0], waves[j][1]);
    });
  }

  void set_background(const std::vector<float>& background) override { background_ = background; }

  Array coverage(Communicator& /*ranks*/, bool /*is_current*/) override {
    return to_array(overlap(nullptr).second, object_shape()).converted(DType::float32);
  }

  void download(Communicator& /*ranks*/, State& state) override {
    state.object = to_array(object_, object_shape()).converted(DType::complex64);
    state.probe = to_array(probe_, state.probe.shape()).converted(DType::complex64);
  }

  void download_stack(Array& stack) override {
    for_each_frame([&](std::size_t j) {
      const auto waves = waves_of(j);
      Array own = slice(stack, j);
      for (std::size_t i = 0; i < own.size(); ++i)
        own.values<std::complex<float>>()[i] = waves[i / samples_][i % samples_];
    });
  }

 private:
  Shape object_shape() const { return {problem_.object_rows, problem_.object_columns}; }
  std::size_t detector_pixel(std::size_t i) const {
    return problem_.pixel_of(i / problem_.columns, i % problem_.columns);
  }
  double background(std::size_t i) const {
    return background_.empty() ? 0 : background_[detector_pixel(i)];
  }

  // The object pixel under sample i of a frame's waves.
  std::size_t under(std::size_t j, std::size_t i) const {
    return (places_[j].corner[0] + i % pixels_ / problem_.columns) * problem_.object_columns +
           places_[j].corner[1] + i % problem_.columns;
  }

  void for_each_frame(const std::function<void(std::size_t)>& action) const {
    parallel_each(problem_.frames, action);
  }

  void for_each_good_sample(const std::function<void(std::size_t frame, std::size_t pixel,
                                                     double counts, double model)>& action) const {
    for (std::size_t j = 0; j < problem_.frames; ++j) {
      for (std::size_t i = 0; i < pixels_; ++i) {
        const std::size_t pixel = detector_pixel(i);
        if (counts_[j][pixel] >= 0)
          action(j, pixel, counts_[j][pixel], power(model_[j], i) + background(i));
      }
    }
  }

  double power(const Wave& wave, std::size_t pixel) const {
    double sum = 0;
    for (std::size_t i = pixel; i < samples_; i += pixels_) sum += std::norm(wave[i]);
    return sum;
  }

  void place(const std::vector<RowColumn>& positions) {
    places_.clear();
    for (const RowColumn& position : positions) places_.push_back(problem_.place(position));
  }

  // Multiplies each mode's spectrum by factor(0, row) factor(1, column).
  Wave filtered(Wave wave,
                const std::function<Complex(std::size_t axis, std::size_t k)>& factor) const {
    std::array<Wave, 2> tables{Wave(problem_.rows), Wave(problem_.columns)};
    for (std::size_t axis = 0; axis < 2; ++axis) {
      for (std::size_t k = 0; k < tables[axis].size(); ++k) tables[axis][k] = factor(axis, k);
    }
    for (std::size_t start = 0; start < samples_; start += pixels_) {
      const auto mode = std::span(wave).subspan(start, pixels_);
      fft_.forward(mode);
      for (std::size_t i = 0; i < pixels_; ++i)
        mode[i] *= tables[0][i / problem_.columns] * tables[1][i % problem_.columns];
      fft_.inverse(mode);
    }
    return wave;
  }

  Wave shifted(const Wave& wave, std::size_t j, int sign) const {
    if (!options_.subpixel) return wave;
    return filtered(wave, [&](std::size_t axis, std::size_t k) {
      return shift_factor(frequency(k, axis == 0 ? problem_.rows : problem_.columns),
                          sign * places_[j].step[axis]);
    });
  }

  Wave to_detector(Wave wave, std::size_t j) const {
    if (options_.is_near_field())
      return filtered(wave, [&](std::size_t axis, std::size_t k) {
        return problem_.transfer(axis, k, places_[j].step[axis]);
      });
    for (std::size_t start = 0; start < samples_; start += pixels_)
      fft_.forward(std::span(wave).subspan(start, pixels_));
    return wave;
  }

  Wave from_detector(Wave wave, std::size_t j) const {
    if (options_.is_near_field())
      return filtered(wave, [&](std::size_t axis, std::size_t k) {
        return 1.0 / problem_.transfer(axis, k, places_[j].step[axis]);
      });
    for (std::size_t start = 0; start < samples_; start += pixels_)
      fft_.inverse(std::span(wave).subspan(start, pixels_));
    return wave;
  }

  Wave exit_wave(std::size_t j) const {
    Wave wave = shifted(probe_, j, 1);
    for (std::size_t i = 0; i < samples_; ++i) wave[i] *= object_[under(j, i)];
    return wave;
  }

  // The devices' s, and RAAR's y.
  std::array<Wave, 2> waves_of(std::size_t j) const {
    Wave s = model_[j];
    for (std::size_t i = 0; i < samples_; ++i) s[i] += multiplier_[j][i];
    return {from_detector(s, j), from_detector(z_[j], j)};
  }

  void set_waves(std::size_t j, const Wave& s, const Wave& y) {
    model_[j] = to_detector(exit_wave(j), j);
    multiplier_[j] = to_detector(s, j);
    for (std::size_t i = 0; i < samples_; ++i) multiplier_[j][i] -= model_[j][i];
    z_[j] = to_detector(y, j);
  }

  Wave projected(Wave wave, std::size_t j, double beta) const {
    for (std::size_t pixel = 0; pixel < pixels_; ++pixel) {
      const double modulus = std::sqrt(power(wave, pixel));
      const double counts = counts_[j][detector_pixel(pixel)];
      if (counts < 0 || modulus == 0) continue;
      const double gain =
          best_modulus(modulus, counts, background(pixel), beta, options_) / modulus;
      for (std::size_t i = pixel; i < samples_; i += pixels_) wave[i] *= gain;
    }
    return wave;
  }

  // ADMM's z. Gives z + multiplier.
  Wave split(std::size_t j, double beta) {
    Wave target = multiplier_[j];
    for (std::size_t i = 0; i < samples_; ++i) z_[j][i] = model_[j][i] - multiplier_[j][i];
    z_[j] = projected(z_[j], j, beta);
    for (std::size_t i = 0; i < samples_; ++i) target[i] += z_[j][i];
    return target;
  }

  // z <- beta (R_overlap R_counts z + z) / 2 + (1 - beta) P_counts z. Gives the new R_counts z.
  Wave relax(std::size_t j, double beta) {
    for (std::size_t i = 0; i < samples_; ++i) {
      const Complex once = model_[j][i] + multiplier_[j][i];
      const Complex twice = 2.0 * model_[j][i] - once;
      z_[j][i] = beta * (twice + z_[j][i]) / 2.0 + (1 - beta) * (once + z_[j][i]) / 2.0;
    }
    Wave target = projected(z_[j], j, beta);
    for (std::size_t i = 0; i < samples_; ++i) target[i] = 2.0 * target[i] - z_[j][i];
    return target;
  }

  // Without shifts, the numerator is the sum of conj(window) wave.
  void update_probe(const Stack& waves) {
    Stack gradients(problem_.frames, Wave(samples_));
    for_each_frame([&](std::size_t j) {
      const Wave psi = exit_wave(j);
      for (std::size_t i = 0; i < samples_; ++i)
        gradients[j][i] = std::conj(object_[under(j, i)]) * (waves[j][i] - psi[i]);
      gradients[j] = shifted(gradients[j], j, -1);
    });
    Wave numerator(samples_);
    Numbers denominator(samples_);
    for (std::size_t j = 0; j < problem_.frames; ++j) {
      for (std::size_t i = 0; i < samples_; ++i) {
        numerator[i] += gradients[j][i] + std::norm(object_[under(j, i)]) * probe_[i];
        denominator[i] += std::norm(object_[under(j, i)]);
      }
    }
    divide(numerator, denominator, probe_);
    for (std::size_t i = 0; i < samples_ && !problem_.support.empty(); ++i)
      probe_[i] *= problem_.support[i % pixels_];
  }

  // Of conj(probe) wave, if there are waves, and of |probe|^2.
  std::pair<Wave, Numbers> overlap(const Stack* waves) const {
    std::pair sums{Wave(object_.size()), Numbers(object_.size())};
    for (std::size_t j = 0; j < problem_.frames; ++j) {
      const Wave illumination = shifted(probe_, j, 1);
      for (std::size_t i = 0; i < samples_; ++i) {
        if (waves) sums.first[under(j, i)] += std::conj(illumination[i]) * (*waves)[j][i];
        sums.second[under(j, i)] += std::norm(illumination[i]);
      }
    }
    return sums;
  }

  void update_object(const Stack& waves) {
    const auto [numerator, denominator] = overlap(&waves);
    divide(numerator, denominator, object_);
    const Numbers& range = options_.amplitude_range;
    if (range.empty()) return;
    for (Complex& value : object_)
      value = std::polar(std::clamp(std::abs(value), range[0], range[1]), std::arg(value));
  }

  PositionSums position_gradients_of(std::size_t j) const {
    const Wave illumination = shifted(probe_, j, 1);
    const Wave rest = from_detector(multiplier_[j], j);
    std::array<double, 8> sums{};
    for (std::size_t i = 0; i < samples_; ++i) {
      const Complex psi = illumination[i] * object_[under(j, i)];
      for (std::size_t axis = 0; axis < 2; ++axis) {
        const std::size_t step = axis == 0 ? problem_.object_columns : 1;
        const Complex slope =
            illumination[i] * (object_[under(j, i) + step] - object_[under(j, i) - step]) / 2.0;
        sums[axis] += (std::conj(slope) * rest[i]).real();
        sums[2 + axis] += std::norm(slope);
        sums[4 + axis] += (std::conj(psi) * slope).imag();
      }
      sums[6] += std::norm(psi);
      sums[7] += (std::conj(psi) * rest[i]).imag();
    }
    std::array<float, 8> rounded{};
    std::ranges::copy(sums, rounded.begin());
    return std::bit_cast<PositionSums>(rounded);
  }

  const Problem& problem_;
  const Options& options_;
  std::size_t pixels_;
  std::size_t samples_;
  HostFft fft_;
  Wave probe_;
  Wave object_;
  std::vector<Placement> places_;
  std::vector<std::vector<float>> counts_;
  std::vector<float> background_;
  Stack model_;  // probe x window, at the detector
  Stack z_;
  Stack multiplier_;  // over beta
  Numbers misfits_;
};

}  // namespace

std::unique_ptr<Engine> make_gold_engine(const Problem& problem) {
  return std::make_unique<Gold>(problem);
}

}  // namespace beamcl::ptycho
