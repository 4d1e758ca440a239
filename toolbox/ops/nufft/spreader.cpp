#include <bit>
#include <utility>

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "kernels/ops/nufft/spread.cl.hpp"
#include "ops/nufft/grid_points.hpp"
#include "ops/nufft/key_sort.hpp"

namespace beamcl {
namespace {

// As in spread.cl.
struct PatchRegion {
  std::array<cl_int, 3> corner{};
  std::array<cl_uchar, 3> bits{};
  cl_uchar all_bits = 0;
  cl_int part = 0;
  cl_int parts = 1;
  cl_int slot = 0;
  cl_int spare = 0;
};

// The points, sorted as spread.cl wants them. One that reaches past the grid's end is there again
// a period earlier, so kernels never wrap.
class PatchBins {
  using Copies = std::vector<GridPoints::Entry>;

 public:
  PatchBins(const GridPoints& points, const Triple& patch, std::size_t bin_y)
      : points_(points), patch_(patch), bin_{1, bin_y, patch[2]} {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      before_[axis] = ceil_div(points.widths()[axis] - 1, bin_[axis]);
      counts_[axis] = points.sizes()[axis] / bin_[axis] + before_[axis];
    }
    std::vector<Copies> found(core_count());
    parallel_each(found.size(), [&](std::size_t part) {
      const Range own = even_part(points.count(), found.size(), part);
      Copies copies;
      for (std::size_t point = own.first; point < own.end(); ++point) add_copies(point, copies);
      found[part] = std::move(copies);
    });
    for (const Copies& some : found) copies_.insert(copies_.end(), some.begin(), some.end());
    LargeVector<std::uint32_t> keys(points.count() + copies_.size());
    if (keys.size() > INT32_MAX) fail<DataError>("{} points are too many", points.count());
    const std::array shifts{std::countr_zero(bin_[1]), std::countr_zero(bin_[2])};
    parallel_for(keys.size(), [&](Range part) {
      for (std::size_t i = part.first; i < part.end(); ++i) {
        const Cell cell = unsorted(i).cell;
        keys[i] = key(cell[0] + before_[0], (cell[1] >> shifts[0]) + before_[1],
                      (cell[2] >> shifts[1]) + before_[2]);
      }
    });
    sorted_ = sort_by_key(keys, counts_[0] * counts_[1] * counts_[2]);
  }

  std::size_t entries() const { return sorted_.order.size(); }
  GridPoints::Entry entry(std::size_t index) const { return unsorted(sorted_.order[index]); }
  Buffer upload_positions(Device& device) const {
    return points_.upload(device, sorted_.order, copies_);
  }
  const LargeVector<std::uint32_t>& starts() const { return sorted_.starts; }
  // The bins that reach a patch.
  std::size_t reaching(std::size_t axis) const { return before_[axis] + patch_[axis] / bin_[axis]; }
  std::size_t patches(std::size_t axis) const { return points_.sizes()[axis] / patch_[axis]; }
  const Triple& patch() const { return patch_; }

  std::size_t visits(std::size_t x, std::size_t y, std::size_t z) const {
    std::size_t total = 0;
    for (std::size_t plane = 0; plane < reaching(2); ++plane) {
      for (std::size_t run = 0; run < reaching(1); ++run) {
        const std::size_t first = key(x * patch_[0], y * patch_[1] / bin_[1] + run, z + plane);
        total += starts()[first + reaching(0)] - starts()[first];
      }
    }
    return total;
  }

 private:
  std::size_t key(std::size_t x, std::size_t y, std::size_t z) const {
    return (z * counts_[1] + y) * counts_[0] + x;
  }

  GridPoints::Entry unsorted(std::uint32_t index) const {
    if (index < points_.count()) return {index, points_.cell(index)};
    return copies_[index - points_.count()];
  }

