#include "ptycho/electrons/scan_estimates.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "base/parallel.hpp"
#include "physics/constants.hpp"
#include "ptycho/data/neighbours.hpp"
#include "ptycho/electrons/correlation_peak.hpp"

namespace beamcl::ptycho {
namespace {

using std::numbers::pi;
constexpr double agreeing_degrees = 10;
constexpr double least_quality = 0.05;
constexpr std::size_t most_shadows = 144;
// A shadow that moves by less is as likely a pattern that every frame has.
constexpr double least_shadow_shift = 0.3;
// The parallax is measured in the middle of the raster, over at most so many steps.
constexpr std::size_t most_correlated_steps = 128;
using Spectrum = std::vector<Complex>;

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

struct Parallax {
  RowColumn shift;
  double correlation;
};

// The shift is along the raster, in metres for each radian.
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
    const double correlation = correlation_at(cross, size, peak) / power;
    if (correlation < found.correlation / 2) break;
    found.correlation = std::max(found.correlation, correlation);
    steps_per_pixel = {peak[0] / pixels, peak[1] / pixels};
  }
  for (std::size_t own = 0; own < 2; ++own)
    found.shift[own] = steps_per_pixel[own] * images.step[own] / images.pixel_angle;
  return found;
}

// Of the frame over the mean frame, less its mean, in a square around the disc and fading at its
// rim.
Spectrum shadow_spectrum(const Problem& problem, const Counts& counts, const Summary& summary,
                         const BrightDisc& disc, std::size_t frame, std::size_t side) {
  std::vector<float> values(problem.frame_pixels());
  counts.read(frame, {0, values.size()}, values.data());
  Spectrum shadow(side * side);
  Numbers weights(shadow.size());
  double mean = 0;
  for (std::size_t pixel = 0; pixel < values.size(); ++pixel) {
    const std::size_t row = pixel / problem.columns, column = pixel % problem.columns;
    const double within =
        1 - distance_between({static_cast<double>(row), static_cast<double>(column)}, disc.centre) /
                disc.radius;
    if (within <= 0 || values[pixel] < 0 || summary.mean_frame[pixel] == 0) continue;
    const std::size_t place = row % side * side + column % side;
    weights[place] = std::pow(std::sin(pi / 2 * std::min(3 * within, 1.0)), 2);
    shadow[place] = values[pixel] / summary.mean_frame[pixel];
    mean += weights[place] * shadow[place].real();
  }
  mean /= std::reduce(weights.begin(), weights.end(), 1e-300);
  for (std::size_t i = 0; i < shadow.size(); ++i) shadow[i] = weights[i] * (shadow[i] - mean);
  HostFft({side, side}).forward(shadow);
  return shadow;
}

// In detector pixels, for one step along each axis of the raster.
std::array<Parallax, 2> shadow_shifts(const Problem& problem, const Counts& counts,
                                      const Summary& summary, const BrightDisc& disc) {
  const std::size_t side = round_up(static_cast<std::size_t>(3 * disc.radius), 16);
  std::vector<std::size_t> frames = middle_frames(problem.positions, most_shadows);
  std::erase_if(frames, [&](std::size_t frame) {
    return summary.frame_totals[frame] == 0 || !std::ranges::binary_search(problem.held, frame);
  });
  std::vector<Spectrum> spectra(frames.size());
  parallel_each(frames.size(), [&](std::size_t i) {
    spectra[i] = shadow_spectrum(problem, counts, summary, disc, frames[i], side);
  });
  std::array<Parallax, 2> found{};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    // The cross-spectrum's parts, and last the power.
    Numbers sums(2 * side * side + 1, 1e-300);
    for (std::size_t pair = 0; pair < frames.size() * frames.size(); ++pair) {
      const std::size_t own = pair / frames.size(), next = pair % frames.size();
      RowColumn wanted = problem.positions[frames[own]];
      ++wanted[axis];
      if (problem.positions[frames[next]] != wanted) continue;
      for (std::size_t k = 0; k < side * side; ++k) {
        const Complex product = spectra[own][k] * std::conj(spectra[next][k]);
        sums[2 * k] += product.real();
        sums[2 * k + 1] += product.imag();
        sums.back() += std::norm(spectra[own][k]);
      }
    }
    problem.processes.sum(sums);
    Spectrum cross;
    for (std::size_t k = 0; k < side * side; ++k) cross.emplace_back(sums[2 * k], sums[2 * k + 1]);
    const RowColumn peak = peak_near(cross, {side, side}, highest_place(cross, {side, side}));
    found[axis] = {peak, correlation_at(cross, {side, side}, peak) / sums.back()};
  }
  return found;
}

