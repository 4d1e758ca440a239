// Any shape on any device, around a library's FFT.
#include "kernels/ptycho/model/batch/batch_general.cl.hpp"
#include "ops/fft/fft.hpp"
#include "ptycho/data/slot_orders.hpp"
#include "ptycho/model/batch/stack_model.hpp"

namespace beamcl::ptycho {
namespace {

constexpr std::size_t pixels_per_part = 16;

class GeneralForm final : public StackModel {
 public:
  GeneralForm(Device& device, const Problem& problem)
      : StackModel(device, problem, "general"), program_(build_steps()) {}

 private:
  Program build_steps() {
    parts_ = round_up(ceil_div(problem_.frame_pixels(), pixels_per_part), device_.group_size(256));
    layout.pixel_in_slot = slots_in_order(problem_);
    return build_form({}, {}, kernels::batch_general);
  }

  void prepare_batch() override {
    device_.zero(stack_);
    const bool is_clfft = problem_.options.fft == FftChoice::clfft;
    fft_ = plan_fft(
        device_, {{problem_.rows, problem_.columns}, layout.most_frames * problem_.options.modes},
        is_clfft ? FftLibrary::clfft : FftLibrary::vkfft, problem_.log);
  }

  void find_chi(const Buffer& vectors, const Segment& batch, const Pass& pass) override {
    const Grid samples = grid(problem_.options.modes * problem_.frame_pixels(), batch.frames.count);
    const auto propagate = [&](Direction direction) {
      if (!problem_.options.is_near_field()) return fft_->transform(stack_, direction);
      fft_->transform(stack_, Direction::forward);
      filter_(samples, stack_, transfers_, direction == Direction::inverse);
      fft_->transform(stack_, Direction::inverse);
    };
    launch(form_, samples, vectors, batch, pass);
    propagate(Direction::forward);
    launch(compare_, grid(parts_, batch.frames.count), vectors, batch, pass);
    propagate(Direction::inverse);
  }

  Program program_;
  Kernel form_ = program_.kernel("form_exit_waves");
  Kernel filter_ = program_.kernel("filter_spectra");
  Kernel compare_ = program_.kernel("compare_waves");
  std::unique_ptr<FftPlan> fft_;
};

}  // namespace

std::unique_ptr<StackModel> make_general_form(Device& device, const Problem& problem) {
  return std::make_unique<GeneralForm>(device, problem);
}

}  // namespace beamcl::ptycho