  void add_copies(std::uint32_t point, Copies& copies) const {
    const std::size_t first = copies.size();
    const Cell& cell = points_.cell(point);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (cell[axis] + points_.widths()[axis] <= points_.sizes()[axis]) continue;
      const std::size_t end = copies.size();
      for (std::size_t i = first; i <= end; ++i) {
        GridPoints::Entry copy = i < end ? copies[i] : GridPoints::Entry{point, cell};
        copy.cell[axis] -= static_cast<int>(points_.sizes()[axis]);
        copies.push_back(copy);
      }
    }
  }

  const GridPoints& points_;
  Triple patch_;
  Triple bin_;
  Triple before_{};
  Triple counts_{};
  Copies copies_;
  KeyOrder sorted_;
};

struct Balance {
  std::size_t group_size;
  // The visits that a work-item makes to one patch before its region is bisected.
  std::size_t most_visits;
  // And before one patch is cut into parts.
  std::size_t most_visits_alone;
};

std::size_t busiest_patch(const PatchBins& bins, const PatchRegion& region) {
  Triple end{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    end[axis] =
        std::min<std::size_t>(region.corner[axis] + (1 << region.bits[axis]), bins.patches(axis));
  }
  std::size_t most = 0;
  for (std::size_t z = region.corner[2]; z < end[2]; ++z) {
    for (std::size_t y = region.corner[1]; y < end[1]; ++y) {
      for (std::size_t x = region.corner[0]; x < end[0]; ++x)
        most = std::max(most, bins.visits(x, y, z));
    }
  }
  return most;
}

void bisect_patches(const PatchBins& bins, const Balance& balance, PatchRegion region,
                    std::vector<PatchRegion>& regions) {
  const std::size_t lanes = std::max<std::size_t>(balance.group_size >> region.all_bits, 1);
  const std::size_t visits = busiest_patch(bins, region) / lanes;
  if (region.all_bits == 0)
    region.parts = static_cast<cl_int>(1 + visits / balance.most_visits_alone);
  if (region.all_bits == 0 || visits <= balance.most_visits) return regions.push_back(region);
  const auto axis = std::ranges::max_element(region.bits) - region.bits.begin();
  --region.all_bits;
  --region.bits[axis];
  bisect_patches(bins, balance, region, regions);
  region.corner[axis] += 1 << region.bits[axis];
  if (static_cast<std::size_t>(region.corner[axis]) < bins.patches(axis)) {
    bisect_patches(bins, balance, region, regions);
  }
}

// Tiles of 2^bits patches, bisected. The dense ones come first, so that none starts late.
std::vector<PatchRegion> balance_patches(const PatchBins& bins, std::size_t axes, int bits,
                                         const Balance& balance) {
  PatchRegion tile{.all_bits = static_cast<cl_uchar>(bits)};
  for (int bit = 0; bit < bits; ++bit) ++tile.bits[bit % axes];
  const auto tiles = [&](std::size_t axis) {
    return ceil_div(bins.patches(axis), 1 << tile.bits[axis]);
  };
  std::vector<std::vector<PatchRegion>> found(tiles(0) * tiles(1) * tiles(2));
  parallel_pieces(found.size(), 16, [&](Range part) {
    for (std::size_t i = part.first; i < part.end(); ++i) {
      PatchRegion own = tile;
      for (std::size_t axis = 0, rest = i; axis < 3; rest /= tiles(axis++)) {
        own.corner[axis] = static_cast<cl_int>(rest % tiles(axis) << tile.bits[axis]);
      }
      bisect_patches(bins, balance, own, found[i]);
    }
  });
  std::vector<PatchRegion> regions;
  for (const auto& some : found) regions.insert(regions.end(), some.begin(), some.end());
  std::ranges::stable_sort(regions, {}, &PatchRegion::all_bits);
  return regions;
}

struct PartedRegions {
  // With one for each part of a shared patch.
  std::vector<PatchRegion> all;
  std::vector<PatchRegion> shared;
  cl_int slots = 0;
};