// The rotation and its factor that come nearest to a matrix with these columns.
struct Similarity {
  double degrees;
  double factor;
  // The share of the matrix that it explains.
  double fit;
};

Similarity nearest_similarity(const Matrix& columns, std::optional<double> degrees) {
  const Complex turn(columns[0][0] + columns[1][1], columns[0][1] - columns[1][0]);
  const double angle = degrees ? *degrees / degrees_per_radian : std::arg(turn);
  const double factor = (turn * std::polar(1.0, -angle)).real() / 2;
  const double squares = std::pow(std::hypot(columns[0][0], columns[0][1]), 2) +
                         std::pow(std::hypot(columns[1][0], columns[1][1]), 2);
  return {degrees_per_radian * angle, factor, 2 * factor * factor / (squares + 1e-300)};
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
    // Without astigmatism its transpose is C10 times the rotation.
    const RowColumn down = oriented(along[0].shift, orientation),
                    across = oriented(along[1].shift, orientation);
    const Similarity own =
        nearest_similarity({{{down[0], across[0]}, {down[1], across[1]}}}, degrees);
    const double quality = own.fit * std::min(along[0].correlation, along[1].correlation);
    if (!(quality > best.quality)) continue;
    best = {{own.degrees, orientation}, -own.factor, quality};
    if (!degrees) continue;
    // On the detector's axes, what is left beside the defocus is a saddle.
    const RowColumn of_rows = rotated(down, *degrees), of_columns = rotated(across, *degrees);
    best.astigmatism = Complex(of_columns[1] - of_rows[0], of_rows[1] + of_columns[0]) / 2.0;
  }
  return best;
}

ScanEstimate estimate_from_shadows(const Problem& problem, const Counts& counts,
                                   const Summary& summary, const BrightDisc& disc,
                                   const VirtualImages& images,
                                   const std::vector<Orientation>& tried,
                                   std::optional<double> degrees) {
  const std::array<Parallax, 2> along = shadow_shifts(problem, counts, summary, disc);
  ScanEstimate best{{degrees.value_or(0), tried[0]}};
  for (const Orientation orientation : tried) {
    // This is the rotation over C10.
    Matrix columns{};
    for (std::size_t axis = 0; axis < 2; ++axis) {
      const RowColumn way = oriented(axis == 0 ? RowColumn{1, 0} : RowColumn{0, 1}, orientation);
      const std::size_t column = way[0] != 0 ? 0 : 1;
      for (std::size_t row = 0; row < 2; ++row)
        columns[column][row] =
            way[column] * along[axis].shift[row] * images.pixel_angle / images.step[axis];
    }
    const Similarity own = nearest_similarity(columns, degrees);
    const double quality = own.fit * std::min(along[0].correlation, along[1].correlation);
    if (quality > best.quality &&
        std::abs(own.factor) * images.step[1] > least_shadow_shift * images.pixel_angle)
      best = {{own.degrees, orientation}, -1 / own.factor, quality};
  }
  return best;
}

std::vector<ScanEstimate> by_consensus(const std::vector<ScanEstimate>& estimates) {
  const auto apart = [](const ScanEstimate& a, const ScanEstimate& b) {
    return a.axes.orientation == b.axes.orientation
               ? std::remainder(b.axes.degrees - a.axes.degrees, 180)
               : 90;
  };
  const auto support = [&](const ScanEstimate& own) {
    double sum = 0;
    for (const ScanEstimate& other : estimates)
      sum += own.quality > least_quality && std::abs(apart(own, other)) < agreeing_degrees
                 ? other.quality
                 : 0;
    return sum;
  };
  std::vector<ScanEstimate> all = estimates;
  std::ranges::stable_sort(all, std::greater(), support);
  double turn = 0, weights = 1e-300;
  for (const ScanEstimate& other : estimates) {
    if (std::abs(apart(all[0], other)) >= agreeing_degrees) continue;
    // The squared ratio of signal to noise.
    const double weight = std::pow(other.quality / (1.001 - std::min(other.quality, 1.0)), 2);
    turn += weight * apart(all[0], other);
    weights += weight;
  }
  all[0].axes.degrees += turn / weights;
  return all;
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

}  // namespace beamcl::ptycho
