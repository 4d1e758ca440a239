// One pass: a whole frame stays in a group's registers.
#include "kernels/ptycho/model/batch/batch_registers.cl.hpp"
#include "ops/fft/frame_fft.hpp"
#include "ptycho/data/slot_orders.hpp"
#include "ptycho/model/batch/stack_model.hpp"

namespace beamcl::ptycho {
namespace {

class RegisterForm final : public StackModel {
 public:
  RegisterForm(Device& device, const Problem& problem, const FrameFft& fft)
      : StackModel(device, problem, "registers"),
        compare_(build_kernel(fft)),
        twiddles_(device.allocate_copy(fft.twiddles())) {}

  bool can_run() const {
    return parts_ <= compare_.max_group_size() || understates_group_sizes(device_.info());
  }

 private:
  Kernel build_kernel(const FrameFft& fft) {
    parts_ = fft.items();
    layout.pixel_in_slot =
        slots_in_fours(problem_, parts_, fft.registers(), [&](std::size_t item, std::size_t k) {
          return problem_.options.is_near_field() ? fft.pixel_at(item, k) : fft.bin_at(item, k);
        });
    Defines defines = fft.defines();
    defines["DETECTED"] = macro(fft.registers());
    return build_form(defines, FrameFft::sources(), kernels::batch_registers)
        .kernel("compare_frames");
  }

  void find_chi(const Buffer& vectors, const Segment& batch, const Pass& pass) override {
    launch(compare_, {{1, batch.frames.count}, parts_}, vectors, batch, pass, twiddles_);
  }

  Kernel compare_;
  Buffer twiddles_;
};

}  // namespace

std::unique_ptr<StackModel> make_register_form(Device& device, const Problem& problem) {
  const auto fft = FrameFft::for_device(device.info(), problem.rows, problem.columns);
  if (!fft) return nullptr;
  auto form = std::make_unique<RegisterForm>(device, problem, *fft);
  return form->can_run() ? std::move(form) : nullptr;
}

}  // namespace beamcl::ptycho
