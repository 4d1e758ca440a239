#include "grid_points.hpp"

#include <cmath>
#include <numbers>

#include "complex.cl.hpp"
#include "elements.hpp"
#include "gridding.cl.hpp"
#include "parallel.hpp"

namespace beamcl {
namespace {

constexpr std::size_t points_per_thread = 16384;

// Double precision needs more than doubles here: the cell's number takes some of the digits.
template <class Real>
std::pair<int, std::uint64_t> cell_and_fraction(double radians, std::size_t size,
                                                std::size_t width) {
  const auto cells = static_cast<int>(size);
  const Real turns = radians * (std::numbers::inv_pi_v<Real> / 2);
  const Real whole = std::abs(turns) <= 1 ? 0 : std::trunc(turns);
  // Above zero, so that conversion rounds down.
  const Real t = (turns - whole + Real{2.5}) * cells + (1 - static_cast<Real>(width) / 2);
  const auto cell = static_cast<std::int64_t>(t);
  std::int64_t wrapped = cell;
  while (wrapped >= cells) wrapped -= cells;
  return {static_cast<int>(wrapped),
          static_cast<std::int64_t>((t - static_cast<Real>(cell)) * Real{0x1p56})};
}

}  // namespace

GridPoints::GridPoints(const GridLayout& layout, Points points)
    : layout_(layout), cells_(points.size() / layout.shape.size()), fractions_(points.size()) {
  const std::size_t axes = layout.shape.size();
  std::copy(layout.shape.rbegin(), layout.shape.rend(), sizes_.begin());
  std::fill_n(widths_.begin(), axes, layout.window.width());
  parallel_pieces(count(), points_per_thread, [&](Range part) {
    for (std::size_t i = part.first; i < part.end(); ++i) {
      for (std::size_t axis = 0; axis < axes; ++axis) {
        const double x = points[i * axes + axes - 1 - axis];
        std::tie(cells_[i][axis], fractions_[i * axes + axis]) =
            layout.dtype == DType::complex64
                ? cell_and_fraction<double>(x, sizes_[axis], widths_[axis])
                : cell_and_fraction<long double>(x, sizes_[axis], widths_[axis]);
      }
    }
  });
}

Buffer GridPoints::upload(Device& device, std::size_t entries,
                          const std::function<Entry(std::size_t)>& entry) const {
  const std::size_t axes = layout_.shape.size();
  const std::size_t pitch = axes == 3 ? 4 : axes;
  const auto make = [&]<class Fixed>(Fixed) {
    constexpr Fixed one_cell = Fixed{1} << (8 * sizeof(Fixed) - 8);
    Buffer positions = device.allocate(entries * pitch * sizeof(Fixed));
    device.write_items(positions, entries, pitch * sizeof(Fixed), [&](Range part, void* place) {
      auto* values = static_cast<Fixed*>(place);
      for (std::size_t i = part.first; i < part.end(); ++i, values += pitch) {
        values[pitch - 1] = 0;
        const auto [point, cell] = entry(i);
        for (std::size_t axis = 0; axis < axes; ++axis) {
          const std::uint64_t fraction =
              fractions_[point * axes + axis] >> (64 - 8 * sizeof(Fixed));
          values[axis] = static_cast<Fixed>(cell[axis]) * one_cell + static_cast<Fixed>(fraction);
        }
      }
    });
    return positions;
  };
  return layout_.dtype == DType::complex64 ? make(cl_uint{}) : make(cl_ulong{});
}

Program GridPoints::build(Device& device, Defines defines, bcl_source source) const {
  defines["AXES"] = macro(layout_.shape.size());
  defines["DOUBLE"] = layout_.dtype == DType::complex128;
  const std::string window = layout_.window.macros();
  return {
      device, defines, {kernels::complex, {"window", window.c_str()}, kernels::gridding, source}};
}

}  // namespace beamcl
