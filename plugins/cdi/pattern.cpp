#include "cdi/pattern.hpp"

#include <numbers>

#include "ops/fft/host_fft.hpp"
#include "physics/pixel_validity.hpp"

namespace beamcl::cdi {
namespace {

// Of a pattern with its mirror image. With less, the symmetry is not trusted.
constexpr double least_symmetry = 0.9;

// Negative where missing. A negative fraction is no marker: it is what a subtracted background
// leaves.
std::vector<double> intensities_of(const Array& pattern) {
  std::vector<double> intensities(pattern.size());
  with_element_type(pattern.dtype(), [&]<class T>(T) {
    if constexpr (std::is_arithmetic_v<T>) {
      std::ranges::transform(pattern.values<T>(), intensities.begin(), [](T raw) -> double {
        const auto value = static_cast<double>(raw);
        if (value < 0 && value != std::floor(value)) return 0;
        return is_count(raw) ? value : -1;
      });
    }
  });
  return intensities;
}

// Along each axis, taken as a circle.
Numbers centre_of_light(const Numbers& intensities, const Shape& shape) {
  std::vector<Numbers> profiles;
  for (const std::size_t length : shape) profiles.emplace_back(length);
  for_each_element(shape, [&](std::size_t i, const auto& at) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      profiles[axis][at[axis]] += std::sqrt(std::max(intensities[i], 0.0));
  });
  Numbers centre;
  for (const Numbers& profile : profiles) {
    Complex sum;
    for (std::size_t i = 0; i < profile.size(); ++i)
      sum += profile[i] * std::conj(unit_root(i, profile.size()));
    centre.push_back(std::arg(sum) / (2 * std::numbers::pi) * static_cast<double>(profile.size()));
  }
  return centre;
}

// Element s is the correlation of f(k) with f(s - k), over the pairs that were both measured. A
// root of the counts keeps the brightest speckles from deciding alone.
Numbers mirror_correlations(const Numbers& intensities, const Shape& shape) {
  const std::size_t count = intensities.size();
  // Of the mask m, of m f and of m f^2. They become the sums over pairs of 1, f, f^2 and f f'.
  std::vector<Complex> pairs(count), sums(count), squares(count), products(count);
  for (std::size_t i = 0; i < count; ++i) {
    if (intensities[i] < 0) continue;
    pairs[i] = 1;
    sums[i] = std::pow(intensities[i], 0.25);
    squares[i] = sums[i] * sums[i];
  }
  const HostFft fft(shape);
  for (auto* each : {&pairs, &sums, &squares}) fft.forward(*each);
  for (std::size_t i = 0; i < count; ++i) {
    products[i] = sums[i] * sums[i];
    sums[i] *= pairs[i];
    squares[i] *= pairs[i];
    pairs[i] *= pairs[i];
  }
  for (auto* each : {&pairs, &sums, &squares, &products}) fft.inverse(*each);
  const auto most_of = [](const std::vector<Complex>& values) {
    return std::ranges::max(values, {}, [](Complex z) { return z.real(); }).real();
  };
  const double fewest_pairs = 0.1 * most_of(pairs), least_spread = 1e-9 * most_of(squares);
  Numbers correlations(count);
  for (std::size_t i = 0; i < count; ++i) {
    if (pairs[i].real() <= fewest_pairs) continue;
    const double of_means = std::norm(sums[i]) / pairs[i].real();
    if (const double spread = squares[i].real() - of_means; spread > least_spread)
      correlations[i] = (products[i].real() - of_means) / spread;
  }
  return correlations;
}

// Friedel's law: a real object's pattern is its own mirror image. That fixes twice the centre.
Numbers symmetry_centre(const Numbers& intensities, const Shape& shape, const Log& log) {
  const Numbers correlations = mirror_correlations(intensities, shape);
  const auto best = std::ranges::max_element(correlations);
  Numbers centre = centre_of_light(intensities, shape);
  auto index = static_cast<std::size_t>(best - correlations.begin());
  for (std::size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) {
    const auto length = static_cast<double>(shape[axis]);
    double place = static_cast<double>(index % shape[axis]) / 2;
    if (std::abs(std::remainder(place - centre[axis], length)) > length / 4) place += length / 2;
    centre[axis] = place;
  }
  if (*best < least_symmetry)
    log.warn("the pattern matches its mirror image by only {:.2f}, so the center {} is doubtful",
             *best, value_text(centre));
  return centre;
}

// Along one axis: `count` bins in FFT order, of which the first is about `centre`. A pixel on an
// edge is shared, and a bin with a missing pixel is missing. The pattern is taken as periodic.
Numbers binned_along(const Numbers& values, Shape& shape, std::size_t axis, double centre,
                     std::size_t bin, std::size_t count) {
  const auto length = static_cast<std::ptrdiff_t>(shape[axis]);
  const std::size_t inner =
      element_count({shape.begin() + static_cast<std::ptrdiff_t>(axis) + 1, shape.end()});
  shape[axis] = count;
  Numbers sums(element_count(shape));
  const auto width = static_cast<double>(bin);
  for (std::size_t line = 0; line < sums.size() / inner; ++line) {
    const std::size_t k = line % count;
    const double steps = static_cast<double>(k) - (2 * k >= count ? static_cast<double>(count) : 0);
    // Pixel i covers [i, i + 1].
    const double low = centre + 0.5 + (steps - 0.5) * width, high = low + width;
    double* const target = &sums[line * inner];
    for (auto pixel = std::lround(std::floor(low)); static_cast<double>(pixel) < high; ++pixel) {
      const auto edge = static_cast<double>(pixel);
      const double share = std::min(high, edge + 1) - std::max(low, edge);
      const double* const source =
          &values[(line / count * length + (pixel + length) % length) * inner];
      for (std::size_t i = 0; i < inner; ++i)
        target[i] = source[i] < 0 || target[i] < 0 ? -1 : target[i] + share * source[i];
    }
  }
  return sums;
}

Numbers chosen_centre(const Problem& problem, const Numbers& intensities, const Shape& shape,
                      const Log& log) {
  const Options& options = problem.options;
  const Shape middle = middle_of(shape);
  Numbers exact = options.center.empty() ? Numbers(middle.begin(), middle.end()) : options.center;
  if (options.find_center) exact = symmetry_centre(intensities, shape, log);
  Numbers centre = exact;
  if (options.bin == 1)
    std::ranges::transform(exact, centre.begin(), [](double x) { return std::round(x); });
  if (options.positive && centre != exact) {
    log.warn("the center is rounded to {}; the phase ramp that is left spoils positivity",
             shape_text({centre.begin(), centre.end()}));
  }
  return centre;
}

}  // namespace

