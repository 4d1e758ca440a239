#include "ptycho/model/batch/gold_model.hpp"

#include <numbers>

#include "base/parallel.hpp"
#include "ptycho/model/multislice/blur.hpp"
#include "ptycho/model/multislice/fly_paths.hpp"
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

  GoldFrame(const Problem& problem, const Pass& pass, std::size_t frame, const Corner& corner,
            const Numbers& unknowns)
      : problem_(&problem),
        pass_(&pass),
        frame_(frame),
        vector_(problem, problem.object_pixels()),
        fft_({problem.rows, problem.columns}),
        corner_(corner),
        unknowns_(&unknowns),
        pixels_(problem.frame_pixels()),
        slice_gradients_(problem.options.slices, Image(pixels_)),
        mode_gradients_(problem.options.modes, Image(pixels_)),
        background_gradient_(pixels_) {}

  FrameSums differentiate(const std::vector<float>& counts) {
    const Options& options = problem_->options;
    std::vector<Wave> waves;
    for (std::size_t point = 0; point < options.fly_scan; ++point) {
      for (std::size_t mode = 0; mode < options.modes; ++mode)
        waves.push_back(go_forward(mode, shift_at(point)));
    }
    FrameSums sums = compare(waves, counts);
    for (const Wave& wave : waves) go_back(wave, sums);
    for (std::size_t e = 0; e < options.vary_probe; ++e)
      sums.weight_slopes.push_back(inner(mode_gradients_[0], probe(options.modes + e)));
    for (std::size_t axis = 0; axis < 2 && options.vary_probe > 0; ++axis) {
      Image turned = window(0);
      for (std::size_t i = 0; i < pixels_; ++i) turned[i] *= Complex(0, pointing_phase(axis, i));
      sums.weight_slopes.push_back(inner(slice_gradients_[0], turned));
    }
    return sums;
  }

  void add_to(Numbers& gradient) const {
    const Options& options = problem_->options;
    const auto add = [&](std::size_t index, Complex value) {
      gradient[2 * index] += value.real();
      gradient[2 * index + 1] += value.imag();
    };
    for (std::size_t i = 0; i < pixels_; ++i) {
      for (std::size_t slice = 0; slice < options.slices; ++slice)
        add(in_object(slice, i), slice_gradients_[slice][i]);
      for (std::size_t mode = 0; mode < options.modes; ++mode)
        add(mode * pixels_ + i, mode_gradients_[mode][i]);
      for (std::size_t e = 0; e < options.vary_probe; ++e)
        add((options.modes + e) * pixels_ + i, weight(e) * mode_gradients_[0][i]);
      if (options.background) gradient[2 * vector_.background_start + i] += background_gradient_[i];
    }
  }

 private:
  // One mode at one point of the exposure.
  struct Wave {
    std::size_t mode;
    RowColumn shift;
    // On each slice.
    std::vector<Image> incident;
    Image detected;
  };

  Wave go_forward(std::size_t mode, const RowColumn& shift) const {
    Image light = probe(mode);
    for (std::size_t e = 0; mode == 0 && e < problem_->options.vary_probe; ++e) {
      const Image eigenprobe = probe(problem_->options.modes + e);
      for (std::size_t i = 0; i < pixels_; ++i) light[i] += weight(e) * eigenprobe[i];
    }
    Wave wave{mode, shift, {pointed(pass_->is_shifted ? shifted(light, shift, 1) : light, 1)}};
    for (std::size_t slice = 0; slice + 1 < problem_->options.slices; ++slice)
      wave.incident.push_back(stepped(exit_wave(wave, slice), false));
    wave.detected = to_detector(exit_wave(wave, wave.incident.size() - 1), shift);
    return wave;
  }

  // The detected wave has become its gradient.
  void go_back(const Wave& wave, FrameSums& sums) {
    const std::size_t last = wave.incident.size() - 1;
    Image chi = from_detector(wave.detected, wave.shift);
    for (std::size_t axis = 0; axis < 2 && pass_->is_shifted && problem_->options.is_near_field();
         ++axis)
      sums.shift_slope[axis] += slope_along(axis, chi, exit_wave(wave, last));
    for (std::size_t slice = last + 1; slice-- > 0;) {
      const Image& incident = wave.incident[slice];
      add_image(product(incident, chi, true), slice_gradients_[slice]);
      chi = product(window(slice), chi, true);
      for (std::size_t axis = 0; axis < 2 && slice > 0; ++axis) {
        sums.step_slopes.drift[axis] += slope_along(axis, chi, incident);
        sums.step_slopes.propagation[axis] +=
            inner(chi, filtered(incident, [&](std::size_t own, std::size_t, double f) {
                    return own == axis ? Complex(0, -std::numbers::pi * f * f) : 1;
                  }));
      }
      if (slice > 0) chi = stepped(chi, true);
    }
    chi = pointed(chi, -1);
    for (std::size_t axis = 0; axis < 2 && pass_->is_shifted; ++axis)
      sums.shift_slope[axis] -= slope_along(axis, chi, pointed(wave.incident[0], -1));
    add_image(pass_->is_shifted ? shifted(chi, wave.shift, -1) : chi, mode_gradients_[wave.mode]);
  }

  Complex unknown(std::size_t index) const {
    return {(*unknowns_)[2 * index], (*unknowns_)[2 * index + 1]};
  }

  std::size_t in_object(std::size_t slice, std::size_t pixel) const {
    return vector_.object_start + slice * problem_->object_pixels() +
           (corner_[0] + pixel / problem_->columns) * problem_->object_columns + corner_[1] +
           pixel % problem_->columns;
  }

  // A mode, or after those an eigenprobe.
  Image probe(std::size_t number) const {
    Image image(pixels_);
    for (std::size_t i = 0; i < pixels_; ++i) image[i] = unknown(number * pixels_ + i);
    return image;
  }

  Image window(std::size_t slice) const {
    Image image(pixels_);
    for (std::size_t i = 0; i < pixels_; ++i) image[i] = unknown(in_object(slice, i));
    return image;
  }

  Image exit_wave(const Wave& wave, std::size_t slice) const {
    return product(wave.incident[slice], window(slice), false);
  }

  double weight(std::size_t index) const {
    return pass_->probe_weights[frame_ * problem_->options.probe_weights() + index];
  }

  // Of a beam that is turned by one detector pixel.
  double pointing_phase(std::size_t axis, std::size_t pixel) const {
    const std::size_t index = axis == 0 ? pixel / problem_->columns : pixel % problem_->columns;
    const auto length = static_cast<double>(axis == 0 ? problem_->rows : problem_->columns);
    return 2 * std::numbers::pi * (static_cast<double>(index) / length - 0.5);
  }

  Image pointed(Image light, double sign) const {
    const std::size_t first = problem_->options.vary_probe;
    for (std::size_t i = 0; i < pixels_ && first > 0; ++i)
      light[i] *= std::polar(1.0, sign * (weight(first) * pointing_phase(0, i) +
                                          weight(first + 1) * pointing_phase(1, i)));
    return light;
  }

  RowColumn shift_at(std::size_t point) const {
    const RowColumn& shift = pass_->poses[frame_].shift;
    if (pass_->paths.empty()) return shift;
    const RowColumn along = point_on_path(pass_->paths[frame_], point, problem_->options.fly_scan);
    return {shift[0] + along[0], shift[1] + along[1]};
  }

  static void add_image(const Image& image, Image& sum) {
    for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += image[i];
  }

  // Re <a, b>
  static double inner(const Image& a, const Image& b) {
    double sum = 0;
    for (const Complex& value : product(a, b, true)) sum += value.real();
    return sum;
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

  static Complex ramp(double f, double shift) {
    return std::polar(1.0, -2 * std::numbers::pi * f * shift);
  }

  Image shifted(const Image& image, const RowColumn& shift, double sign) const {
    return filtered(image, [&](std::size_t axis, std::size_t, double f) {
      return ramp(f, sign * shift[axis]);
    });
  }

  // Re <gradient, the image's derivative>
  double slope_along(std::size_t along, const Image& gradient, const Image& image) const {
    return inner(gradient, filtered(image, [&](std::size_t axis, std::size_t, double f) {
                   return axis == along ? Complex(0, 2 * std::numbers::pi * f) : 1;
                 }));
  }

  // To the next slice.
  Image stepped(const Image& wave, bool back) const {
    return filtered(wave, [&](std::size_t axis, std::size_t, double f) {
      const Complex factor = pass_->slice_step.transfer(axis, f);
      return back ? std::conj(factor) : factor;
    });
  }

  Image propagated(const Image& wave, const RowColumn& shift, bool back) const {
    return filtered(wave, [&](std::size_t axis, std::size_t k, double f) {
      const Complex factor = problem_->transfer(axis, k, 0) * ramp(f, -shift[axis]);
      return back ? std::conj(factor) : factor;
    });
  }

  Image to_detector(Image wave, const RowColumn& shift) const {
    if (problem_->options.is_near_field()) return propagated(wave, shift, false);
    fft_.forward(wave);
    return wave;
  }

  Image from_detector(Image wave, const RowColumn& shift) const {
    if (problem_->options.is_near_field()) return propagated(wave, shift, true);
    fft_.inverse(wave);
    return wave;
  }

  // Turns the detected waves into their gradients.
  FrameSums compare(std::vector<Wave>& waves, const std::vector<float>& all_counts) {
    const Options& options = problem_->options;
    const Loss loss = pass_->loss;
    const double gain = pass_->poses[frame_].gain / static_cast<double>(options.fly_scan);
    const auto pixel_of = [&](std::size_t i) {
      return problem_->pixel_of(i / problem_->columns, i % problem_->columns);
    };
    Numbers signals(pixels_), slopes(pixels_);
    for (const Wave& wave : waves) {
      for (std::size_t i = 0; i < pixels_; ++i)
        signals[pixel_of(i)] += gain * std::norm(wave.detected[i]);
    }
    signals = blurred(signals, problem_->columns, options.detector_blur);
    FrameSums sums{};
    for (std::size_t pixel = 0; pixel < pixels_; ++pixel) {
      const double counts = all_counts[pixel];
      if (counts < 0) continue;
      const double root =
          options.background ? (*unknowns_)[2 * vector_.background_start + pixel] : 0;
      const double model = signals[pixel] + root * root;
      const double difference = std::sqrt(model) - std::sqrt(counts);
      const double m = model + poisson_offset, c = counts + poisson_offset;
      sums.misfit += difference * difference;
      sums.loss += loss == Loss::poisson ? (m - c - c * std::log(m / c)) / 4
                   : loss == Loss::noise ? misfit_of_noise(model)
                                         : difference * difference / 2;
      slopes[pixel] =
          loss == Loss::poisson ? (1 - c / m) / 4 : difference / std::sqrt(model + 1e-30) / 2;
      sums.gain_slope += slopes[pixel] * signals[pixel];
      background_gradient_[pixel] = 2 * root * slopes[pixel];
    }
    slopes = blurred(slopes, problem_->columns, options.detector_blur);
    for (Wave& wave : waves) {
      for (std::size_t i = 0; i < pixels_; ++i) wave.detected[i] *= 2 * gain * slopes[pixel_of(i)];
    }
    return sums;
  }

  const Problem* problem_;
  const Pass* pass_;
  std::size_t frame_;
  VectorLayout vector_;
  HostFft fft_;
  Corner corner_;
  const Numbers* unknowns_;
  std::size_t pixels_;
  std::vector<Image> slice_gradients_;
  // The first is that for the frame's own first mode.
  std::vector<Image> mode_gradients_;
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
      frames.emplace_back(problem, pass, frame, corners[frame], unknowns);
    parallel_each(some.count, [&](std::size_t i) {
      std::vector<float> values(problem.frame_pixels());
      counts.read(some.first + i, {0, values.size()}, values.data());
      sums[some.first + i] = frames[i].differentiate(values);
    });
    for (const GoldFrame& frame : frames) frame.add_to(gradient);
  }
  return sums;
}

}  // namespace beamcl::ptycho
