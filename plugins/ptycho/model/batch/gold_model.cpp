#include "ptycho/model/batch/gold_model.hpp"

#include <numbers>

#include "base/parallel.hpp"
#include "ptycho/model/noise.hpp"

namespace beamcl::ptycho {
namespace {

// As in batch_model.cl.
constexpr double poisson_offset = 3e-4;
// Their gradients are added in order, so the number of cores changes no sum.
constexpr std::size_t frames_at_once = 16;

class GoldFrame {
 public:
  using Image = std::vector<Complex>;

  GoldFrame(const Problem& problem, const Pose& pose, const Corner& corner, const Numbers& unknowns)
      : problem_(&problem),
        vector_(problem, problem.object_pixels()),
        fft_({problem.rows, problem.columns}),
        pose_(pose),
        corner_(corner),
        unknowns_(&unknowns),
        pixels_(problem.frame_pixels()),
        object_gradient_(pixels_),
        background_gradient_(pixels_) {}

  FrameSums differentiate(const std::vector<float>& counts, const Pass& pass) {
    const std::size_t modes = problem_->options.modes;
    Image window(pixels_);
    for (std::size_t i = 0; i < pixels_; ++i) window[i] = unknown(in_object(i));
    std::vector<Image> lights, waves;
    for (std::size_t mode = 0; mode < modes; ++mode) {
      Image probe(pixels_);
      for (std::size_t i = 0; i < pixels_; ++i) probe[i] = unknown(mode * pixels_ + i);
      lights.push_back(pass.is_shifted ? shifted(probe, 1) : probe);
      waves.push_back(to_detector(product(lights.back(), window, false)));
    }
    FrameSums sums = compare(waves, counts, pass.loss);
    for (std::size_t mode = 0; mode < modes; ++mode) {
      const Image chi = from_detector(waves[mode]), for_light = product(window, chi, true);
      const Image for_object = product(lights[mode], chi, true);
      for (std::size_t i = 0; i < pixels_; ++i) object_gradient_[i] += for_object[i];
      probe_gradients_.push_back(pass.is_shifted ? shifted(for_light, -1) : for_light);
      for (std::size_t axis = 0; axis < 2 && pass.is_shifted; ++axis) {
        sums.shift_slope[axis] -= slope_along(axis, for_light, lights[mode]);
        if (problem_->options.is_near_field())
          sums.shift_slope[axis] += slope_along(axis, chi, product(lights[mode], window, false));
      }
    }
    return sums;
  }

  void add_to(Numbers& gradient) const {
    const auto add = [&](std::size_t index, Complex value) {
      gradient[2 * index] += value.real();
      gradient[2 * index + 1] += value.imag();
    };
    for (std::size_t i = 0; i < pixels_; ++i) {
      add(in_object(i), object_gradient_[i]);
      for (std::size_t mode = 0; mode < probe_gradients_.size(); ++mode)
        add(mode * pixels_ + i, probe_gradients_[mode][i]);
      if (problem_->options.background)
        gradient[2 * vector_.background_start + i] += background_gradient_[i];
    }
  }

 private:
  Complex unknown(std::size_t index) const {
    return {(*unknowns_)[2 * index], (*unknowns_)[2 * index + 1]};
  }

  std::size_t in_object(std::size_t pixel) const {
    return vector_.object_start +
           (corner_[0] + pixel / problem_->columns) * problem_->object_columns + corner_[1] +
           pixel % problem_->columns;
  }

  // a b, or conj(a) b
  static Image product(const Image& a, Image b, bool conjugate) {
    for (std::size_t i = 0; i < b.size(); ++i) b[i] *= conjugate ? std::conj(a[i]) : a[i];
    return b;
  }

  // Multiplies the spectrum by factor(axis, k, f) for both axes.
  template <class Factor>
  Image filtered(Image image, const Factor& factor) const {
    std::array<Image, 2> tables;
    for (std::size_t axis = 0; axis < 2; ++axis) {
      const std::size_t length = axis == 0 ? problem_->rows : problem_->columns;
      for (std::size_t k = 0; k < length; ++k)
        tables[axis].push_back(factor(axis, k, frequency(k, length)));
    }
    fft_.forward(image);
    auto value = image.begin();
    for (const Complex& of_row : tables[0]) {
      for (const Complex& of_column : tables[1]) *value++ *= of_row * of_column;
    }
    fft_.inverse(image);
    return image;
  }