Measured measure(const Problem& problem, const Array& pattern, const Log& log) {
  const Options& options = problem.options;
  Numbers intensities = intensities_of(pattern);
  for (std::size_t i = 0; i < problem.mask.size(); ++i) {
    if (problem.mask[i] != 0) intensities[i] = -1;
  }
  if (std::ranges::max(intensities) <= 0)
    fail<DataError>("pattern: has no counts outside its mask, where 0 is a good pixel");
  Shape shape = pattern.shape();
  Measured measured{.centre = chosen_centre(problem, intensities, shape, log)};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const double centre = measured.centre[axis];
    const auto length = static_cast<double>(shape[axis]),
               half = static_cast<double>(problem.shape[axis] * options.bin) / 2;
    // A pattern in FFT order has its centre at 0, and does go round.
    if (!options.crop.empty() && centre != 0 &&
        (centre + 0.5 < half || centre + half > length + 0.5))
      fail<DataError>("crop: passes the pattern's edge, around the center {}; crop less",
                      value_text(measured.centre));
    intensities = binned_along(intensities, shape, axis, centre, options.bin, problem.shape[axis]);
  }
  const double brightest = std::ranges::max(intensities);
  if (brightest <= 0) fail<DataError>("pattern: has no counts after cropping and binning");
  if (brightest < 1e-20 || brightest > 1e24)
    fail<DataError>("pattern: its largest value is {:.3g}; scale it to between 1e-20 and 1e24",
                    brightest);
  measured.amplitudes.reserve(intensities.size());
  for (const double intensity : intensities)
    measured.amplitudes.push_back(intensity < 0 ? -1 : static_cast<float>(std::sqrt(intensity)));
  return measured;
}

}  // namespace beamcl::cdi
