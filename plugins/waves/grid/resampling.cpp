#include "waves/grid/resampling.hpp"

namespace beamcl::waves {
namespace {

constexpr std::size_t host_taps = 16;
constexpr std::size_t stencils_in_a_task = 64;

Stencil lagrange(double index, double first, std::size_t taps) {
  Stencil made{static_cast<std::ptrdiff_t>(first), Numbers(taps, 1)};
  double before = 1, after = 1;
  for (std::size_t i = 1; i < taps; ++i) {
    const auto n = static_cast<double>(i);
    const double inverse = 1 / n;
    made.weights[i] *= before *= (index - first - n + 1) * inverse;
    made.weights[taps - 1 - i] *= after *=
        (first + static_cast<double>(taps) - n - index) * inverse;
  }
  return made;
}

double first_tap(double index, std::size_t taps) {
  return std::floor(index) + 1 - static_cast<double>(taps) / 2;
}

// The sum over `cells` cells around the index. It is the difference of the running sum, which is
// known at the cells' edges and is interpolated between them.
Stencil sum_around(double index, double cells, std::size_t count) {
  const auto limit = static_cast<double>(count + host_taps);
  const auto edge = [&](double side) {
    return Stencil::around(std::clamp(index + 0.5 + side * cells, -limit, limit), host_taps);
  };
  const Stencil low = edge(-0.5), high = edge(0.5);
  const auto offset = static_cast<std::size_t>(high.first - low.first);
  Stencil made{low.first, Numbers(offset + host_taps)};
  double above = 0;
  for (std::size_t i = made.weights.size(); i-- > 0;) {
    made.weights[i] = above;
    above += (i >= offset ? high.weights[i - offset] : 0) - (i < host_taps ? low.weights[i] : 0);
  }
  return made;
}

// For values at points: these give the sum over a point's cell.
Stencil from_points(const Stencil& over_cells) {
  constexpr std::array<double, 5> cell{-17 / 5760.0, 308 / 5760.0, 5178 / 5760.0, 308 / 5760.0,
                                       -17 / 5760.0};
  Stencil made{over_cells.first - 2, Numbers(over_cells.weights.size() + 4)};
  for (std::size_t i = 0; i < over_cells.weights.size(); ++i) {
    for (std::size_t j = 0; j < cell.size(); ++j)
      made.weights[i + j] += over_cells.weights[i] * cell[j];
  }
  return made;
}

}  // namespace

Stencil Stencil::around(double index, std::size_t taps) {
  return lagrange(index, first_tap(index, taps), taps);
}

Stencil Stencil::within(double index, std::size_t taps, std::size_t count) {
  return lagrange(index, std::clamp(first_tap(index, taps), 0.0, static_cast<double>(count - taps)),
                  taps);
}

Resampling::Resampling(Of what, const Window& from, std::size_t from_count, const Window& to,
                       std::size_t to_count)
    : from_count_(from_count), stencils_(to_count) {
  const double cells = to.cell(to_count) / from.cell(from_count);
  const auto stencil_at = [&](double index) {
    if (what == Of::intensity) return from_points(sum_around(index, cells, from_count));
    if (what == Of::bins) return sum_around(index, cells, from_count);
    if (what == Of::smooth_values) return Stencil::within(index, 4, from_count);
    Stencil made = Stencil::around(index, host_taps);
    for (double& weight : made.weights) weight *= std::sqrt(cells);
    return made;
  };
  parallel_pieces(to_count, stencils_in_a_task, [&](Range some) {
    for (std::size_t i = some.first; i < some.end(); ++i)
      stencils_[i] = stencil_at(from.index(to.place(i, to_count), from_count));
  });
}

}  // namespace beamcl::waves
