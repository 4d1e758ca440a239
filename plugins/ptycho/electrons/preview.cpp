#include "ptycho/electrons/preview.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "base/parallel.hpp"
#include "physics/constants.hpp"

namespace beamcl::ptycho {
namespace {

constexpr double pi = std::numbers::pi;
// The parallax is measured in the middle of the raster, over at most so many steps.
constexpr std::size_t most_correlated_steps = 128;
using Spectrum = std::vector<Complex>;

// Along the detector's axes: the change of a pair for one metre along each of them.
using Matrix = std::array<RowColumn, 2>;

Spectrum windowed_spectrum(const Numbers& image, const Shape& shape, const Shape& size) {
  Spectrum values;
  const auto hann = [](std::size_t i, std::size_t count) {
    return std::pow(std::sin(pi * (static_cast<double>(i) + 0.5) / static_cast<double>(count)), 2);
  };
  for (std::size_t row = 0; row < size[0]; ++row) {
    const double* own =
        &image[(row + (shape[0] - size[0]) / 2) * shape[1] + (shape[1] - size[1]) / 2];
    for (std::size_t column = 0; column < size[1]; ++column)
      values.emplace_back(own[column] * std::sqrt(hann(row, size[0]) * hann(column, size[1])));
  }
  HostFft(size).forward(values);
  return values;
}

// The real part of the inverse transform, at a fractional place.
double value_at(const Spectrum& spectrum, const Shape& size, const RowColumn& place) {
  Spectrum across;
  for (std::size_t k = 0; k < size[1]; ++k)
    across.push_back(std::polar(1.0, 2 * pi * frequency(k, size[1]) * place[1]));
  Complex sum;
  for (std::size_t k = 0; k < size[0]; ++k) {
    sum += std::polar(1.0, 2 * pi * frequency(k, size[0]) * place[0]) *
           std::inner_product(across.begin(), across.end(), &spectrum[k * size[1]], Complex());
  }
  return sum.real();
}

// Uphill from `place`, in ever smaller steps.
RowColumn peak_near(const Spectrum& spectrum, const Shape& size, RowColumn place) {
  double best = value_at(spectrum, size, place);
  for (int halvings = 1; halvings < 10;) {
    const double step = std::ldexp(1, -halvings), before = best;
    for (const RowColumn move : {RowColumn{step, 0}, {-step, 0}, {0, step}, {0, -step}}) {
      const RowColumn next{place[0] + move[0], place[1] + move[1]};
      const double own = value_at(spectrum, size, next);
      if (own > best) std::tie(best, place) = std::pair(own, next);
    }
    halvings += best > before ? 0 : 1;
  }
  return place;
}

// A crystal repeats its peak, so nearer ones count more.
RowColumn highest_place(Spectrum spectrum, const Shape& size) {
  HostFft(size).inverse(spectrum);
  std::pair<double, RowColumn> best;
  for (std::size_t i = 0; i < spectrum.size(); ++i) {
    const RowColumn share{frequency(i / size[1], size[0]), frequency(i % size[1], size[1])};
    best = std::max(
        best, {spectrum[i].real() * (1 - std::hypot(share[0], share[1])),
               {share[0] * static_cast<double>(size[0]), share[1] * static_cast<double>(size[1])}});
  }
  return best.second;
}

struct Parallax {
  // Along the raster, in metres for each radian.
  RowColumn shift;
  double correlation;
};

// All pairs of bins that lie equally far apart along this axis of the detector are displaced alike.
// Neighbours give the first estimate, and more distant pairs refine it.
Parallax parallax_along(std::size_t axis, const VirtualImages& images,
                        const std::vector<Spectrum>& spectra, const Shape& size) {
  constexpr std::size_t across = VirtualImages::bins_across;
  const std::size_t stride = axis == 0 ? across : 1;
  Parallax found{};
  RowColumn steps_per_pixel{};
  for (const std::size_t apart : {1, 2, 3}) {
    Spectrum cross(size[0] * size[1]);
    double power = 1e-300, pixels = 0, pairs = 0;
    for (std::size_t bin = 0, other = apart * stride; other < spectra.size(); ++bin, ++other) {
      if (bin / stride % across + apart >= across || spectra[bin].empty() || spectra[other].empty())
        continue;
      for (std::size_t k = 0; k < cross.size(); ++k) {
        cross[k] += spectra[bin][k] * std::conj(spectra[other][k]);
        power += (std::norm(spectra[bin][k]) + std::norm(spectra[other][k])) / 2;
      }
      pixels += images.bin_centres[other][axis] - images.bin_centres[bin][axis];
      ++pairs;
    }
    if (pairs == 0) continue;
    pixels /= pairs;
    const RowColumn peak =
        peak_near(cross, size,
                  found.correlation == 0
                      ? highest_place(cross, size)
                      : RowColumn{steps_per_pixel[0] * pixels, steps_per_pixel[1] * pixels});
    const double correlation = value_at(cross, size, peak) / power;
    if (correlation < found.correlation / 2) break;
    found.correlation = std::max(found.correlation, correlation);
    steps_per_pixel = {peak[0] / pixels, peak[1] / pixels};
  }
  for (std::size_t own = 0; own < 2; ++own)
    found.shift[own] = steps_per_pixel[own] * images.step[own] / images.pixel_angle;
  return found;
}

// The image and its mirror images, so that it has no edges.
Spectrum mirrored_spectrum(const Numbers& image, const Shape& shape, const RowColumn& signs) {
  Spectrum values;
  for (std::size_t row = 0; row < 2 * shape[0]; ++row) {
    for (std::size_t column = 0; column < 2 * shape[1]; ++column) {
      values.emplace_back(image[std::min(row, 2 * shape[0] - 1 - row) * shape[1] +
                                std::min(column, 2 * shape[1] - 1 - column)] *
                          (row < shape[0] ? 1 : signs[0]) * (column < shape[1] ? 1 : signs[1]));
    }
  }
  HostFft({2 * shape[0], 2 * shape[1]}).forward(values);
  return values;
}

// Of such a spectrum, each of whose values is given its frequencies in cycles a metre.
template <class ValueAt>
Numbers from_mirrored_spectrum(const VirtualImages& images, const ValueAt& value_at) {
  const Shape size{2 * images.shape[0], 2 * images.shape[1]};
  Spectrum values(size[0] * size[1]);
  for (std::size_t i = 1; i < values.size(); ++i) {
    values[i] = value_at(i, frequency(i / size[1], size[0]) / images.step[0],
                         frequency(i % size[1], size[1]) / images.step[1]);
  }
  HostFft(size).inverse(values);
  Numbers image(images.shape[0] * images.shape[1]);
  for (std::size_t i = 0; i < image.size(); ++i)
    image[i] = values[i / images.shape[1] * size[1] + i % images.shape[1]].real();
  return image;
}

}  // namespace

ScanEstimate estimate_from_curl(const VirtualImages& images,
                                const std::vector<Orientation>& tried) {
  const std::size_t columns = images.shape[1];
  ScanEstimate best{{0, tried[0]}};
  for (const Orientation orientation : tried) {
    // After a rotation by t, the curl is trace sin t + twist cos t.
    double traces = 0, twists = 0, mixed = 0;
    for (std::size_t i = 0; i + columns < images.bright_field.size(); ++i) {
      if (i % columns + 1 == columns) continue;
      Matrix slopes;
      for (std::size_t axis = 0; axis < 2; ++axis) {
        const double* own = &images.centre_of_mass[axis][i];
        slopes[axis] =
            oriented({(own[columns] + own[columns + 1] - own[0] - own[1]) / images.step[0],
                      (own[1] + own[columns + 1] - own[0] - own[columns]) / images.step[1]},
                     orientation);
      }
      const double trace = slopes[0][0] + slopes[1][1], twist = slopes[0][1] - slopes[1][0];
      traces += trace * trace;
      twists += twist * twist;
      mixed += trace * twist;
    }
    const double quality = std::hypot(traces - twists, 2 * mixed) / (traces + twists + 1e-300);
    if (quality > best.quality)
      best = {{degrees_per_radian * std::atan2(-2 * mixed, traces - twists) / 2, orientation},
              0,
              quality};
  }
  return best;
}

ScanEstimate estimate_from_parallax(const VirtualImages& images,
                                    const std::vector<Orientation>& tried,
                                    std::optional<double> degrees) {
  const Shape size{std::min(images.shape[0], most_correlated_steps),
                   std::min(images.shape[1], most_correlated_steps)};
  std::vector<Spectrum> spectra(images.bins.size());
  parallel_each(spectra.size(), [&](std::size_t bin) {
    if (!images.bins[bin].empty())
      spectra[bin] = windowed_spectrum(images.bins[bin], images.shape, size);
  });
  std::array<Parallax, 2> along{};
  parallel_each(
      2, [&](std::size_t axis) { along[axis] = parallax_along(axis, images, spectra, size); });
  ScanEstimate best{{degrees.value_or(0), tried[0]}};
  for (const Orientation orientation : tried) {
    // Without astigmatism this is C10 times the rotation back.
    const Matrix shifts{oriented(along[0].shift, orientation),
                        oriented(along[1].shift, orientation)};
    const Complex turn(shifts[0][0] + shifts[1][1], shifts[1][0] - shifts[0][1]);
    const double angle = degrees ? *degrees / degrees_per_radian : std::arg(turn);
    const double c10 = (turn * std::polar(1.0, -angle)).real() / 2;
    const double squares = std::pow(std::hypot(shifts[0][0], shifts[0][1]), 2) +
                           std::pow(std::hypot(shifts[1][0], shifts[1][1]), 2);
    const double quality =
        2 * c10 * c10 / (squares + 1e-300) * std::min(along[0].correlation, along[1].correlation);
    if (quality > best.quality) best = {{degrees_per_radian * angle, orientation}, -c10, quality};
  }
  return best;
}

Numbers phase_from_centre_of_mass(const VirtualImages& images, const ScanAxes& axes,
                                  double wavelength) {
  std::array<Numbers, 2> along;
  for (std::size_t i = 0; i < images.bright_field.size(); ++i) {
    const RowColumn own =
        axes.to_raster({images.centre_of_mass[0][i], images.centre_of_mass[1][i]});
    for (std::size_t axis = 0; axis < 2; ++axis)
      along[axis].push_back(own[axis] * images.pixel_angle / wavelength);
  }
  std::array<Spectrum, 2> spectra;
  parallel_each(2, [&](std::size_t axis) {
    spectra[axis] = mirrored_spectrum(along[axis], images.shape,
                                      axis == 0 ? RowColumn{-1, 1} : RowColumn{1, -1});
  });
  return from_mirrored_spectrum(images, [&](std::size_t i, double down, double across) {
    return (down * spectra[0][i] + across * spectra[1][i]) /
           Complex(0, down * down + across * across);
  });
}

Numbers parallax_image(const VirtualImages& images, const ScanEstimate& scan, double wavelength) {
  const Shape& shape = images.shape;
  Numbers sums(shape[0] * shape[1]), weights(sums.size(), 0.5);
  for (std::size_t bin = 0; bin < images.bins.size(); ++bin) {
    const RowColumn angle = scan.axes.to_raster(images.bin_centres[bin]);
    const double down = -scan.defocus * images.pixel_angle * angle[0] / images.step[0];
    const double across = -scan.defocus * images.pixel_angle * angle[1] / images.step[1];
    for (const double whole_down : {std::floor(down), std::floor(down) + 1}) {
      for (const double whole_across : {std::floor(across), std::floor(across) + 1}) {
        const double weight =
            (1 - std::abs(down - whole_down)) * (1 - std::abs(across - whole_across));
        for (std::size_t i = 0; i < images.bins[bin].size(); ++i) {
          // Negative places wrap round, as unsigned numbers do.
          const std::size_t row = i / shape[1] + std::llround(whole_down);
          const std::size_t column = i % shape[1] + std::llround(whole_across);
          if (row >= shape[0] || column >= shape[1]) continue;
          sums[row * shape[1] + column] += weight * images.bins[bin][i];
          weights[row * shape[1] + column] += weight;
        }
      }
    }
  }
  std::ranges::transform(sums, weights, sums.begin(), std::divides());
  // A weak phase shows as 2 sin(pi wavelength C10 f^2) times itself.
  const Spectrum spectrum = mirrored_spectrum(sums, shape, {1, 1});
  return from_mirrored_spectrum(images, [&](std::size_t i, double down, double across) {
    const double contrast =
        std::sin(-pi * wavelength * scan.defocus * (down * down + across * across));
    return spectrum[i] * std::copysign(0.5, contrast);
  });
}

double phase_agreement(const VirtualImages& images, const ScanAxes& axes) {
  // The centre of mass is the phase's gradient, so it is compared with the scattering's.
  const std::size_t columns = images.shape[1];
  const auto scattered = [&](std::size_t i) {
    return images.dark_field[i] / (images.dark_field[i] + images.bright_field[i] + 1e-300);
  };
  double mixed = 0, of_phase = 1e-300, of_scattering = 1e-300;
  for (std::size_t i = columns; i + columns < images.dark_field.size(); ++i) {
    if (i % columns == 0 || i % columns + 1 == columns) continue;
    const RowColumn slope =
        axes.to_raster({images.centre_of_mass[0][i], images.centre_of_mass[1][i]});
    const RowColumn rise{(scattered(i + columns) - scattered(i - columns)) / images.step[0],
                         (scattered(i + 1) - scattered(i - 1)) / images.step[1]};
    for (std::size_t axis = 0; axis < 2; ++axis) {
      mixed += slope[axis] * rise[axis];
      of_phase += slope[axis] * slope[axis];
      of_scattering += rise[axis] * rise[axis];
    }
  }
  return mixed / std::sqrt(of_phase) / std::sqrt(of_scattering);
}

double skewness(const Numbers& values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::reduce(values.begin(), values.end()) / count;
  double second = 1e-300, third = 0;
  for (const double value : values) {
    second += std::pow(value - mean, 2) / count;
    third += std::pow(value - mean, 3) / count;
  }
  return third / std::pow(second, 1.5);
}

}  // namespace beamcl::ptycho
