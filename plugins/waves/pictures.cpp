#include "waves/pictures.hpp"

#include <numeric>

#include "base/parallel.hpp"

namespace beamcl::waves {

Picture picture_of(const std::vector<float>& image, const Plan& plan, const Screen& screen) {
  const auto [columns, rows] = plan.counts;
  Picture made{{Profile{plan.screen[0], Numbers(columns)}, Profile{plan.screen[1], Numbers(rows)}}};
  const std::vector<Range> bands = pieces({0, rows}, 128);
  std::vector<Numbers> of_bands(bands.size(), Numbers(columns));
  parallel_each(bands.size(), [&](std::size_t band) {
    for (std::size_t row = bands[band].first; row < bands[band].end(); ++row) {
      const auto own = std::span(image).subspan(row * plan.counts[0], plan.counts[0]);
      std::ranges::transform(of_bands[band], own, of_bands[band].begin(), std::plus());
      made.profiles[1].powers[row] = std::reduce(own.begin(), own.end(), 0.0);
    }
  });
  for (const Numbers& band : of_bands)
    std::ranges::transform(made.profiles[0].powers, band, made.profiles[0].powers.begin(),
                           std::plus());
  const Stencil column = made.profiles[0].middle(), row = made.profiles[1].middle();
  for (std::size_t i = 0; i < columns; ++i)
    made.profiles[0].cut.push_back(row.of(&image[i], rows, columns));
  for (std::size_t i = 0; i < rows; ++i)
    made.profiles[1].cut.push_back(column.of(&image[i * columns], columns));
  screen.frame(made);
  made.image = resampled(Resampling::Of::intensity, image, plan.screen, plan.counts, made.windows,
                         made.counts);
  return made;
}

Picture picture_of(const Factors& factors, const Plan& plan, const Screen& screen) {
  auto rows = intensity_factors(factors);
  const std::size_t count = rows[0].size() / plan.counts[0];
  Picture made;
  // `weight_of` takes a row of the other axis.
  const auto weighted_rows = [&](std::size_t axis, const auto& weight_of) {
    const std::size_t points = plan.counts[axis], others = plan.counts[1 - axis];
    Numbers sum(points);
    for (std::size_t row = 0; row < count; ++row) {
      const double weight = weight_of(std::span(rows[1 - axis]).subspan(row * others, others));
      for (std::size_t i = 0; i < points; ++i) sum[i] += weight * rows[axis][row * points + i];
    }
    return sum;
  };
  for (std::size_t axis = 0; axis < 2; ++axis)
    made.profiles[axis] = {plan.screen[axis], weighted_rows(axis, [](auto other) {
                             return std::reduce(other.begin(), other.end(), 0.0);
                           })};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const Stencil middle = made.profiles[1 - axis].middle();
    made.profiles[axis].cut =
        weighted_rows(axis, [&](auto other) { return middle.of(other.data(), other.size()); });
  }
  screen.frame(made);
  for (std::size_t axis = 0; axis < 2; ++axis)
    rows[axis] = Resampling(Resampling::Of::intensity, plan.screen[axis], plan.counts[axis],
                            made.windows[axis], made.counts[axis])(rows[axis]);
  const std::size_t columns = made.counts[0];
  made.image.resize(columns * made.counts[1]);
  parallel_each(made.counts[1], [&](std::size_t z) {
    for (std::size_t row = 0; row < count; ++row) {
      const float factor = rows[1][row * made.counts[1] + z];
      for (std::size_t x = 0; x < columns; ++x)
        made.image[z * columns + x] += factor * rows[0][row * columns + x];
    }
  });
  return made;
}

}  // namespace beamcl::waves
