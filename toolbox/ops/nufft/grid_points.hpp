// Points on a grid, in the form that kernels/ops/nufft/gridding.cl describes. Axes here are x, y,
// z: the reverse of C order, and filled up to three.
#pragma once

#include "base/memory/large_vector.hpp"
#include "base/partition.hpp"
#include "ops/nufft/gridding.hpp"

namespace beamcl {

using Triple = std::array<std::size_t, 3>;
using Cell = std::array<int, 3>;

// Along each axis, the first cell that the window covers; the grid wraps beyond it.
class GridPoints {
 public:
  GridPoints(const GridLayout& layout, Points points);

  std::size_t count() const { return cells_.size(); }
  const Triple& sizes() const { return sizes_; }
  // 1 along the axes that the grid lacks.
  const Triple& widths() const { return widths_; }
  const Cell& cell(std::size_t point) const { return cells_[point]; }

  struct Entry {
    std::uint32_t point;
    // cell(point), or that less a period.
    Cell cell;
  };
  // Uploads the positions in this order. Indices from count() on stand for the copies.
  Buffer upload(Device& device, std::span<const std::uint32_t> order,
                std::span<const Entry> copies = {}) const;
  // With gridding.cl before `source`.
  Program build(Device& device, Defines defines, bcl_source source) const;

 private:
  // From the turns that positions_ holds at first, in the points' order of axes.
  template <std::size_t Axes>
  void locate_points(Range part);
  std::uint64_t position(const Entry& copy, std::size_t axis) const;

  const GridLayout& layout_;
  Triple sizes_{1, 1, 1};
  Triple widths_{1, 1, 1};
  LargeVector<Cell> cells_;
  // (point, axis), in units of 2^-56 cells, modulo 256 cells.
  LargeVector<std::uint64_t> positions_;
};

}  // namespace beamcl
