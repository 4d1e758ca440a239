// Any shape, through the FFT interface, one batch of frames at a time.
#include "complex.cl.hpp"
#include "fft.hpp"
#include "frame_kernels.hpp"
#include "ptycho_common.cl.hpp"
#include "ptycho_general.cl.hpp"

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
        program_(device, defines({{"BLOCK", macro(block)}}),
                 {kernels::complex, kernels::ptycho_common, kernels::ptycho_general}),
        form_waves_(program_.kernel("form_waves")),
        project_spectra_(program_.kernel("project_spectra")),
        absorb_waves_(program_.kernel("absorb_waves")),
        compare_spectra_(program_.kernel("compare_spectra")) {
    const std::size_t pixels = problem.frame_pixels();
    const std::size_t frame_bytes = pixels * sizeof(cl_float2);
    // A plan always transforms its whole batch, so even batches waste least.
    const std::size_t most = affordable(problem.frames, frame_bytes, most_batch_bytes);
    update_batch_ = pieces({0, problem.frames}, most)[0].count;
    slices_ = allocate_slices(
        std::min(update_batch_, device.info().compute_units * update_items_per_unit / pixels));
    waves_ = device.allocate(update_batch_ * frame_bytes);
    device.zero(waves_);
    misfits = device.allocate(slices_ * pixels * sizeof(float));
    update_fft_ = plan(update_batch_, problem.log);
    // The running residual takes few frames. In a large scan they get a plan of their own.
    batch = std::min(update_batch_, affordable(problem.frames, frame_bytes, 16 << 20));
    compare_fft_ = batch < update_batch_ ? plan(batch, {}) : update_fft_;
    for (std::size_t i = 0; i < pixels; ++i) add_slot(i / problem.columns, i % problem.columns);
    use_tiled_overlap();
  }

  std::size_t update(const Segment& segment, const Buffer& probe, const Buffer& object,
                     bool fresh) override {
    for (const Range frames : pieces({0, segment.frames.count}, update_batch_)) {
      form_waves(segment, {frames.first, 1, frames.count}, probe, object, fresh);
      update_fft_->transform(waves_, Direction::forward);
      project_spectra_(wide_grid(frames.count), waves_, segment.measured, frames.first,
                       frames.count, weight());
      update_fft_->transform(waves_, Direction::inverse);
      absorb_waves_(grid(), waves_, segment.stack, segment.corners, frames.first, frames.count,
                    probe, object, layout.object_pitch, slice_sums, frames.first > 0);
    }
    return slices_;
  }

  std::size_t compare(const Segment& segment, Stride frames, const Buffer& probe,
                      const Buffer& object) override {
    form_waves(segment, frames, probe, object, true);
    compare_fft_->transform(waves_, Direction::forward);
    compare_spectra_(grid(), waves_, segment.measured, frames.first, frames.step, frames.count,
                     misfits);
    return slices_ * problem_.frame_pixels();
  }

 private:
  std::unique_ptr<FftPlan> plan(std::size_t frames, const Log& log) const {
    const bool clfft = problem_.options.fft == FftChoice::clfft;
    return plan_fft(device_, {{problem_.rows, problem_.columns}, frames},
                    clfft ? FftLibrary::clfft : FftLibrary::vkfft, log);
  }

  // For kernels that add nothing up, and so may have any number of slices.
  Grid wide_grid(std::size_t frames) const {
    return Grid::covering(problem_.frame_pixels(), device_.group_size(256),
                          ceil_div(frames, block));
  }

  Grid grid() const {
    return Grid::covering(problem_.frame_pixels(), device_.group_size(256), slices_);
  }

  void form_waves(const Segment& segment, Stride frames, const Buffer& probe, const Buffer& object,
                  bool fresh) {
    form_waves_(wide_grid(frames.count), waves_, segment.stack, segment.corners, frames.first,
                frames.step, frames.count, fresh, probe, object, layout.object_pitch);
  }

  Program program_;
  Kernel form_waves_;
  Kernel project_spectra_;
  Kernel absorb_waves_;
  Kernel compare_spectra_;
  std::size_t update_batch_ = 0;
  std::size_t slices_ = 0;
  Buffer waves_;
  std::shared_ptr<FftPlan> update_fft_;
  std::shared_ptr<FftPlan> compare_fft_;
};

}  // namespace

std::unique_ptr<FrameKernels> make_general_kernels(Device& device, const Problem& problem) {
  return std::make_unique<GeneralKernels>(device, problem);
}

}  // namespace beamcl::ptycho
