#include <bit>

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "kernels/ops/nufft/interpolate.cl.hpp"
#include "ops/nufft/grid_points.hpp"
#include "ops/nufft/key_sort.hpp"

namespace beamcl {
namespace {

// As in interpolate.cl.
struct PointRegion {
  Cell corner;
  Cell extent;
  cl_int first;
  cl_int end;
};

struct LocalTiles {
  // The cells where a tile's points start, and those with the halo.
  Triple sides;
  Triple covered;
  bool is_local;
};

LocalTiles choose_tiling(const Device& device, const GridLayout& layout, const Triple& widths) {
  const std::array<Triple, 3> usual{{{128, 1, 1}, {32, 32, 1}, {16, 8, 8}}};
  LocalTiles tiling{usual.at(layout.shape.size() - 1)};
  while (true) {
    std::size_t bytes = element_bytes(layout.dtype);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      bytes *= tiling.covered[axis] =
          tiling.sides[axis] + widths[axis] - 1 + (axis == 0 && device.is_cpu() ? 3 : 0);
    }
    tiling.is_local = bytes < device.info().local_memory;
    std::size_t& longest = *std::ranges::max_element(tiling.sides);
    if (tiling.is_local || longest == 4) return tiling;
    longest /= 2;
  }
}

class PointBalancer {
 public:
  PointBalancer(const GridPoints& points, std::span<std::uint32_t> order, std::size_t most_points)
      : points_(points), order_(order), most_points_(most_points) {}

  // Bisects the box, and at last the list, until no region has too many points.
  void add(std::span<std::uint32_t> members, std::vector<PointRegion>& regions) const {
    if (members.empty()) return;
    Cell low = points_.cell(members[0]);
    Cell extent = low;
    for (const std::uint32_t point : members) {
      for (std::size_t axis = 0; axis < 3; ++axis) {
        low[axis] = std::min(low[axis], points_.cell(point)[axis]);
        extent[axis] = std::max(extent[axis], points_.cell(point)[axis]);
      }
    }
    for (std::size_t axis = 0; axis < 3; ++axis) extent[axis] -= low[axis];
    const auto longest = std::ranges::max_element(extent) - extent.begin();
    if (members.size() > most_points_) {
      const auto is_low = [&](std::uint32_t point) {
        return points_.cell(point)[longest] <= low[longest] + extent[longest] / 2;
      };
      const std::size_t half =
          extent[longest] == 0
              ? members.size() / 2
              : std::stable_partition(members.begin(), members.end(), is_low) - members.begin();
      add(members.first(half), regions);
      return add(members.subspan(half), regions);
    }
    for (std::size_t axis = 0; axis < 3; ++axis)
      extent[axis] += static_cast<int>(points_.widths()[axis]);
    const auto first = static_cast<cl_int>(members.data() - order_.data());
    regions.push_back({low, extent, first, first + static_cast<cl_int>(members.size())});
  }

 private:
  const GridPoints& points_;
  std::span<std::uint32_t> order_;
  std::size_t most_points_;
};

// Deals the points out so that neighbouring work-items read different banks of local memory.
void avoid_bank_conflicts(const GridPoints& points, const Triple& pitches,
                          std::span<std::uint32_t> members) {
  std::array<std::uint64_t, 16> dealt{};
  std::vector<std::uint64_t> turns;
  for (const std::uint32_t point : members) {
    const Cell& cell = points.cell(point);
    const std::size_t bank = ((cell[2] * pitches[1] + cell[1]) * pitches[0] + cell[0]) % 16;
    turns.push_back((16 * dealt[bank]++ + bank) << 32 | point);
  }
  std::ranges::sort(turns);
  std::ranges::copy(turns, members.begin());
}

KeyOrder sort_by_tile(const GridPoints& points, const Triple& sides) {
  Triple tiles{};
  for (std::size_t axis = 0; axis < 3; ++axis)
    tiles[axis] = ceil_div(points.sizes()[axis], sides[axis]);
  std::vector<std::uint32_t> keys(points.count());
  parallel_for(keys.size(), [&](Range part) {
    for (std::size_t i = part.first; i < part.end(); ++i) {
      for (std::size_t axis = 3; axis-- > 0;) {
        keys[i] = keys[i] * tiles[axis] + (points.cell(i)[axis] >> std::countr_zero(sides[axis]));
      }
    }
  });
  return sort_by_key(keys, tiles[0] * tiles[1] * tiles[2]);
}

}  // namespace

Interpolator::Interpolator(Device& device, const GridLayout& layout, Points points) {
  const GridPoints located(layout, points);
  const LocalTiles tiling = choose_tiling(device, layout, located.widths());
  sizes_ = located.sizes();
  points_ = located.count();
  group_size_ = device.is_cpu() ? 1 : device.group_size(128);

  KeyOrder sorted = sort_by_tile(located, tiling.sides);
  const std::span order(sorted.order);
  const std::size_t most_points = device.is_cpu() ? 16384 : 1024;
  const PointBalancer balancer(located, order, layout.balanced ? most_points : SIZE_MAX);
  std::vector<std::vector<PointRegion>> found(sorted.starts.size() - 1);
  // Dealing scatters the results, which costs more than the conflicts of a narrow window.
  const bool has_banks = tiling.is_local && !device.is_cpu() && layout.window.width() > 4;
  parallel_pieces(found.size(), 16, [&](Range part) {
    for (std::size_t i = part.first; i < part.end(); ++i) {
      balancer.add(order.subspan(sorted.starts[i], sorted.starts[i + 1] - sorted.starts[i]),
                   found[i]);
      for (const PointRegion& region : found[i]) {
        if (!has_banks) break;
        avoid_bank_conflicts(located, tiling.covered,
                             order.subspan(region.first, region.end - region.first));
      }
    }
  });
  std::vector<PointRegion> regions;
  for (const auto& some : found) regions.insert(regions.end(), some.begin(), some.end());
  region_count_ = regions.size();
  regions_ = device.allocate_copy(regions);
  order_ = device.allocate_copy(sorted.order);
  positions_ = located.upload(device, order);
  const Defines defines{{"TILED", tiling.is_local},           {"ON_CPU", device.is_cpu()},
                        {"TILE_X", macro(tiling.covered[0])}, {"TILE_Y", macro(tiling.covered[1])},
                        {"TILE_Z", macro(tiling.covered[2])}, {"GROUP", macro(group_size_)}};
  interpolate_ = located.build(device, defines, kernels::interpolate).kernel("interpolate");
}

void Interpolator::operator()(const Buffer& grid, const Buffer& values, std::size_t count) {
  (*interpolate_)({{region_count_, count}, group_size_}, regions_, positions_, order_, grid,
                  points_, values, sizes_[0], sizes_[1], sizes_[2]);
}

}  // namespace beamcl
