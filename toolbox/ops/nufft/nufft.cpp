#include "ops/nufft/nufft.hpp"

#include <cmath>
#include <numbers>

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "kernels/ops/nufft/nufft_axis.cl.hpp"

namespace beamcl {
namespace {

constexpr std::size_t widest_window = 16;
constexpr std::size_t most_cells = std::size_t{1} << 30;

double band_of(const Shape& modes, const Shape& grid, std::size_t axis) {
  return static_cast<double>(modes[axis]) / static_cast<double>(2 * grid[axis]);
}

double error_on(const GridLayout& grid, const Shape& modes) {
  double aliasing = 0;
  // As measured against the direct sum.
  double rounding = grid.dtype == DType::complex64 ? 2.5e-7 : 2e-15;
  for (std::size_t axis = 0; axis < modes.size(); ++axis) {
    aliasing =
        std::hypot(aliasing, grid.window.aliasing(band_of(modes, grid.shape, axis), modes[axis]));
    rounding *= grid.window.noise_gain(band_of(modes, grid.shape, axis));
  }
  return std::hypot(aliasing, rounding);
}

Shape oversampled(const Device& device, const NufftDesign& design, double factor) {
  Shape grid;
  for (const std::size_t modes : design.modes.shape) {
    const auto least =
        std::max(static_cast<std::size_t>(std::ceil(factor * static_cast<double>(modes))),
                 2 * widest_window);
    grid.push_back(
        LineTransform::good_length(device, least, design.modes.shape.size(), design.dtype));
  }
  return grid;
}

// The narrowest window that meets the tolerance, or else the one that comes closest.
GridLayout layout_on(const Shape& grid, const NufftDesign& design) {
  const Shape& modes = design.modes.shape;
  double band = 0.1;
  for (std::size_t axis = 0; axis < modes.size(); ++axis)
    band = std::max(band, band_of(modes, grid, axis));
  const auto with_width = [&](std::size_t width) {
    return GridLayout{grid, KaiserBessel::best(width, band), design.batch, design.dtype,
                      design.balanced};
  };
  // Each cell of width lowers the error by about this exponent.
  const double rate = std::numbers::pi * std::sqrt(1 - 2 * band);
  const double reachable =
      std::max(design.tolerance, design.dtype == DType::complex64 ? 1e-6 : 1e-13);
  GridLayout best =
      with_width(static_cast<std::size_t>(std::clamp(-std::log(reachable) / rate, 2.0, 14.0)));
  double error = error_on(best, modes);
  while (error > design.tolerance && best.window.width() < widest_window) {
    GridLayout wider = with_width(best.window.width() + 1);
    const double next = error_on(wider, modes);
    if (next >= error) break;
    std::tie(best, error) = std::pair(std::move(wider), next);
  }
  return best;
}

GridLayout choose_layout(const Device& device, const NufftDesign& design) {
  const Shape& modes = design.modes.shape;
  const bool is_single = design.dtype == DType::complex64;
  if (!is_single && !device.info().fp64) {
    fail<DeviceError>("double precision needs fp64, which device {} lacks; use single precision",
                      device.info().id);
  }
  if (element_count(modes) > most_cells ||
      element_count(oversampled(device, design, 2)) > most_cells) {
    fail<DataError>("the shape {} needs a grid of more than {} cells", shape_text(modes),
                    most_cells);
  }
  // A coarse grid pays as long as its window stays narrow.
  GridLayout layout =
      layout_on(oversampled(device, design, design.tolerance >= 1e-4 ? 1.5 : 2), design);
  if (error_on(layout, modes) <= design.tolerance) return layout;
  fail<UsageError>(
      "a tolerance of {:g} cannot be reached in {} precision: the least here is {:.1e}{}",
      design.tolerance, is_single ? "single" : "double", 1.05 * error_on(layout, modes),
      is_single ? "; use double precision" : "");
}

// For modes 0, 1, ... The sign moves the grid's origin from -pi to 0.
Array find_corrections(const GridLayout& grid, std::size_t axis, std::size_t modes) {
  Array corrections(DType::float64, {modes / 2 + 1});
  const auto values = corrections.values<double>();
  parallel_pieces(values.size(), 4096, [&](Range part) {
    for (std::size_t k = part.first; k < part.end(); ++k) {
      const double frequency = static_cast<double>(k) / static_cast<double>(grid.shape[axis]);
      values[k] = (k % 2 == 0 ? 1 : -1) / grid.window.spectrum(frequency);
    }
  });
  return corrections.converted(grid.dtype == DType::complex64 ? DType::float32 : DType::float64);
}

}  // namespace

Nufft::Nufft(Device& device, const NufftDesign& design, Points points)
    : design_(design), layout_(choose_layout(device, design)) {
  const Shape& modes = design.modes.shape;
  const std::size_t bytes =
      design.batch * element_count(layout_.shape) * element_bytes(design.dtype);
  grid_ = device.allocate(bytes);
  if (modes.size() > 1) between_ = device.allocate(bytes / layout_.shape.back() * modes.back());
  for (std::size_t axis = 0; axis < modes.size(); ++axis) {
    corrections_.push_back(device.allocate_copy(find_corrections(layout_, axis, modes[axis])));
  }
  if (design.types != NufftDesign::Types::second) {
    spread_.emplace(device, layout_, points);
    to_modes_ = plan_axes(device, true);
  }
  if (design.types != NufftDesign::Types::first) {
    interpolate_.emplace(device, layout_, points);
    to_grid_ = plan_axes(device, false);
  }
}

double Nufft::expected_error() const {
  return error_on(layout_, design_.modes.shape);
}

std::size_t Nufft::modes_after(std::size_t axis) const {
  const Shape& modes = design_.modes.shape;
  return element_count({modes.begin() + static_cast<std::ptrdiff_t>(axis) + 1, modes.end()});
}

std::size_t Nufft::lines_along(std::size_t axis) const {
  std::size_t lines = modes_after(axis);
  for (std::size_t before = 0; before < axis; ++before) lines *= layout_.shape[before];
  return lines;
}

std::vector<LineTransform> Nufft::plan_axes(Device& device, bool to_modes) const {
  const bool is_positive = (design_.modes.sign > 0) == to_modes;
  std::vector<LineTransform> transforms;
  for (std::size_t axis = 0; axis < layout_.shape.size(); ++axis) {
    const bool is_last = axis + 1 == layout_.shape.size();
    transforms.emplace_back(
        device,
        LineTransform::Design{
            .name = is_last ? "nufft_rows" : "nufft_columns",
            .kind = is_positive ? LineTransform::Kind::inverse : LineTransform::Kind::forward,
            .length = layout_.shape[axis],
            .most_lines = design_.batch * lines_along(axis),
            .ends = {kernels::nufft_axis},
            .defines = {{"TO_MODES", to_modes}, {"FFT_ORDER", design_.modes.fft_order}},
            .interleaved = !is_last,
            .dtype = design_.dtype});
  }
  return transforms;
}

// Each pass drops the frequencies that are not wanted, which leaves less for the next.
void Nufft::type1(const Buffer& values, const Buffer& modes, std::size_t count) {
  spread_.value()(values, grid_, count);
  const Buffer* source = &grid_;
  for (std::size_t axis = to_modes_.size(); axis-- > 0;) {
    const Buffer* target = axis == 0 ? &modes : source == &grid_ ? &between_ : &grid_;
    to_modes_[axis](count * lines_along(axis), *source, *target, corrections_[axis],
                    design_.modes.shape[axis], modes_after(axis));
    source = target;
  }
}

void Nufft::type2(const Buffer& modes, const Buffer& values, std::size_t count) {
  const Buffer* source = &modes;
  for (std::size_t axis = 0; axis < to_grid_.size(); ++axis) {
    const Buffer* target = axis + 2 == to_grid_.size() ? &between_ : &grid_;
    to_grid_[axis](count * lines_along(axis), *source, *target, corrections_[axis],
                   design_.modes.shape[axis], modes_after(axis));
    source = target;
  }
  interpolate_.value()(grid_, values, count);
}

}  // namespace beamcl
