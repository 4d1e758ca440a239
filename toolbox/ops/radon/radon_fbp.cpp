#include <cmath>
#include <numbers>

#include "kernels/ops/complex.cl.hpp"
#include "kernels/ops/radon/back_project.cl.hpp"
#include "ops/radon/radon_rows.hpp"

namespace beamcl {
namespace {

constexpr std::size_t tile_side = 32;
// Pixels times views in one launch, to keep it short on a slow device.
constexpr std::size_t updates_per_unit = std::size_t{1} << 28;

// As in back_project.cl.
std::vector<std::array<float, 8>> describe_views(const std::vector<double>& angles) {
  std::vector<std::array<float, 8>> views;
  for (const double angle : angles) {
    const auto x = static_cast<float>(std::cos(angle));
    const auto y = static_cast<float>(-std::sin(angle));
    const float lowest = std::min(x, 0.0F) + std::min(y, 0.0F);
    const float first = 0.5F - lowest;
    views.push_back(
        {x, y, lowest, (tile_side - 1) * lowest, first, first + x, first + y, first + x + y});
  }
  return views;
}

class DirectBackProjector final : public BackProjector {
 public:
  DirectBackProjector(Device& device, const RadonGeometry& geometry, const ViewFilter& filter,
                      std::size_t slices)
      : views_(geometry.angles.size()),
        size_(geometry.size),
        batch_(direct_back_projection_batch(device)),
        group_size_(device.is_cpu() || device.group_size(256) < 256 ? 1 : 256),
        tile_rows_(std::max<std::size_t>(
            updates_per_unit * device.info().compute_units / (views_ * size_ * tile_side), 1)),
        rows_(device, geometry, filter, std::vector(views_, 0.0), LineTransform::Kind::filter,
              batch_, slices),
        geometry_(device.allocate_copy(describe_views(geometry.angles))),
        kernel_(Program(device,
                        {{"SLICES", macro(batch_)},
                         {"TILE", macro(tile_side)},
                         {"GROUP", macro(group_size_)}},
                        {kernels::complex, kernels::back_project})
                    .kernel("back_project")) {
    // Tiles overhang the slice, and their loads overhang the tiles.
    const auto reach =
        static_cast<std::size_t>(static_cast<double>(size_) / std::numbers::sqrt2) + 3 * tile_side;
    window_.span = 2 * reach;
    filtered_ = device.allocate(views_ * window_.span * batch_ * sizeof(float));
    device.zero(filtered_);
  }

  void set_centres(const Centres& centres) override {
    rows_.set_centres(centres, centres.common);
    window_.origin = static_cast<int>(centres.common) - static_cast<int>(window_.span / 2);
    axis_ = centres.common - std::floor(centres.common);
  }

  void back_project(const Buffer& sinograms, const Buffer& slices, Range numbers) override {
    const std::size_t tiles = ceil_div(size_, tile_side);
    for (std::size_t first = 0; first < numbers.count; first += batch_) {
      const Range part{first, std::min(batch_, numbers.count - first)};
      rows_(sinograms, filtered_, part, numbers.first, window_);
      for (const Range band : pieces({0, tiles}, tile_rows_)) {
        kernel_({{tiles, band.count}, group_size_}, filtered_, geometry_, views_, window_.span,
                axis_, size_, band.first, slices, first, part.count);
      }
    }
  }

 private:
  std::size_t views_;
  std::size_t size_;
  std::size_t batch_;
  std::size_t group_size_;
  std::size_t tile_rows_;
  RadonRows rows_;
  RadonRows::Window window_;
  double axis_ = 0;
  Buffer geometry_;
  Buffer filtered_;
  Kernel kernel_;
};

}  // namespace

std::size_t direct_back_projection_batch(const Device& device) {
  return device.is_cpu() ? 16 : 4;
}

std::unique_ptr<BackProjector> make_direct_back_projector(Device& device,
                                                          const RadonGeometry& geometry,
                                                          const ViewFilter& filter,
                                                          std::size_t slices) {
  return std::make_unique<DirectBackProjector>(device, geometry, filter, slices);
}

}  // namespace beamcl
