// What the forms for GPUs share: each leaves a batch's chi in a stack, from which the gradient is
// summed.
#pragma once

#include "ptycho/model/batch/batch_model.hpp"
#include "ptycho/model/batch/frame_shifter.hpp"

namespace beamcl::ptycho {

class StackModel : public BatchModel {
 public:
  // A form whose kernels can run must get this call. `parts_` and the slots are known by then.
  void allocate(bool may_shift);

 protected:
  using BatchModel::BatchModel;

  // Fills the stack and the fit's parts.
  virtual void find_chi(const Buffer& vectors, const Segment& batch, const Pass& pass) = 0;
  virtual void prepare_batch() {}

  // With batch_stack.cl.
  Program build_form(Defines more, const std::vector<bcl_source>& fft, bcl_source source) const;
  // For kernels that take BATCH_PARAMETERS.
  void launch(Kernel& kernel, const Grid& grid, const Buffer& vectors, const Segment& batch,
              const Pass& pass, const Buffer& twiddles = {});

  // The work-items that share a frame's fit.
  std::size_t parts_ = 0;
  Buffer stack_;

 private:
  void begin(const Buffer& /*vectors*/, const Pass& /*pass*/) override {}
  void add(const Buffer& vectors, const Segment& batch, const Pass& pass) override;
  void end(const Buffer& /*vectors*/, const Pass& /*pass*/) override {}

  std::size_t samples() const { return problem_.options.modes * problem_.frame_pixels(); }

  std::map<std::string, Kernel> sums_;
  Buffer fit_parts_;
  std::size_t probe_layers_ = 1;
  Buffer probe_sums_;
  std::unique_ptr<FrameShifter> shifter_;
};

// The first two are null if the shape has no such kernels, or the device cannot run them.
std::unique_ptr<StackModel> make_register_form(Device& device, const Problem& problem);
std::unique_ptr<StackModel> make_fused_form(Device& device, const Problem& problem);
std::unique_ptr<StackModel> make_general_form(Device& device, const Problem& problem);

}  // namespace beamcl::ptycho
