#include "tomo/axis/detail_pyramid.hpp"

#include "base/elements.hpp"
#include "base/statistics.hpp"
#include "tomo/views/warp.hpp"

namespace beamcl::tomo {
namespace {

constexpr std::size_t finest_columns = 1024;
constexpr std::size_t coarsest_columns = 96;
constexpr std::size_t least_binned_rows = 16;

DetailImage halved(const DetailImage& fine) {
  const std::size_t down = fine.rows >= 2 * least_binned_rows ? 2 : 1;
  DetailImage coarse{{fine.bin[0] * down, fine.bin[1] * 2}, fine.rows / down, fine.columns / 2};
  coarse.values.reserve(coarse.rows * coarse.columns);
  for (std::size_t row = 0; row < coarse.rows; ++row) {
    const float* upper = &fine.values[row * down * fine.columns];
    const float* lower = upper + (down - 1) * fine.columns;
    for (std::size_t u = 0; u < 2 * coarse.columns; u += 2)
      coarse.values.push_back((upper[u] + upper[u + 1] + lower[u] + lower[u + 1]) / 4);
  }
  return coarse;
}

// Convolves with [1 2 1] / 4, whose taps are `spacing` apart. The image's edges go on for ever.
std::vector<float> smoothed(const DetailImage& shape, const std::vector<float>& values,
                            bool is_down, std::size_t spacing) {
  std::vector<float> result(values.size());
  const std::size_t last = (is_down ? shape.rows : shape.columns) - 1,
                    step = is_down ? shape.columns : 1;
  for (std::size_t row = 0, i = 0; row < shape.rows; ++row) {
    for (std::size_t column = 0; column < shape.columns; ++column, ++i) {
      const std::size_t along = is_down ? row : column;
      result[i] = (values[i - std::min(spacing, along) * step] + 2 * values[i] +
                   values[i + std::min(spacing, last - along) * step]) /
                  4;
    }
  }
  return result;
}

// The line integrals, without noise, without what varies slowly along a row, and without zingers.
DetailImage detail_of(DetailImage image, bool takes_logarithm) {
  for (float& value : image.values) {
    if (takes_logarithm && !std::isnan(value)) value = -std::log(std::max(value, 1e-3F));
  }
  for (const bool is_down : {false, false, true, true})
    image.values = smoothed(image, image.values, is_down, 1);
  const std::vector<float> slow =
      smoothed(image, smoothed(image, image.values, false, 2), false, 4);
  std::vector<float> sizes{0};
  for (std::size_t i = 0; i < slow.size(); ++i) {
    image.values[i] -= slow[i];
    if (i % 7 == 0 && !std::isnan(image.values[i])) sizes.push_back(std::abs(image.values[i]));
  }
  const float limit = 2 * quantile(sizes, 0.995);
  for (float& value : image.values)
    value = std::isnan(value) ? value : std::clamp(value, -limit, limit);
  return image;
}

}  // namespace

std::vector<DetailImage> detail_pyramid(const Problem& problem, const CalibratedViews& views,
                                        std::size_t view, const RotationAxis& axis) {
  const bool are_intensities = !problem.options.line_integrals;
  const Array raw = read_frame(*views.frames, view);
  DetailImage image{{1, 1}, problem.frame[0], problem.columns()};
  image.values.reserve(raw.size());
  for (std::size_t row = 0; row < image.rows; ++row) {
    Numbers line = to_vector<double>(slice(raw, row));
    Tallies ignored;
    views.normalise(view, row, line, ignored);
    image.values.insert(image.values.end(), line.begin(), line.end());
  }
  while (image.columns > finest_columns) image = halved(image);
  if (axis.tilt != 0) {
    const Numbers upright =
        warp_gold(Numbers(image.values.begin(), image.values.end()), {image.rows, image.columns},
                  Warp::of(axis, problem.frame, 1).binned(image.bin), 0, are_intensities);
    image.values.assign(upright.begin(), upright.end());
  }
  std::vector<DetailImage> levels;
  for (;; image = halved(image)) {
    levels.insert(levels.begin(), detail_of(image, are_intensities));
    if (image.columns <= coarsest_columns) return levels;
  }
}

}  // namespace beamcl::tomo
