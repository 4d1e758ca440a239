#include "ptycho/electrons/preview.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "base/parallel.hpp"

namespace beamcl::ptycho {
namespace {

using std::numbers::pi;
using Spectrum = std::vector<Complex>;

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
