#include "ptycho/electrons/electron_probe.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <regex>

#include "physics/constants.hpp"
#include "ptycho/data/neighbours.hpp"

namespace beamcl::ptycho {
namespace {

// Within so many pixels of the disc's radius, the mean frame gives the aperture's edge.
constexpr double edge_width = 1.5;
// Beyond so many, a vacuum frame holds only noise.
constexpr double vacuum_reach = 2.5;
// Of the disc's intensity. Where the spectrum is exactly zero, rounding would set the first phases.
constexpr double least_opening = 1e-5;

// zeta = 2 pi / wavelength x the sum of C_nm angle^(n + 1) cos(m (azimuth - phi_nm)) / (n + 1)
double phase_error(const std::vector<Aberration>& aberrations, double wavelength,
                   const RowColumn& angles) {
  const double angle = std::hypot(angles[0], angles[1]), azimuth = std::atan2(angles[0], angles[1]);
  double path = 0;
  for (const auto& [order, symmetry, size, direction] : aberrations) {
    path += size * std::pow(angle, order + 1) * std::cos(symmetry * (azimuth - direction)) /
            (order + 1);
  }
  return 2 * std::numbers::pi * path / wavelength;
}

BrightDisc vacuum_disc_of(const Problem& problem) {
  if (const auto disc = find_bright_disc(problem.vacuum, problem.columns)) return *disc;
  throw DataError("vacuum: it shows no round bright disc");
}

}  // namespace

std::vector<Aberration> parse_aberrations(const std::string& text) {
  static const std::regex form(R"((c|phi)([1-5])([0-6]) *[=:] *(\S+))");
  std::map<std::pair<int, int>, Aberration> found;
  for (const std::string& item : split(lower_case(text), ",;\n")) {
    std::smatch parts;
    double value = 0;
    if (!std::regex_match(item, parts, form) || !parse_number(parts.str(4), value) ||
        !std::isfinite(value)) {
      fail<UsageError>(
          "aberrations: found \"{}\"; expected a list such as C30=1e-3,C12=2e-9,phi12=30", item);
    }
    const int order = std::stoi(parts.str(2)), symmetry = std::stoi(parts.str(3));
    if (symmetry > order + 1 || (order + symmetry) % 2 == 0)
      fail<UsageError>("aberrations: there is no C{}{}", order, symmetry);
    if (order == 1 && symmetry == 0)
      throw UsageError("aberrations: give C10 as defocus, which is -C10 in metres");
    Aberration& own =
        found.try_emplace({order, symmetry}, Aberration{order, symmetry}).first->second;
    parts.str(1) == "c" ? own.size = value : own.direction = value / degrees_per_radian;
  }
  std::vector<Aberration> all;
  all.reserve(found.size());
  for (const auto& each : found) all.push_back(each.second);
  return all;
}

BrightDisc bright_disc_of(const Problem& problem, const Summary& summary) {
  const auto of_scan = find_bright_disc(summary.mean_frame, problem.columns);
  if (problem.vacuum.empty()) {
    if (of_scan) return *of_scan;
    throw DataError(
        "the mean frame shows no round bright disc, by which an electron scan is calibrated; check "
        "the frames, or give a vacuum frame");
  }
  // The beam may have moved since. The sample deflects it a little, too.
  BrightDisc disc = vacuum_disc_of(problem);
  if (of_scan && distance_between(of_scan->centre, disc.centre) > 0.5)
    disc.centre = of_scan->centre;
  return disc;
}

RowColumn beam_frequency_of(const Problem& problem, const BrightDisc& disc) {
  const auto along = [&](std::size_t axis, std::size_t length) {
    const std::size_t middle = length / 2;
    return (disc.centre[axis] - static_cast<double>(middle)) / static_cast<double>(length);
  };
  return {along(0, problem.rows), along(1, problem.columns)};
}

std::vector<Complex> electron_probe(const Problem& problem, const Summary& summary,
                                    double defocus) {
  const Options& options = problem.options;
  const BrightDisc disc = bright_disc_of(problem, summary);
  std::vector<Aberration> aberrations = parse_aberrations(options.aberrations);
  aberrations.push_back({1, 0, -defocus});
  const double wavelength = options.wavelength.value_or(0);
  const double pixel_angle =
      wavelength / options.object_pixel.value_or(1) / static_cast<double>(problem.columns);
  std::vector<Complex> wave(problem.frame_pixels()), probe(wave.size());
  const auto pixel_of = [&](std::size_t i) {
    return problem.pixel_of(i / problem.columns, i % problem.columns);
  };
  const auto in_vacuum =
      problem.vacuum.empty() ? std::nullopt : std::optional(vacuum_disc_of(problem));
  double power = 0;
  for (std::size_t i = 0; i < wave.size(); ++i) {
    const std::size_t pixel = pixel_of(i), row = pixel / problem.columns;
    const double down = static_cast<double>(row) - disc.centre[0];
    const double across = static_cast<double>(pixel % problem.columns) - disc.centre[1];
    const double beyond = std::hypot(down, across) - disc.radius;
    const double measured = summary.mean_frame[pixel] / disc.level;
    double open = std::clamp(0.5 - beyond, 0.0, 1.0);
    if (std::abs(beyond) < edge_width && measured > 0) open = std::min(measured, 1.0);
    if (in_vacuum && beyond < vacuum_reach) {
      const double seen =
          interpolated(problem.vacuum, problem.columns,
                       {in_vacuum->centre[0] + down, in_vacuum->centre[1] + across});
      open = std::isnan(seen) ? open : seen / in_vacuum->level;
    }
    open = std::max(open, least_opening);
    wave[i] = std::polar(std::sqrt(open), -phase_error(aberrations, wavelength,
                                                       {pixel_angle * down, pixel_angle * across}));
    power += open;
  }
  HostFft({problem.rows, problem.columns}).inverse(wave);
  const double scale =
      std::sqrt(std::reduce(summary.mean_frame.begin(), summary.mean_frame.end()) / power);
  for (std::size_t i = 0; i < wave.size(); ++i) probe[pixel_of(i)] = scale * wave[i];
  return probe;
}

}  // namespace beamcl::ptycho
