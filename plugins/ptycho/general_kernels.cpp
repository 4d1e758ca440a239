// Any shape, through the FFT interface, one batch of frames at a time.
#include "complex.cl.hpp"
#include "fft.hpp"
#include "frame_kernels.hpp"
#include "ptycho_common.cl.hpp"
#include "ptycho_general.cl.hpp"

namespace beamcl::ptycho {
namespace {

class GeneralKernels final : public FrameKernels {
 public:
  GeneralKernels(Device& device, const Problem& problem)
      : FrameKernels(device, problem, "general", problem.columns),
        program_(device, defines(),
                 {kernels::complex, kernels::ptycho_common, kernels::ptycho_general}),
        form_waves_(program_.kernel("form_waves")),
        project_spectra_(program_.kernel("project_spectra")),
        absorb_waves_(program_.kernel("absorb_waves")),
        compare_spectra_(program_.kernel("compare_spectra")) {
    const std::size_t pixels = problem.frame_pixels();
    const std::size_t frame_bytes = pixels * sizeof(cl_float2);
    // The plan always transforms a whole batch, so even batches waste least.
    batch = pieces({0, problem.frames}, affordable((tune("GB", 64) << 20) / frame_bytes, frame_bytes))[0].count;
    slices_ = allocate_slices(std::min(batch, device.info().compute_units * tune("GK", 2048) / pixels));
    waves_ = device.allocate(batch * frame_bytes);
    device.zero(waves_);
    misfits = device.allocate(slices_ * pixels * sizeof(float));
    const bool clfft = problem.options.fft == FftChoice::clfft;
    fft_ = plan_fft(device, {{problem.rows, problem.columns}, batch},
                    clfft ? FftLibrary::clfft : FftLibrary::vkfft, problem.log);
    for (std::size_t i = 0; i < pixels; ++i) add_slot(i / problem.columns, i % problem.columns);
    use_tiled_overlap();
  }

  std::size_t update(const Segment& segment, const Buffer& probe, const Buffer& object,
                     bool fresh) override {
    for (const Range frames : pieces({0, segment.frames.count}, batch)) {
      form_spectra(segment, {frames.first, 1, frames.count}, probe, object, fresh);
      project_spectra_(grid(), waves_, segment.measured, frames.first, frames.count, weight());
      fft_->transform(waves_, Direction::inverse);
      absorb_waves_(grid(), waves_, segment.stack, segment.corners, frames.first, frames.count,
                    probe, object, layout.object_pitch, slice_sums, frames.first > 0);
    }
    return slices_;
  }

  std::size_t compare(const Segment& segment, Stride frames, const Buffer& probe,
                      const Buffer& object) override {
    form_spectra(segment, frames, probe, object, true);
    compare_spectra_(grid(), waves_, segment.measured, frames.first, frames.step, frames.count,
                     misfits);
    return slices_ * problem_.frame_pixels();
  }

 private:
  Grid grid() const {
    return Grid::covering(problem_.frame_pixels(), device_.group_size(256), slices_);
  }

  void form_spectra(const Segment& segment, Stride frames, const Buffer& probe,
                    const Buffer& object, bool fresh) {
    form_waves_(grid(), waves_, segment.stack, segment.corners, frames.first, frames.step,
                frames.count, fresh, probe, object, layout.object_pitch);
    fft_->transform(waves_, Direction::forward);
  }

  Program program_;
  Kernel form_waves_;
  Kernel project_spectra_;
  Kernel absorb_waves_;
  Kernel compare_spectra_;
  std::size_t slices_ = 0;
  Buffer waves_;
  std::unique_ptr<FftPlan> fft_;
};

}  // namespace

std::unique_ptr<FrameKernels> make_general_kernels(Device& device, const Problem& problem) {
  return std::make_unique<GeneralKernels>(device, problem);
}

}  // namespace beamcl::ptycho
