// Any shape, through the FFT interface, one batch of frames at a time.
#include <numeric>

#include "kernels/ptycho/solvers/projection/ptycho_general.cl.hpp"
#include "ops/fft/fft.hpp"
#include "ptycho/solvers/projection/frame_kernels.hpp"

namespace beamcl::ptycho {
namespace {

// The frames whose loads a work-item has in flight.
constexpr std::size_t block = 8;
constexpr std::size_t update_items_per_unit = 1280;
// Smaller batches would fit the cache, but lose more to launches than they gain.
constexpr std::uint64_t most_batch_bytes = 144 << 20;

class GeneralKernels final : public FrameKernels {
 public:
  GeneralKernels(Device& device, const Problem& problem)
      : FrameKernels(device, problem, "general", problem.columns),
        program_(build_for_layout({{"BLOCK", macro(block)}}, kernels::ptycho_general)),
        samples_(problem.options.modes * problem.frame_pixels()) {
    const std::size_t pixels = problem.frame_pixels();
    const std::size_t frame_bytes = samples_ * sizeof(cl_float2);
    // A plan always transforms its whole batch, so even batches waste least.
    const std::size_t most = affordable(problem.frames, frame_bytes, most_batch_bytes);
    update_batch_ = pieces({0, problem.frames}, most)[0].count;
    allocate_frame_groups(
        std::min(update_batch_, device.info().compute_units * update_items_per_unit / samples_));
    waves_ = device.allocate(update_batch_ * frame_bytes);
    device.zero(waves_);
    for (std::size_t i = 0; i < pixels; ++i) add_slot(i / problem.columns, i % problem.columns);
    update_fft_ = plan(update_batch_, problem.log);
    // The running residual takes few frames. In a large scan they get a plan of their own.
    batch = std::min(update_batch_, affordable(problem.frames, frame_bytes, 16 << 20));
    allocate_background();
    misfits = device.allocate(batch * pixels * sizeof(float));
    compare_fft_ = batch < update_batch_ ? plan(batch, {}) : update_fft_;
    std::array frequencies{std::vector<std::size_t>(problem.rows),
                           std::vector<std::size_t>(problem.columns)};
    for (auto& axis : frequencies) std::iota(axis.begin(), axis.end(), 0);
    upload_transfer(frequencies);
    use_tiled_overlap();
  }

  std::size_t update(const Segment& segment, const Buffer& probe, const Buffer& object, bool fresh,
                     double beta) override {
    for (const Range frames : pieces({0, segment.frames.count}, update_batch_)) {
      form_waves_(wide_grid(samples_, frames.count), waves_, segment.stack, segment.places,
                  frames.first, frames.count, fresh, true, beta, probe, object,
                  layout.object_pitch);
      propagate(*update_fft_, segment, frames, Direction::forward);
      project_spectra_(wide_grid(problem_.frame_pixels(), frames.count), waves_, segment.measured,
                       background, frames.first, frames.count, beta);
      propagate(*update_fft_, segment, frames, Direction::inverse);
      absorb_waves_(grid(samples_, layout.frame_groups), waves_, segment.stack, segment.places,
                    frames.first, frames.count, probe, object, layout.object_pitch, group_sums,
                    frames.first > 0);
    }
    if (!problem_.options.subpixel) return layout.frame_groups;
    sum_frame_groups_(grid(samples_, segment.frame_group_count), segment.stack, segment.places,
                      segment.frame_groups, object, layout.object_pitch, group_sums);
    return segment.frame_group_count;
  }

  std::size_t compare(const Segment& segment, Range frames, const Buffer& probe,
                      const Buffer& object, bool of_noise) override {
    form_waves_(wide_grid(samples_, frames.count), waves_, segment.stack, segment.places,
                frames.first, frames.count, true, false, 0.0, probe, object, layout.object_pitch);
    propagate(*compare_fft_, segment, frames, Direction::forward);
    compare_spectra_(grid(problem_.frame_pixels(), frames.count), waves_, segment.measured,
                     background, frames.first, of_noise, misfits, models);
    return problem_.frame_pixels();
  }

 private:
  std::unique_ptr<FftPlan> plan(std::size_t frames, const Log& log) const {
    const bool clfft = problem_.options.fft == FftChoice::clfft;
    return plan_fft(device_, {{problem_.rows, problem_.columns}, frames * problem_.options.modes},
                    clfft ? FftLibrary::clfft : FftLibrary::vkfft, log);
  }

  Grid grid(std::size_t items, std::size_t layers) const {
    return Grid::covering(items, device_.group_size(256), layers);
  }

  // For kernels that add nothing up, and so may have any number of frame groups.
  Grid wide_grid(std::size_t items, std::size_t frames) const {
    return grid(items, ceil_div(frames, block));
  }

  // To the detector, or back.
  void propagate(FftPlan& fft, const Segment& segment, Range frames, Direction direction) {
    if (!problem_.options.is_near_field()) return fft.transform(waves_, direction);
    fft.transform(waves_, Direction::forward);
    apply_transfer_(grid(samples_, frames.count), waves_, segment.places, segment.frame_groups,
                    frames.first, transfer_, direction == Direction::inverse);
    fft.transform(waves_, Direction::inverse);
  }

  Program program_;
  Kernel form_waves_ = program_.kernel("form_waves");
  Kernel apply_transfer_ = program_.kernel("apply_transfer");
  Kernel project_spectra_ = program_.kernel("project_spectra");
  Kernel absorb_waves_ = program_.kernel("absorb_waves");
  Kernel sum_frame_groups_ = program_.kernel("sum_frame_groups");
  Kernel compare_spectra_ = program_.kernel("compare_spectra");
  // In one frame's modes.
  std::size_t samples_;
  std::size_t update_batch_ = 0;
  Buffer waves_;
  std::shared_ptr<FftPlan> update_fft_;
  std::shared_ptr<FftPlan> compare_fft_;
};

}  // namespace

std::unique_ptr<FrameKernels> make_general_kernels(Device& device, const Problem& problem) {
  return std::make_unique<GeneralKernels>(device, problem);
}

}  // namespace beamcl::ptycho