PartedRegions list_parts(const std::vector<PatchRegion>& regions) {
  PartedRegions parted;
  for (PatchRegion region : regions) {
    if (region.parts > 1) {
      region.slot = std::exchange(parted.slots, parted.slots + region.parts);
      parted.shared.push_back(region);
    }
    for (; region.part < region.parts; ++region.part) parted.all.push_back(region);
  }
  return parted;
}

}  // namespace

Spreader::Spreader(Device& device, const GridLayout& layout, Points points) {
  const std::size_t axes = layout.shape.size();
  const bool is_single = layout.dtype == DType::complex64;
  const GridPoints located(layout, points);
  const Triple patch{4, axes > 1 ? 4U : 1U, axes > 2 && is_single ? 2U : 1U};
  const std::size_t bin_y = axes == 1 ? 1 : layout.window.width() % 4 == 2 ? 2 : 4;
  const PatchBins bins(located, patch, bin_y);
  sizes_ = located.sizes();
  points_ = located.count();
  entries_ = bins.entries();
  vectors_ = layout.batch > 1 && is_single && axes < 3 ? 2 : 1;
  patch_rows_ = patch[1] * patch[2];
  group_size_ = device.is_cpu() ? 1 : device.group_size(is_single ? 128 : 64);
  list_group_size_ = device.group_size(256);

  // On a CPU the limits only keep sums short, and so accurate.
  Balance balance{group_size_, 64 * bins.reaching(2), 256};
  if (device.is_cpu()) balance = {1, 1024, 1024};
  if (!layout.balanced) balance = {group_size_, SIZE_MAX, SIZE_MAX};
  const int bits = device.is_cpu() ? 8 : std::countr_zero(group_size_);
  const PartedRegions regions = list_parts(balance_patches(bins, axes, bits, balance));
  region_count_ = regions.all.size();
  shared_count_ = regions.shared.size();
  slots_ = regions.slots;
  regions_ = device.allocate_copy(regions.all);
  shared_ = device.allocate_copy(regions.shared);

  order_ = device.allocate(entries_ * sizeof(cl_uint));
  device.write_each<cl_uint>(order_, entries_, [&](std::size_t i) { return bins.entry(i).point; });
  starts_ = device.allocate_copy(bins.starts());
  positions_ = bins.upload_positions(device);
  const std::size_t bytes = element_bytes(layout.dtype);
  sorted_ = device.allocate(round_up(layout.batch, vectors_) * entries_ * bytes);
  partials_ = device.allocate(layout.batch * slots_ * patch_rows_ * patch[0] * bytes);

  const Program program = located.build(device,
                                        {{"PATCH_Y", macro(patch[1])},
                                         {"PATCH_Z", macro(patch[2])},
                                         {"BIN_Y", macro(bin_y)},
                                         {"RUNS", macro(bins.reaching(1))},
                                         {"PLANES", macro(bins.reaching(2))},
                                         {"VECTORS", macro(vectors_)},
                                         {"GROUP", macro(group_size_)}},
                                        kernels::spread);
  sort_values_ = program.kernel("sort_values");
  spread_ = program.kernel("spread");
  add_parts_ = program.kernel("add_parts");
}

void Spreader::operator()(const Buffer& values, const Buffer& grid, std::size_t count) {
  const std::size_t sets = ceil_div(count, vectors_);
  const auto [x, y, z] = sizes_;
  (*sort_values_)(Grid::covering(entries_, list_group_size_, sets), entries_, points_, count,
                  order_, values, sorted_);
  (*spread_)({{region_count_, sets}, group_size_}, regions_, starts_, positions_, sorted_, entries_,
             count, grid, partials_, slots_, x, y, z);
  (*add_parts_)(Grid::covering(shared_count_ * patch_rows_, group_size_, count), shared_count_,
                shared_, partials_, slots_, grid, x, y, z);
}

}  // namespace beamcl
