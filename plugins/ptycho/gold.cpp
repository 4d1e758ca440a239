// Ptycho-ADMM as published (Enfedaque, Chang, Krishnan and Marchesini, equations 8 to 11), with
// both stacks, z and the multiplier, in Fourier space. The devices keep one stack in real space.
#include "algorithms.hpp"
#include "elements.hpp"
#include "history.hpp"
#include "parallel.hpp"

namespace beamcl::ptycho {
namespace {

using Wave = std::vector<Complex>;
using Stack = std::vector<Wave>;

// estimate = (numerator + e estimate) / (denominator + e)
void divide(const Wave& numerator, const std::vector<double>& denominator, Wave& estimate) {
  const double e = damping * *std::max_element(denominator.begin(), denominator.end());
  for (std::size_t i = 0; i < estimate.size(); ++i) {
    estimate[i] = (numerator[i] + e * estimate[i]) / (denominator[i] + e);
  }
}

class Run {
 public:
  Run(const Problem& problem, const Counts& counts, const Start& start)
      : problem_(problem),
        pixels_(problem.frame_pixels()),
        fft_({problem.rows, problem.columns}),
        probe_(start.probe),
        object_(problem.object_pixels(), start.object),
        counts_(problem.frames, std::vector<float>(pixels_)),
        model_(problem.frames, Wave(pixels_)),
        z_(model_),
        multiplier_(model_) {
    std::vector<float> frame(pixels_);
    for (std::size_t j = 0; j < problem.frames; ++j) {
      counts.read(j, {0, pixels_}, frame.data());
      for (std::size_t i = 0; i < pixels_; ++i) {
        counts_[j][i] = frame[centred_index(i / problem.columns, i % problem.columns, problem.rows,
                                            problem.columns)];
      }
    }
    update_model();
  }

  void iterate(bool with_probe) {
    const double beta = problem_.options.beta;
    Stack waves = z_;
    for_each_frame([&](std::size_t j) {
      for (std::size_t i = 0; i < pixels_; ++i) {
        const Complex y = model_[j][i] - multiplier_[j][i] / beta;
        const double modulus = std::sqrt(std::norm(y));
        z_[j][i] = y;
        if (counts_[j][i] >= 0 && modulus > 0) {
          z_[j][i] = (amplitude(j, i) + beta * modulus) / (1 + beta) * (y / modulus);
        }
        waves[j][i] = z_[j][i] + multiplier_[j][i] / beta;
      }
      fft_.inverse(waves[j]);
    });
    if (with_probe) update_probe(waves);
    update_object(waves);
    update_model();
    for_each_frame([&](std::size_t j) {
      for (std::size_t i = 0; i < pixels_; ++i)
        multiplier_[j][i] += beta * (z_[j][i] - model_[j][i]);
    });
  }

  double residual() const {
    double misfit = 0;
    double total = 0;
    for (std::size_t j = 0; j < problem_.frames; ++j) {
      for (std::size_t i = 0; i < pixels_; ++i) {
        if (counts_[j][i] < 0) continue;
        misfit += std::pow(std::sqrt(std::norm(model_[j][i])) - amplitude(j, i), 2);
        total += counts_[j][i];
      }
    }
    return std::sqrt(misfit / total);
  }

  Reconstruction reconstruction() const {
    const Shape shape{problem_.object_rows, problem_.object_columns};
    return {to_array(object_, shape).converted(DType::complex64),
            to_array(probe_, {1, problem_.rows, problem_.columns}).converted(DType::complex64),
            to_array(coverage(), shape).converted(DType::float32)};
  }

 private:
  double amplitude(std::size_t j, std::size_t i) const { return std::sqrt(double{counts_[j][i]}); }

  void for_each_frame(const std::function<void(std::size_t)>& action) const {
    parallel_for(problem_.frames, [&](Range frames) {
      for (std::size_t j = frames.first; j < frames.end(); ++j) action(j);
    });
  }

  void update_model() {
    for_each_frame([&](std::size_t j) {
      for (std::size_t i = 0; i < pixels_; ++i) {
        model_[j][i] = probe_[i] * object_[problem_.object_index(j, i)];
      }
      fft_.forward(model_[j]);
    });
  }

  void update_probe(const Stack& waves) {
    Wave numerator(pixels_);
    std::vector<double> denominator(pixels_);
    for (std::size_t j = 0; j < problem_.frames; ++j) {
      for (std::size_t i = 0; i < pixels_; ++i) {
        const Complex window = object_[problem_.object_index(j, i)];
        numerator[i] += std::conj(window) * waves[j][i];
        denominator[i] += std::norm(window);
      }
    }
    divide(numerator, denominator, probe_);
  }

  std::vector<double> coverage() const {
    std::vector<double> sums(object_.size());
    for (std::size_t j = 0; j < problem_.frames; ++j) {
      for (std::size_t i = 0; i < pixels_; ++i) {
        sums[problem_.object_index(j, i)] += std::norm(probe_[i]);
      }
    }
    return sums;
  }

  void update_object(const Stack& waves) {
    Wave numerator(object_.size());
    for (std::size_t j = 0; j < problem_.frames; ++j) {
      for (std::size_t i = 0; i < pixels_; ++i) {
        numerator[problem_.object_index(j, i)] += std::conj(probe_[i]) * waves[j][i];
      }
    }
    divide(numerator, coverage(), object_);
  }

  const Problem& problem_;
  std::size_t pixels_;
  HostFft fft_;
  Wave probe_;
  Wave object_;
  std::vector<std::vector<float>> counts_;
  Stack model_;  // F(probe x window)
  Stack z_;
  Stack multiplier_;
};

class Gold final : public Algorithm {
 public:
  explicit Gold(Problem problem) : problem_(std::move(problem)) {}

  Result execute(const Arrays& data, const ProgressCallback& progress) override {
    const Counts counts(problem_, data.at("frames"));
    const Summary summary = summarise(problem_, counts);
    const Start start = make_start(problem_, summary);
    Run run(problem_, counts, start);
    History history(problem_.options);
    if (problem_.options.iterations == 0) history.set_exact(run.residual());
    while (history.stop_reason().empty()) {
      run.iterate(problem_.options.updates_probe(history.iterations()));
      history.add_estimate(run.residual());
      history.set_exact(history.latest());
      if (!progress(history.progress())) break;
    }
    return make_result(problem_, summary, start, run.reconstruction(), history);
  }

 private:
  Problem problem_;
};

}  // namespace

std::unique_ptr<Algorithm> make_gold(Problem problem) {
  return std::make_unique<Gold>(std::move(problem));
}

}  // namespace beamcl::ptycho
