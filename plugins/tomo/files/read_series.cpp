// The projections of a series of ptychographic scans. docs/ptychography/ptycho-series.md describes
// the file.
#include <numbers>

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "base/statistics.hpp"
#include "tomo/files/files.hpp"

namespace beamcl::tomo {
namespace {

// Each scan's top, left, bottom and right.
using Windows = std::vector<std::size_t>;

// Those that nearly all scans cover.
Range common_rows(const Windows& windows, const std::vector<std::size_t>& scans) {
  std::array<std::vector<std::size_t>, 2> ends;
  for (const std::size_t scan : scans) {
    ends[0].push_back(windows[4 * scan]);
    ends[1].push_back(windows[4 * scan + 2]);
  }
  const std::size_t top = quantile(ends[0], 0.8), bottom = quantile(ends[1], 0.2);
  return {top, bottom - std::min(top, bottom)};
}

// A pixel beyond its scan's window repeats the nearest one in it.
SharedFrames line_integrals(const Dataset& stack, const Windows& windows,
                            const std::vector<std::size_t>& scans, Range rows,
                            const std::function<float(std::size_t, float)>& convert) {
  const std::size_t columns = stack.shape()[2];
  Array all(DType::float32, {scans.size(), rows.count, columns});
  parallel_each(scans.size(), [&](std::size_t view) {
    const std::size_t scan = scans[view];
    std::vector<float> image(stack.shape()[1] * columns);
    stack.read_rows({scan, 1}, DType::float32, image.data());
    float* next = &all.values<float>()[view * rows.count * columns];
    for (std::size_t row = rows.first; row < rows.end(); ++row) {
      const std::size_t own = std::clamp(row, windows[4 * scan], windows[4 * scan + 2] - 1);
      for (std::size_t column = 0; column < columns; ++column)
        *next++ = convert(scan, image[own * columns + std::clamp(column, windows[4 * scan + 1],
                                                                 windows[4 * scan + 3] - 1)]);
    }
  });
  return std::make_shared<ArrayFrames>(all, stack.name());
}

std::vector<std::size_t> usable_scans(const Hdf5File& file, const Numbers& usable,
                                      const Windows& windows, const Shape& shape, const Log& log) {
  std::vector<std::size_t> scans;
  std::vector<std::string> others;
  for (std::size_t scan = 0; scan < usable.size(); ++scan) {
    if (usable[scan] == 0) {
      others.push_back(std::to_string(scan));
      continue;
    }
    if (windows[4 * scan] >= windows[4 * scan + 2] || windows[4 * scan + 2] > shape[1] ||
        windows[4 * scan + 1] >= windows[4 * scan + 3] || windows[4 * scan + 3] > shape[2])
      fail<DataError>("{}: the window of scan {} lies outside the projections", file.name(), scan);
    scans.push_back(scan);
  }
  if (scans.size() < 2)
    fail<DataError>("{}: has {} usable scans; expected a turn", file.name(), scans.size());
  if (!others.empty())
    log.warn("these scans of the series are bad or missing, and are left out: {}", joined(others));
  return scans;
}

}  // namespace

bool holds_phases(const Hdf5File& file) {
  try {
    const auto program = file.find({"/entry/program_name"});
    return program && program->read_text() == "beamcl ptycho";
  } catch (const Error&) {
    return false;
  }
}

ScanFiles read_phase_series(const Hdf5File& file, std::size_t bin, const Log& log) {
  if (!file.has("/entry/scans"))
    fail<DataError>(
        "{}: is the result of one scan; expected a series, from beamcl ptycho SCAN SCAN...",
        file.name());
  const auto numbers = [&](const std::string& path) {
    return to_vector<double>(file.dataset("/entry/" + path).read());
  };
  const Dataset phase = file.dataset("/entry/phase/data"),
                amplitude = file.dataset("/entry/amplitude/data");
  const Numbers usable = numbers("scans/usable"), wavelengths = numbers("scans/wavelength"),
                angles = numbers("scans/angle");
  const auto windows = to_vector<std::size_t>(file.dataset("/entry/scans/window").read());
  if (phase.shape().size() != 3 || amplitude.shape() != phase.shape() ||
      Shape{usable.size(), wavelengths.size(), angles.size(), windows.size()} !=
          Shape{phase.shape()[0], usable.size(), usable.size(), 4 * usable.size()})
    fail<DataError>("{}: the projections and the lists in /entry/scans differ in length",
                    file.name());
  const std::vector<std::size_t> scans = usable_scans(file, usable, windows, phase.shape(), log);
  const Range rows = common_rows(windows, scans);
  if (rows.count == 0) fail<DataError>("{}: the scans have no rows in common", file.name());
  const double pixel = numbers("phase/pixel_size").at(0), wavelength = wavelengths[scans[0]];
  if (std::isnan(wavelength))
    log.warn(
        "the series states no wavelength, so the volumes hold radians per pixel, not delta and "
        "beta");
  if (std::ranges::any_of(scans, [&](std::size_t scan) {
        return std::abs(wavelengths[scan] / wavelength - 1) > 0.01;
      }))
    log.warn("the scans differ in energy, so they show no single volume");
  // The object is exp(-2 pi (beta + i delta) thickness / wavelength), and a voxel is `bin` pixels
  // thick.
  const auto scale = [&](std::size_t scan) {
    return static_cast<float>(std::isnan(wavelength)
                                  ? 1
                                  : wavelengths[scan] /
                                        (2 * std::numbers::pi * pixel * static_cast<double>(bin)));
  };
  ScanFiles files{.unit = AngleUnit::degrees,
                  .frame_count = usable.size(),
                  .projection_frames = scans,
                  .geometry = {{"pixel_size", pixel}, {"line_integrals", true}}};
  files.exposures.projections =
      line_integrals(phase, windows, scans, rows,
                     [&](std::size_t scan, float value) { return -scale(scan) * value; });
  files.absorptions =
      line_integrals(amplitude, windows, scans, rows, [&](std::size_t scan, float value) {
        return -scale(scan) * std::log(std::max(value, 1e-3F));
      });
  if (std::ranges::none_of(scans, [&](std::size_t scan) { return std::isnan(angles[scan]); }))
    files.angles = angles;
  files.row_labels["units"] = bytes_of(std::isnan(wavelength) ? "rad/pixel" : "1");
  if (scans.size() >= 8 && rows.count >= 8 * bin) files.geometry["fsc"] = true;
  return files;
}

}  // namespace beamcl::tomo
