#include "physics/detector/distortion.hpp"

#include <cmath>
#include <utility>

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"

namespace beamcl {
namespace {

// A value as a weighted sum of up to four neighbouring samples or coefficients.
struct Stencil {
  std::size_t first = 0;
  std::size_t count = 4;
  std::array<double, 4> weights{1};
};

// The cubic B-splines that are not zero at a place, by de Boor's recurrence. Beyond the knots, the
// edge's value holds.
Stencil spline_stencil(const std::vector<double>& knots, double place) {
  place = std::clamp(place, knots[3], knots[knots.size() - 4]);
  const auto last = static_cast<std::size_t>(
      std::upper_bound(knots.begin() + 4, knots.end() - 4, place) - knots.begin() - 1);
  Stencil stencil{last - 3};
  for (std::size_t degree = 1; degree <= 3; ++degree) {
    double carried = 0;
    for (std::size_t i = 0; i < degree; ++i) {
      const double right = knots[last + i + 1];
      const double left = knots[last + i + 1 - degree];
      const double part = right > left ? stencil.weights.at(i) / (right - left) : 0;
      stencil.weights.at(i) = carried + (right - place) * part;
      carried = (place - left) * part;
    }
    stencil.weights.at(degree) = carried;
  }
  return stencil;
}

// Linear, between samples at 0, 1, ... and beyond them.
Stencil map_stencil(std::size_t samples, double place) {
  if (samples == 1) return {0, 1};
  const double first = std::clamp(std::floor(place), 0.0, static_cast<double>(samples - 2));
  return {static_cast<std::size_t>(first), 2, {first + 1 - place, place - first}};
}

struct Table {
  std::span<const double> values;
  std::size_t row_step;
  std::size_t column_step;
  std::size_t columns;
};

Array apply_stencils(const Table& table, const std::vector<Stencil>& rows,
                     const std::vector<Stencil>& columns) {
  Array result(DType::float64, {rows.size(), columns.size()});
  parallel_for(rows.size(), [&](Range part) {
    std::vector<double> line(table.columns);
    for (std::size_t row = part.first; row < part.end(); ++row) {
      const Stencil& down = rows[row];
      for (std::size_t j = 0; j < line.size(); ++j) {
        line[j] = 0;
        for (std::size_t k = 0; k < down.count; ++k) {
          line[j] += down.weights[k] *
                     table.values[(down.first + k) * table.row_step + j * table.column_step];
        }
      }
      double* target = result.values<double>().data() + row * columns.size();
      for (const Stencil& across : columns) {
        for (std::size_t k = 0; k < across.count; ++k) {
          *target += across.weights[k] * line[across.first + k];
        }
        ++target;
      }
    }
  });
  return result;
}

template <class MakeStencil>
std::vector<Stencil> stencils_along(std::size_t pixels, bool edges, const MakeStencil& make) {
  std::vector<Stencil> stencils;
  for (std::size_t i = 0; i < pixels + (edges ? 1 : 0); ++i) {
    stencils.push_back(make(static_cast<double>(i) + (edges ? 0 : 0.5)));
  }
  return stencils;
}

Array checked_map(const Arrays& arrays, const std::string& name, const Shape& shape) {
  if (!arrays.contains(name)) fail<UsageError>("{} is missing: give both displacement maps", name);
  Array map = arrays.at(name).converted(DType::float64);
  const Shape corners{shape[0] + 1, shape[1] + 1};
  if (map.shape() != shape && map.shape() != corners) {
    fail<DataError>("{} has the shape {}; expected the frames' {}, or {} for the corners", name,
                    shape_text(map.shape()), shape_text(shape), shape_text(corners));
  }
  for (const double value : map.values<double>()) {
    if (!std::isfinite(value)) fail<DataError>("{} holds {}; expected pixels", name, value);
  }
  return map;
}

}  // namespace

std::vector<Input> Distortion::inputs() {
  constexpr auto optional = Input::Role::optional_setup;
  return {{"spline", optional, "The numbers of a Fit2D spline file, in order"},
          {"displacement_x", optional,
           "Pixels to add to the column of each pixel's centre, or of each corner"},
          {"displacement_y", optional, "Likewise for the row"}};
}

std::vector<std::string> Distortion::input_names() {
  std::vector<std::string> names;
  for (const Input& input : inputs()) names.push_back(input.name);
  return names;
}

std::optional<Distortion> Distortion::from(const Arrays& arrays, const Shape& shape) {
  const bool has_maps = arrays.contains("displacement_x") || arrays.contains("displacement_y");
  if (!has_maps && !arrays.contains("spline")) return std::nullopt;
  if (has_maps && arrays.contains("spline")) {
    throw UsageError("give a spline or displacement maps, not both");
  }
  Distortion made;
  made.shape_ = shape;
  if (has_maps) {
    made.maps_ = {checked_map(arrays, "displacement_x", shape),
                  checked_map(arrays, "displacement_y", shape)};
  } else {
    made.read_spline(arrays.at("spline"));
  }
  return made;
}

// The valid region, the grid spacing and the pixel size; then for x and for y, the numbers of
// knots, the knots and the coefficients.
void Distortion::read_spline(const Array& numbers) {
  const auto all = to_vector<double>(numbers);
  auto next = all.begin();
  const auto take = [&](double count) {
    if (!(count >= 0 && count <= static_cast<double>(all.end() - next))) {
      fail<DataError>("spline: it ends too soon, after {} numbers", all.size());
    }
    const auto first = std::exchange(next, next + static_cast<std::ptrdiff_t>(count));
    if (!std::all_of(first, next, [](double value) { return std::isfinite(value); })) {
      throw DataError("spline: it holds NaN or infinity");
    }
    return std::vector(first, next);
  };
  const std::vector<double> head = take(7);
  pixel_size_ = {head[6] * 1e-6, head[5] * 1e-6};
  for (Surface& surface : surfaces_) {
    const std::vector<double> knots = take(2);
    surface = {take(knots[0]), take(knots[1]), take((knots[0] - 4) * (knots[1] - 4))};
    for (const auto* list : {&surface.x_knots, &surface.y_knots}) {
      if (list->size() >= 8 && std::is_sorted(list->begin(), list->end())) continue;
      throw DataError("spline: expected at least 8 knots along each axis, in rising order");
    }
  }
  if (next != all.end()) fail<DataError>("spline: {} numbers too many", all.end() - next);
  // Fit2D may count from 1.
  if (std::abs(head[3] - static_cast<double>(shape_[0])) > 1 ||
      std::abs(head[2] - static_cast<double>(shape_[1])) > 1) {
    fail<DataError>("the spline is for frames of shape ({}, {}), but they have {}", head[3],
                    head[2], shape_text(shape_));
  }
}

Displacement Distortion::on_grid(bool row_edges, bool column_edges, Mirror mirror) const {
  const auto from_spline = [&](const Surface& surface) {
    const auto along = [](const auto& knots, std::size_t pixels, bool edges, bool is_mirrored) {
      return stencils_along(pixels, edges, [&](double place) {
        return spline_stencil(knots, is_mirrored ? static_cast<double>(pixels) - place : place);
      });
    };
    return apply_stencils(
        {surface.coefficients, 1, surface.y_knots.size() - 4, surface.x_knots.size() - 4},
        along(surface.y_knots, shape_[0], row_edges, mirror.rows),
        along(surface.x_knots, shape_[1], column_edges, mirror.columns));
  };
  const auto from_map = [&](const Array& map, bool is_mirrored) {
    const double offset = map.shape() == shape_ ? 0.5 : 0;
    const auto along = [&](std::size_t axis, bool edges) {
      return stencils_along(shape_[axis], edges, [&](double place) {
        Stencil stencil = map_stencil(map.shape()[axis], place - offset);
        for (double& weight : stencil.weights) weight *= is_mirrored && axis == 0 ? -1 : 1;
        return stencil;
      });
    };
    return apply_stencils({map.values<double>(), map.shape()[1], 1, map.shape()[1]},
                          along(0, row_edges), along(1, column_edges));
  };
  if (maps_) return {from_map(maps_->x, mirror.columns), from_map(maps_->y, mirror.rows)};
  return {from_spline(surfaces_[0]), from_spline(surfaces_[1])};
}

Displacement Distortion::at_corners(Mirror mirror) const {
  return on_grid(true, true, mirror);
}

Displacement Distortion::at_centres(Mirror mirror) const {
  return on_grid(false, false, mirror);
}

Array Distortion::area_factors(Mirror mirror) const {
  const Array left_and_right = on_grid(false, true, mirror).x;
  const Array top_and_bottom = on_grid(true, false, mirror).y;
  const auto x = left_and_right.values<double>();
  const auto y = top_and_bottom.values<double>();
  const std::size_t columns = shape_[1];
  Array factors(DType::float64, shape_);
  const auto values = factors.values<double>();
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t left = i + i / columns;
    values[i] = (1 + (mirror.columns ? -1 : 1) * (x[left + 1] - x[left])) *
                (1 + (mirror.rows ? -1 : 1) * (y[i + columns] - y[i]));
  }
  return factors;
}

}  // namespace beamcl
