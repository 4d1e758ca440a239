#include "ptycho/files/peer_start.hpp"

#include <numbers>
#include <numeric>

#include "base/elements.hpp"
#include "base/interval.hpp"
#include "physics/constants.hpp"
#include "ptycho/files/frame_selection.hpp"
#include "ptycho/problem.hpp"

namespace beamcl::ptycho {
namespace {

constexpr double most_pixel_mismatch = 0.01;

Array shifted_modes(const Array& probe, const RowColumn& shift) {
  const std::size_t rows = probe.shape()[1], columns = probe.shape()[2];
  const HostFft fft({rows, columns});
  auto modes = to_vector<Complex>(probe);
  for (std::span rest = modes; !rest.empty(); rest = rest.subspan(rows * columns)) {
    const auto mode = rest.first(rows * columns);
    fft.forward(mode);
    for (std::size_t i = 0; i < mode.size(); ++i) {
      mode[i] *= std::polar(1.0, -2 * std::numbers::pi *
                                     (frequency(i / columns, rows) * shift[0] +
                                      frequency(i % columns, columns) * shift[1]));
    }
    fft.inverse(mode);
  }
  return to_array(modes, probe.shape()).converted(DType::complex64);
}

// Beyond its edges, the object goes on as it is there.
Array cut_slices(const Array& slices, const RowColumn& corner, const Shape& size) {
  Array cut(DType::complex64, {slices.shape()[0], size[0], size[1]});
  const auto source = [&](std::size_t axis, std::size_t index) {
    return static_cast<std::size_t>(std::clamp(corner[axis] + static_cast<double>(index), 0.0,
                                               static_cast<double>(slices.shape()[1 + axis] - 1)));
  };
  const auto from = slices.values<std::complex<float>>();
  const auto to = cut.values<std::complex<float>>();
  for (std::size_t i = 0; i < to.size(); ++i) {
    const std::size_t slice = i / size[1] / size[0];
    to[i] =
        from[(slice * slices.shape()[1] + source(0, i / size[1] % size[0])) * slices.shape()[2] +
             source(1, i % size[1])];
  }
  return cut;
}

}  // namespace

void take_positions(const PeerResult& result, const std::string& source, ScanFile& scan) {
  const Shape frames = stack_shape(scan);
  if (!result.indexes.empty() && !scan.indexes.empty()) {
    place_by_index(result.corners, result.indexes, scan);
  } else if (result.corners.size() == frames[0]) {
    scan.positions = result.corners;
  } else {
    fail<DataError>("{}: has {} positions, but the scan has {} frames", source,
                    result.corners.size(), frames[0]);
  }
  scan.positions_are_metres = false;
  scan.settings.erase("scan_step");
  if (!scan.object_pixel && !(scan.distance && scan.detector_pixel))
    scan.object_pixel = result.pixel * static_cast<double>(result.probe.shape()[2]) /
                        static_cast<double>(frames[2]);
  if (!scan.wavelength) scan.wavelength = result.wavelength;
  if (result.is_electron && result.wavelength)
    scan.settings.emplace("voltage", electron_kilovolts(*result.wavelength));
}

void add_start(const PeerResult& result, const std::string& source, double pixel, Job& job,
               const Log& log) {
  if (!(std::abs(result.pixel / pixel - 1) < most_pixel_mismatch)) {
    fail<DataError>(
        "{}: its object pixel is {:.4g} nm, but this scan's is {:.4g} nm; crop the frames as it "
        "did",
        source, 1e9 * result.pixel, 1e9 * pixel);
  }
  // The scan's first window is on a whole pixel here, so the probe takes its fraction.
  RowColumn corner{}, fraction{};
  Shape size;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    Interval span;
    for (const RowColumn& position : as_pairs(job.inputs.at("positions")))
      span.include(position[axis]);
    if (span.width() > static_cast<double>(2 * result.slices.shape()[1 + axis]))
      fail<DataError>("{}: its positions reach far beyond its object", source);
    corner[axis] = std::round(span.low);
    fraction[axis] = span.low - corner[axis];
    size.push_back(std::lround(span.width()) + result.probe.shape()[1 + axis]);
  }
  job.inputs["object"] = cut_slices(result.slices, corner, size);
  job.inputs.emplace("probe", shifted_modes(result.probe, fraction));
  job.sources.emplace_back(source);
  job.settings.insert(
      {{"modes", static_cast<std::int64_t>(result.probe.shape()[0])}, {"subpixel", true}});
  if (result.slices.shape()[0] == 1) return;
  job.settings["slices"] = static_cast<std::int64_t>(result.slices.shape()[0]);
  if (result.spacings.empty()) return;
  const auto [least, most] = std::ranges::minmax(result.spacings);
  job.settings["slice_spacing"] = std::reduce(result.spacings.begin(), result.spacings.end()) /
                                  static_cast<double>(result.spacings.size());
  if (most > (1 + most_pixel_mismatch) * least)
    log.warn("{}: its slices are unevenly spaced, and get their mean spacing", source);
}

}  // namespace beamcl::ptycho
