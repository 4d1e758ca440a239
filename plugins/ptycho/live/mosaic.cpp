#include "ptycho/live/mosaic.hpp"

#include "base/elements.hpp"
#include "base/parallel.hpp"

namespace beamcl::ptycho {
namespace {

using Pixel = std::complex<float>;

// Of the highest coverage. With less, a pixel is not yet known.
constexpr float least_known_coverage = 0.01F;
// A power of two.
constexpr std::ptrdiff_t tile_side = 128;

}  // namespace

struct Mosaic::Tile {
  // Calls visit(index in the tile, index among every `stride`th pixel of the box) where they meet.
  template <class Visit>
  static void overlap(const Corner& corner, const Box& box, std::size_t stride,
                      const Visit& visit) {
    const auto steps_to = [&](std::size_t axis, std::ptrdiff_t offset) {
      const auto place = std::clamp(corner[axis] + offset, box.first[axis], box.end[axis]);
      return ceil_div(static_cast<std::size_t>(place - box.first[axis]), stride);
    };
    const std::size_t columns = ceil_div(box.length(1), stride), first = steps_to(1, 0),
                      end = steps_to(1, tile_side);
    for (std::size_t row = steps_to(0, 0); row < steps_to(0, tile_side); ++row) {
      const std::size_t start =
          (box.first[0] + row * stride - corner[0]) * tile_side + box.first[1] - corner[1];
      for (std::size_t column = first; column < end; ++column)
        visit(start + column * stride, row * columns + column);
    }
  }

  std::array<Pixel, tile_side * tile_side> object{};
  std::array<float, tile_side * tile_side> coverage{};
};

Mosaic::Box Mosaic::Box::joined_with(const Box& other) const {
  return {{std::min(first[0], other.first[0]), std::min(first[1], other.first[1])},
          {std::max(end[0], other.end[0]), std::max(end[1], other.end[1])}};
}

Mosaic::Mosaic(const State& first, const Array& coverage)
    : origin_(first.origin), used_(box_of(first.origin, coverage.shape())) {
  write(used_, first.object.converted(DType::complex64), coverage.converted(DType::float32));
}

Mosaic::Box Mosaic::box_of(const RowColumn& origin, const Shape& shape) const {
  Box box{};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    box.first[axis] = std::lround(origin[axis] - origin_[axis]);
    box.end[axis] = box.first[axis] + static_cast<std::ptrdiff_t>(shape[axis]);
  }
  return box;
}

std::vector<Mosaic::Corner> Mosaic::tiles_under(const Box& box) {
  std::vector<Corner> corners;
  for (std::ptrdiff_t row = box.first[0] & -tile_side; row < box.end[0]; row += tile_side) {
    for (std::ptrdiff_t column = box.first[1] & -tile_side; column < box.end[1];
         column += tile_side)
      corners.push_back({row, column});
  }
  return corners;
}

void Mosaic::read_tile(const Corner& corner, const Box& box, std::size_t stride,
                       Pixels& target) const {
  const auto found = tiles_.find(corner);
  if (found == tiles_.end()) return;
  const Tile& tile = *found->second;
  const auto object = target.object.values<Pixel>();
  const auto coverage = target.coverage.values<float>();
  Tile::overlap(corner, box, stride, [&](std::size_t in_tile, std::size_t in_box) {
    object[in_box] = tile.object[in_tile];
    coverage[in_box] = tile.coverage[in_tile];
  });
}

Mosaic::Pixels Mosaic::read(const Box& box) const {
  Pixels pixels({box.length(0), box.length(1)});
  const std::vector<Corner> corners = tiles_under(box);
  parallel_each(corners.size(), [&](std::size_t i) { read_tile(corners[i], box, 1, pixels); });
  return pixels;
}

