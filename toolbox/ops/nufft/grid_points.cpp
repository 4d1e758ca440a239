#include "ops/nufft/grid_points.hpp"

#include <bit>
#include <cmath>

#include "base/avx2_dispatch.hpp"
#include "base/double_double.hpp"
#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "kernels/ops/complex.cl.hpp"
#include "kernels/ops/nufft/gridding.cl.hpp"

namespace beamcl {
namespace {

constexpr std::size_t points_per_thread = 8192;

// Modulo 1, in units of 2^-64. A double would lose to the cell's number some digits that double
// precision needs.
std::uint64_t fixed_turns(double radians) {
  const DoubleDouble turns = DoubleDouble{radians} * turns_per_radian;
  // By an addition that leaves it in the last bits: vectors have no such conversion.
  const auto whole = [](double x) {
    return std::bit_cast<std::uint64_t>(x + 0x1.8p52) - std::bit_cast<std::uint64_t>(0x1.8p52);
  };
  const auto fixed = [&](double part) {
    const double scaled = (part - std::nearbyint(part)) * 0x1p32;
    return (whole(scaled) << 32) + whole((scaled - std::nearbyint(scaled)) * 0x1p32);
  };
  return fixed(turns.high) + fixed(turns.low);
}

// The first cell under the window, and the position in units of 2^-56 cells, modulo 256 cells.
std::pair<int, std::uint64_t> locate(std::uint64_t turns, std::size_t cells, std::size_t width) {
  __extension__ using Wide = unsigned __int128;
  constexpr std::uint64_t half = std::uint64_t{1} << 63;
  Wide t = Wide{turns + half} * cells + Wide{2 * cells + 2 - width} * half;
  while (t >> 64 >= cells) t -= Wide{cells} << 64;
  return {static_cast<int>(t >> 64), static_cast<std::uint64_t>(t >> 8)};
}

}  // namespace

GridPoints::GridPoints(const GridLayout& layout, Points points)
    : layout_(layout), cells_(points.size() / layout.shape.size()), positions_(points.size()) {
  const std::size_t axes = layout.shape.size();
  std::copy(layout.shape.rbegin(), layout.shape.rend(), sizes_.begin());
  std::fill_n(widths_.begin(), axes, layout.window.width());
  parallel_pieces(count(), points_per_thread, [&](Range part) {
    with_avx2([&, from = points.data(), to = positions_.data()] {
      for (std::size_t i = part.first * axes, end = part.end() * axes; i < end; ++i)
        to[i] = fixed_turns(from[i]);
    });
    if (axes == 1) locate_points<1>(part);
    if (axes == 2) locate_points<2>(part);
    if (axes == 3) locate_points<3>(part);
  });
}

template <std::size_t Axes>
void GridPoints::locate_points(Range part) {
  const Triple sizes = sizes_;
  const std::size_t width = widths_[0];
  std::uint64_t* own = &positions_[part.first * Axes];
  for (Cell& cell : std::span(cells_).subspan(part.first, part.count)) {
    std::array<std::uint64_t, Axes> turns;
    std::reverse_copy(own, own + Axes, turns.begin());
    cell = {};
    for (std::size_t axis = 0; axis < Axes; ++axis)
      std::tie(cell[axis], *own++) = locate(turns[axis], sizes[axis], width);
  }
}

std::uint64_t GridPoints::position(const Entry& copy, std::size_t axis) const {
  const auto shift = static_cast<std::uint64_t>(copy.cell[axis] - cells_[copy.point][axis]);
  return positions_[copy.point * layout_.shape.size() + axis] + (shift << 56);
}

Buffer GridPoints::upload(Device& device, std::span<const std::uint32_t> order,
                          std::span<const Entry> copies) const {
  const std::size_t axes = layout_.shape.size();
  const std::size_t pitch = axes == 3 ? 4 : axes;
  const auto make = [&]<class Fixed>(Fixed) {
    Buffer sorted = device.allocate(order.size() * pitch * sizeof(Fixed));
    device.write_items(sorted, order.size(), pitch * sizeof(Fixed), [&](Range part, void* place) {
      auto* values = static_cast<Fixed*>(place);
      for (std::size_t i = part.first; i < part.end(); ++i, values += pitch) {
        // Nearly every point is a cache miss.
        const std::size_t soon = order[std::min(i + 32, order.size() - 1)];
        __builtin_prefetch(&positions_[std::min(soon, count() - 1) * axes]);
        values[pitch - 1] = 0;
        for (std::size_t axis = 0; axis < axes; ++axis) {
          const std::uint64_t found = order[i] < count()
                                          ? positions_[order[i] * axes + axis]
                                          : position(copies[order[i] - count()], axis);
          values[axis] = static_cast<Fixed>(found >> (64 - 8 * sizeof(Fixed)));
        }
      }
    });
    return sorted;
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
