// Kaiser-Bessel gridding and inverse gridding, between scattered points and a periodic grid.
// Each is the other's adjoint. Neither uses atomics, so results repeat bit for bit.
#pragma once

#include <optional>

#include "device/program.hpp"
#include "ops/nufft/kaiser_bessel.hpp"

namespace beamcl {

struct GridLayout {
  // 1 to 3 axes in C order, each a multiple of 4 and at least twice the window's width.
  Shape shape;
  KaiserBessel window;
  // The most vectors of values in one call.
  std::size_t batch = 1;
  DType dtype = DType::complex64;
  // Bisects the regions of most work. Without it all are equal tiles.
  bool balanced = true;
};

// Points are (count, axes) in radians, with period 2 pi. Cell 0 is at -pi.
using Points = std::span<const double>;

// grid[cell] = sum over points of window(cell - point) values[point]
class Spreader {
 public:
  Spreader(Device& device, const GridLayout& layout, Points points);

  // Enqueues `count` vectors, from (count, points) to (count, cells).
  void operator()(const Buffer& values, const Buffer& grid, std::size_t count);

 private:
  std::array<std::size_t, 3> sizes_;
  std::size_t points_;
  std::size_t entries_;
  std::size_t vectors_;
  std::size_t group_size_;
  std::size_t patch_rows_;
  std::size_t region_count_;
  std::size_t shared_count_;
  std::size_t slots_;
  std::size_t list_group_size_;
  Buffer order_;
  Buffer starts_;
  Buffer positions_;
  Buffer regions_;
  Buffer shared_;
  Buffer sorted_;
  Buffer partials_;
  std::optional<Kernel> sort_values_;
  std::optional<Kernel> spread_;
  std::optional<Kernel> add_parts_;
};

// values[point] = sum over cells of window(cell - point) grid[cell]
class Interpolator {
 public:
  Interpolator(Device& device, const GridLayout& layout, Points points);

  void operator()(const Buffer& grid, const Buffer& values, std::size_t count);

 private:
  std::array<std::size_t, 3> sizes_;
  std::size_t points_;
  std::size_t group_size_;
  std::size_t region_count_;
  Buffer order_;
  Buffer positions_;
  Buffer regions_;
  std::optional<Kernel> interpolate_;
};

}  // namespace beamcl
