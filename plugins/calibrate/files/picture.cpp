#include <algorithm>

#include "base/elements.hpp"
#include "calibrate/files/files.hpp"
#include "calibrate/search/indexing.hpp"
#include "ops/rebin/pixel_maps.hpp"
#include "physics/constants.hpp"
#include "plot/plot.hpp"

namespace beamcl::calibrate {
namespace {

// In dashes, so that the image's own rings show between them.
Array ring_marks(const Geometry& geometry, const Numbers& degrees) {
  Array marks(DType::uint8, geometry.shape());
  const std::size_t columns = geometry.shape()[1];
  std::vector<std::ptrdiff_t> rings_inside(marks.size());
  geometry.visit_centres([&](std::size_t row, std::span<const Ray> rays) {
    for (std::size_t column = 0; column < columns; ++column) {
      const auto [t1, t2, t3] = rays[column];
      const double angle = degrees_per_radian * angle_of(std::sqrt(t1 * t1 + t2 * t2), t3);
      rings_inside[row * columns + column] =
          std::ranges::lower_bound(degrees, angle) - degrees.begin();
      marks.values<std::uint8_t>()[row * columns + column] = std::sin(24 * angle_of(t1, t2)) > 0.4;
    }
  });
  for (std::size_t i = 0; i < marks.size(); ++i) {
    const bool is_crossed = (i % columns > 0 && rings_inside[i] != rings_inside[i - 1]) ||
                            (i >= columns && rings_inside[i] != rings_inside[i - columns]);
    marks.values<std::uint8_t>()[i] &= is_crossed;
  }
  return marks;
}

}  // namespace

std::string draw(const Job& job, const Result& result) {
  const Array frame = read_frame(*job.stacks.at("frames").runs[0], 0);
  const Shape& shape = frame.shape();
  const Options options = options_for(job.settings, job.inputs, shape, {});
  const Detector detector = detector_of(options, job.inputs, shape, {});
  Array image = mean_image_of({{"frames", frame}}, "frames", shape,
                              valid_values(&detector, options, frame.dtype()));
  for (double& value : image.values<double>()) value = std::log10(std::max(value, 0.0) + 1);
  const auto pose = result.arrays.at("poses").values<double>();
  const Geometry geometry(detector, {pose[0], pose[1], pose[2], pose[3], pose[4], pose[5]});
  Plot plot(3);
  plot.add_marked_image("log10(counts), and the fitted rings", image,
                        ring_marks(geometry, to_vector<double>(result.arrays.at("ring_angles"))));

  std::vector<std::array<double, 2>> dots;
  const auto points = result.arrays.at("points").values<double>();
  for (std::size_t i = 0; i < points.size(); i += 6) dots.push_back({points[i + 4], points[i + 5]});
  const auto [inner, outer] = std::ranges::minmax(dots);
  const double margin = 0.03 * outer[0],
               reach = 5 * std::get<double>(result.figures.at("rms_pixels"));
  plot.add_wide_dots("the measured rings' offsets (pixels)", dots,
                     {"2theta (deg)", inner[0] - margin, outer[0] + margin}, {"", -reach, reach});
  return plot.png();
}

}  // namespace beamcl::calibrate
