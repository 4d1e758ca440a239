#include "tomo/files/slice_picture.hpp"

#include "base/elements.hpp"
#include "plot/plot.hpp"

namespace beamcl::tomo {
namespace {

constexpr std::size_t least_rows_for_sections = 16;
constexpr std::size_t most_tried_panels = 64;
// A wrong centre shows only in single pixels.
constexpr std::size_t tried_side = 400;

Array square_of(const Array& image, const Shape& corner, std::size_t side) {
  std::vector<float> values;
  for (std::size_t row = corner[0]; row < corner[0] + side; ++row) {
    const auto line = image.values<float>().subspan(row * image.shape()[1] + corner[1], side);
    values.insert(values.end(), line.begin(), line.end());
  }
  return to_array(values, {side, side});
}

// Of nine around the middle, the square whose values vary most.
Shape busiest_corner(const Array& image, std::size_t side) {
  const std::size_t room = image.shape()[0] - side;
  std::pair<double, Shape> best{-1, {}};
  for (std::size_t i = 0; i < 9; ++i) {
    const Shape corner{room * (1 + i / 3) / 4, room * (1 + i % 3) / 4};
    const Numbers values = to_vector<double>(square_of(image, corner, side));
    double changes = 0;
    for (std::size_t k = 4; k < values.size(); ++k)
      changes += std::pow(values[k] - values[k - 4], 2);
    best = std::max(best, {changes, corner});
  }
  return best.second;
}

}  // namespace

void SlicePicture::take_tried(std::size_t number, const Array& image) {
  if (number % ceil_div(problem_.results(), most_tried_panels) != 0) return;
  const std::size_t side = std::min(image.shape()[0], tried_side);
  const Array values = as_type(image, DType::float32);
  if (corner_.empty()) corner_ = busiest_corner(values, side);
  panels_.emplace_back(
      fmt::format("center {:g}", problem_.detector_column(problem_.tried_centres()[number])),
      square_of(values, corner_, side));
}

void SlicePicture::take(Range rows, const Array& images) {
  if (!problem_.options.try_centers.empty()) {
    for (std::size_t i = 0; i < rows.count; ++i) take_tried(rows.first + i, slice(images, i));
    return;
  }
  if (const std::size_t middle = problem_.rows.count / 2; rows.first <= middle) {
    const std::size_t shown = std::min(middle, rows.end() - 1);
    panels_ = {{fmt::format("row {}", (problem_.rows.first + shown) * problem_.bin[0]),
                slice(images, shown - rows.first).converted(DType::float32)}};
  }
  if (!problem_.makes_slices() || problem_.rows.count < least_rows_for_sections) return;
  const std::size_t size = images.shape()[1];
  with_element_type(images.dtype(), [&]<class T>(T) {
    for (std::size_t i = 0; i < rows.count * size; ++i) {
      const T* const own = &images.values<T>()[i / size * size * size];
      sections_[0].push_back(static_cast<float>(std::real(own[size / 2 * size + i % size])));
      sections_[1].push_back(static_cast<float>(std::real(own[i % size * size + size / 2])));
    }
  });
}

std::string SlicePicture::png(const Result& result) const {
  std::optional<std::array<double, 2>> metres;
  if (problem_.options.pixel_size && problem_.makes_slices())
    metres.emplace().fill(*problem_.options.pixel_size / problem_.options.magnification);
  auto panels = panels_;
  for (std::size_t axis = 0; axis < 2 && !sections_[axis].empty(); ++axis) {
    const std::size_t size = panels[0].second.shape()[0];
    panels.emplace_back(fmt::format("upright, at {} = {}", axis == 0 ? 'y' : 'x', size / 2),
                        to_array(sections_[axis], {sections_[axis].size() / size, size}));
  }
  const bool has_curve = result.arrays.contains("fsc") && panels.size() <= 3;
  const auto count = static_cast<int>(panels.size());
  const int across = count <= 4 ? count : static_cast<int>(std::ceil(std::sqrt(count)));
  Plot plot(across + (has_curve ? 2 : 0), (count + across - 1) / across);
  for (const auto& [title, image] : panels) plot.add_image(title, image, metres, Colours::grey);
  if (has_curve)
    plot.add_wide_curve("Fourier shell correlation",
                        to_vector<double>(slice(with_axes_reversed(result.arrays.at("fsc"), 2), 1)),
                        {"cycles a pixel", 0, 0.5});
  return plot.png();
}

}  // namespace beamcl::tomo