  Complex ramp(std::size_t axis, double f, double sign) const {
    return std::polar(1.0, -2 * std::numbers::pi * f * sign * pose_.shift[axis]);
  }

  Image shifted(const Image& image, double sign) const {
    return filtered(image,
                    [&](std::size_t axis, std::size_t, double f) { return ramp(axis, f, sign); });
  }

  // Re <gradient, the image's derivative>
  double slope_along(std::size_t along, const Image& gradient, const Image& image) const {
    const Image derivative = filtered(image, [&](std::size_t axis, std::size_t, double f) {
      return axis == along ? Complex(0, 2 * std::numbers::pi * f) : 1;
    });
    double sum = 0;
    for (const Complex& value : product(gradient, derivative, true)) sum += value.real();
    return sum;
  }

  Image propagated(const Image& wave, bool back) const {
    return filtered(wave, [&](std::size_t axis, std::size_t k, double f) {
      const Complex factor = problem_->transfer(axis, k, 0) * ramp(axis, f, -1);
      return back ? std::conj(factor) : factor;
    });
  }

  Image to_detector(Image wave) const {
    if (problem_->options.is_near_field()) return propagated(wave, false);
    fft_.forward(wave);
    return wave;
  }

  Image from_detector(Image wave) const {
    if (problem_->options.is_near_field()) return propagated(wave, true);
    fft_.inverse(wave);
    return wave;
  }

  // Turns the waves into their gradients.
  FrameSums compare(std::vector<Image>& waves, const std::vector<float>& all_counts, Loss loss) {
    FrameSums sums{};
    for (std::size_t i = 0; i < pixels_; ++i) {
      const std::size_t pixel = problem_->pixel_of(i / problem_->columns, i % problem_->columns);
      const double counts = all_counts[pixel];
      const double root =
          problem_->options.background ? (*unknowns_)[2 * vector_.background_start + pixel] : 0;
      double signal = 0, slope = 0;
      for (const Image& wave : waves) signal += pose_.gain * std::norm(wave[i]);
      if (counts >= 0) {
        const double model = signal + root * root;
        const double difference = std::sqrt(model) - std::sqrt(counts);
        const double m = model + poisson_offset, c = counts + poisson_offset;
        sums.misfit += difference * difference;
        sums.loss += loss == Loss::poisson ? (m - c - c * std::log(m / c)) / 4
                     : loss == Loss::noise ? misfit_of_noise(model)
                                           : difference * difference / 2;
        slope = loss == Loss::poisson ? (1 - c / m) / 4 : difference / std::sqrt(model + 1e-30) / 2;
      }
      sums.gain_slope += slope * signal;
      background_gradient_[pixel] = 2 * root * slope;
      for (Image& wave : waves) wave[i] *= 2 * pose_.gain * slope;
    }
    return sums;
  }

  const Problem* problem_;
  VectorLayout vector_;
  HostFft fft_;
  Pose pose_;
  Corner corner_;
  const Numbers* unknowns_;
  std::size_t pixels_;
  Image object_gradient_;
  std::vector<Image> probe_gradients_;
  Numbers background_gradient_;
};

}  // namespace

std::vector<FrameSums> differentiate_gold(const Problem& problem, const Counts& counts,
                                          const std::vector<Corner>& corners, const Pass& pass,
                                          const Numbers& unknowns, Numbers& gradient) {
  gradient.assign(unknowns.size(), 0);
  std::vector<FrameSums> sums(problem.frames);
  for (const Range some : pieces({0, problem.frames}, frames_at_once)) {
    std::vector<GoldFrame> frames;
    for (const std::size_t frame : indices_in(some))
      frames.emplace_back(problem, pass.poses[frame], corners[frame], unknowns);
    parallel_each(some.count, [&](std::size_t i) {
      std::vector<float> values(problem.frame_pixels());
      counts.read(some.first + i, {0, values.size()}, values.data());
      sums[some.first + i] = frames[i].differentiate(values, pass);
    });
    for (const GoldFrame& frame : frames) frame.add_to(gradient);
  }
  return sums;
}

}  // namespace beamcl::ptycho