void Mosaic::write(const Box& box, const Array& object, const Array& coverage) {
  used_ = used_.joined_with(box);
  const auto values = object.values<Pixel>();
  const auto lights = coverage.values<float>();
  const std::vector<Corner> corners = tiles_under(box);
  for (const Corner& corner : corners) tiles_.try_emplace(corner);
  parallel_each(corners.size(), [&](std::size_t i) {
    auto& place = tiles_.at(corners[i]);
    const auto tile = place ? std::make_shared<Tile>(*place) : std::make_shared<Tile>();
    Tile::overlap(corners[i], box, 1, [&](std::size_t in_tile, std::size_t in_box) {
      tile->object[in_tile] = values[in_box];
      tile->coverage[in_tile] = lights[in_box];
    });
    place = tile;
  });
}

Array Mosaic::patch(const RowColumn& origin, const Shape& shape) const {
  Pixels pixels = read(box_of(origin, shape));
  const auto object = pixels.object.values<Pixel>();
  const auto coverage = pixels.coverage.values<float>();
  std::complex<double> sum;
  double moduli = 0, weights = 0;
  float highest = 0;
  for (std::size_t row = 0; row < shape[0]; row += 4) {
    for (std::size_t i = row * shape[1]; i < (row + 1) * shape[1]; i += 4) {
      sum += coverage[i] * object[i];
      moduli += coverage[i] * std::sqrt(std::norm(object[i]));
      weights += coverage[i];
      highest = std::max(highest, coverage[i]);
    }
  }
  const Pixel mean(weights > 0 ? std::polar(moduli / weights, std::arg(sum)) : 1);
  parallel_for(object.size(), [&](Range some) {
    for (std::size_t i = some.first; i < some.end(); ++i)
      object[i] = coverage[i] > least_known_coverage * highest ? object[i] : mean;
  });
  return pixels.object;
}

// An old pixel keeps the weight of the light that the patch did not have.
Pixel Mosaic::blend(const RowColumn& origin, const Array& object, const Array& coverage) {
  const Box box = box_of(origin, object.shape());
  Pixels pixels = read(box);
  const auto own = pixels.object.values<Pixel>();
  const auto own_coverage = pixels.coverage.values<float>();
  const auto given = object.values<Pixel>();
  const auto given_coverage = coverage.values<float>();
  std::complex<double> turn;
  double old_power = 0, new_power = 0;
  for (std::size_t row = 0; row < box.length(0); row += 4) {
    for (std::size_t i = row * box.length(1); i < (row + 1) * box.length(1); i += 4) {
      const double weight = std::pow(std::min(own_coverage[i], given_coverage[i]), 2);
      turn += weight * std::complex<double>(given[i] * std::conj(own[i]));
      old_power += weight * std::norm(own[i]);
      new_power += weight * std::norm(given[i]);
    }
  }
  const Pixel factor(
      old_power * new_power > 0 ? std::polar(std::sqrt(new_power / old_power), std::arg(turn)) : 1),
      inverse = 1.0F / factor;
  parallel_for(own.size(), [&](Range some) {
    for (std::size_t i = some.first; i < some.end(); ++i) {
      const float light = given_coverage[i] * std::norm(factor);
      own_coverage[i] = std::max(own_coverage[i], light);
      if (light > 0) own[i] += light / own_coverage[i] * (inverse * given[i] - own[i]);
    }
  });
  write(box, pixels.object, pixels.coverage);
  return factor;
}

std::size_t Mosaic::longest_side() const {
  return std::max(used_.length(0), used_.length(1));
}

Arrays Mosaic::images(std::size_t stride) const {
  Pixels pixels({ceil_div(used_.length(0), stride), ceil_div(used_.length(1), stride)});
  const std::vector<Corner> corners = tiles_under(used_);
  parallel_each(corners.size(),
                [&](std::size_t i) { read_tile(corners[i], used_, stride, pixels); });
  const RowColumn origin{origin_[0] + static_cast<double>(used_.first[0]),
                         origin_[1] + static_cast<double>(used_.first[1])};
  return {{"object", pixels.object},
          {"coverage", pixels.coverage},
          {"origin", as_array({origin}).reshaped({2})}};
}

}  // namespace beamcl::ptycho
