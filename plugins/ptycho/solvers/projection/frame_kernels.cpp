#include "ptycho/solvers/projection/frame_kernels.hpp"

#include "kernels/ops/complex.cl.hpp"
#include "kernels/ptycho/data/stored_frames.cl.hpp"
#include "kernels/ptycho/solvers/projection/ptycho_common.cl.hpp"
#include "kernels/ptycho/solvers/projection/ptycho_overlap.cl.hpp"

namespace beamcl::ptycho {
namespace {

double unitary(const Problem& problem) {
  return 1 / std::sqrt(static_cast<double>(problem.frame_pixels()));
}

}  // namespace

FrameKernels::FrameKernels(Device& device, const Problem& problem, std::string form,
                           std::size_t pitch)
    : name(std::move(form)),
      layout{.pitch = pitch, .waves = waves_of_a_frame(problem.options)},
      device_(device),
      problem_(problem) {
  FrameKernels::fit_object();
}

void FrameKernels::fit_object() {
  layout.object_pitch = problem_.object_columns + layout.pitch - problem_.columns;
}

Defines FrameKernels::defines(Defines more) const {
  const Options& options = problem_.options;
  more.insert({{"ROWS", macro(problem_.rows)},
               {"COLUMNS", macro(problem_.columns)},
               {"PITCH", macro(layout.pitch)},
               {"UNITARY", unitary(problem_)},
               {"COUNTS_ARE_16_BIT", problem_.small_counts},
               {"MODES", macro(options.modes)},
               {"RAAR", is_raar(options)},
               {"SHIFTED", options.subpixel},
               {"STEPS", macro(subpixel_steps)},
               {"NEAR_FIELD", options.is_near_field()},
               {"TRANSFER_ROWS", macro(round_up(problem_.rows, 16))},
               {"BACKGROUND", options.background},
               {"POISSON", options.likelihood == Likelihood::poisson}});
  if (layout.in_strips) more["VECTORISED"] = true;
  return more;
}

Program FrameKernels::build_for_layout(Defines more, bcl_source source) const {
  return {device_,
          defines(std::move(more)),
          {kernels::complex, kernels::stored_frames, kernels::ptycho_common, source}};
}

std::size_t FrameKernels::affordable(std::size_t wanted, std::size_t item_bytes,
                                     std::uint64_t most_bytes) const {
  const DeviceInfo& info = device_.info();
  const std::uint64_t bytes = std::min({most_bytes, info.memory / 32, info.max_allocation});
  return std::max<std::size_t>(
      1, std::min<std::size_t>({wanted, problem_.frames, bytes / item_bytes}));
}

void FrameKernels::allocate_frame_groups(std::size_t wanted) {
  const std::size_t bytes =
      3 * problem_.options.modes * problem_.rows * layout.pitch * sizeof(float);
  // Every core needs a frame group, however large the frames.
  const std::size_t cores = device_.is_cpu() ? device_.info().compute_units : 1;
  layout.frame_groups = std::max(affordable(wanted, bytes, 48 << 20), std::min(cores, wanted));
  group_sums = device_.allocate(most_frame_groups(problem_, layout, problem_.frames) * bytes);
}

void FrameKernels::allocate_background() {
  if (!problem_.options.background) return;
  const std::size_t bytes = layout.pixel_in_slot.size() * sizeof(float);
  batch = affordable(batch, bytes, 32 << 20);
  background = device_.allocate(bytes);
  device_.zero(background);
  models = device_.allocate(batch * bytes);
}

void FrameKernels::upload_transfer(const std::array<std::vector<std::size_t>, 2>& frequencies) {
  if (!problem_.options.is_near_field()) return;
  std::vector<std::complex<float>> tables;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    for (std::int32_t step = -subpixel_steps / 2; step <= subpixel_steps / 2; ++step) {
      // With this factor, the way to the detector scales as one unscaled transform does.
      const double scale = axis == 0 ? unitary(problem_) : 1;
      for (const std::size_t k : frequencies[axis])
        tables.emplace_back(scale * problem_.transfer(axis, k, step));
      if (axis == 0) tables.resize(round_up(tables.size(), 16));
    }
  }
  transfer_ = device_.allocate_copy(tables);
}

void FrameKernels::add_slot(std::size_t row, std::size_t column) {
  const bool is_inside = row < problem_.rows && column < problem_.columns;
  layout.pixel_in_slot.push_back(is_inside ? problem_.pixel_of(row, column)
                                           : problem_.frame_pixels());
}

void FrameKernels::use_tiled_overlap() {
  overlap_group_size_ = device_.group_size(256);
  layout.tile_columns = std::min<std::size_t>(overlap_group_size_, 64);
  layout.tile_rows = overlap_group_size_ / layout.tile_columns;
  overlap_ = build_for_layout({{"TILE_ROWS", macro(layout.tile_rows)},
                               {"TILE_COLUMNS", macro(layout.tile_columns)}},
                              kernels::ptycho_overlap)
                 .kernel("overlap_tiles");
}

void FrameKernels::overlap(const Segment& segment, Range tiles, const Buffer& probe,
                           const Buffer& sums, bool accumulate) {
  if (tiles.count == 0) return;
  (*overlap_)({{tiles.count, 1}, overlap_group_size_}, segment.stack, segment.places, segment.tiles,
              tiles.first, segment.lists, probe, problem_.object_rows, layout.object_pitch, sums,
              accumulate);
}

std::unique_ptr<FrameKernels> make_frame_kernels(Device& device, const Problem& problem) {
  std::unique_ptr<FrameKernels> own;
  if (problem.options.fft == FftChoice::automatic && device.form() != KernelForm::general) {
    own = device.is_cpu() ? make_cpu_kernels(device, problem) : make_fused_kernels(device, problem);
  }
  return own ? std::move(own) : make_general_kernels(device, problem);
}

}  // namespace beamcl::ptycho
