#include "base/elements.hpp"
#include "device/verdicts.hpp"
#include "ops/fft/fft_check.hpp"
#include "ops/fft/fft_libraries.hpp"

namespace beamcl {
namespace {

bool clfft_takes(std::size_t length) {
  for (const std::size_t prime : {2, 3, 5, 7, 11, 13}) {
    while (length % prime == 0) length /= prime;
  }
  return length == 1;
}

// Guards a library's plan, which is null if there is nothing to transform.
class CheckedPlan final : public FftPlan {
 public:
  CheckedPlan(Device& device, FftLayout layout, FftLibrary library, Log log)
      : device_(device), layout_(std::move(layout)), library_(library), log_(std::move(log)) {
    if (!layout_.shape.empty()) plan_ = plan_unchecked(device_, layout_, library_);
  }

  void transform(const Buffer& data, Direction direction) override {
    if (data.bytes() < layout_.bytes()) {
      fail<UsageError>("the FFT needs a buffer of {} bytes, found {}", layout_.bytes(),
                       data.bytes());
    }
    if (!plan_) return;
    if (!is_trusted_) require_right_plan(data);
    device_.time_commands(name(), [&] { plan_->transform(data, direction); });
  }

 private:
  const char* name() const { return fft_library_names.at(static_cast<std::size_t>(library_)); }

  // The device may have no room for a second buffer, so the data wait on the host.
  bool is_right(const Buffer& data) {
    const std::string subject = fmt::format("{} {} {} {}", name(), layout_.batch,
                                            dtype_name(layout_.dtype), shape_text(layout_.shape));
    return is_right_about(device_, subject, [&] {
      const Array saved = device_.read(data, DType::uint8, {layout_.bytes()});
      const double error = fft_error(device_, *plan_, layout_, data);
      device_.write(data, saved);
      return error < most_fft_error;
    });
  }

  void require_right_plan(const Buffer& data) {
    while (!is_right(data)) {
      if (library_ == FftLibrary::plain) refuse_driver(device_.info(), "the FFT");
      log_.warn("{} gets a built-in test of {} wrong, so a slower FFT does the work",
                driver_text(device_.info()), name());
      plan_ = plan_plain_fft(device_, layout_);
      library_ = FftLibrary::plain;
    }
    is_trusted_ = true;
  }

  Device& device_;
  FftLayout layout_;
  FftLibrary library_;
  Log log_;
  std::unique_ptr<FftPlan> plan_;
  bool is_trusted_ = false;
};

}  // namespace

std::unique_ptr<FftPlan> plan_unchecked(Device& device, const FftLayout& layout,
                                        [[maybe_unused]] FftLibrary library) {
#if BEAMCL_HAS_VKFFT
  if (library == FftLibrary::vkfft) return plan_vkfft(device, layout);
#endif
#if BEAMCL_HAS_CLFFT
  if (library == FftLibrary::clfft) return plan_clfft(device, layout);
#endif
  return plan_plain_fft(device, layout);
}

bool is_built_with(FftLibrary library) {
  return std::array<bool, 3>{BEAMCL_HAS_VKFFT, BEAMCL_HAS_CLFFT, true}.at(
      static_cast<std::size_t>(library));
}

std::size_t FftLayout::bytes() const {
  return element_count(shape) * batch * element_bytes(dtype);
}

std::unique_ptr<FftPlan> plan_fft(Device& device, FftLayout layout, FftLibrary library,
                                  const Log& log) {
  if (layout.shape.empty() || layout.shape.size() > 3 || layout.bytes() == 0 ||
      !is_complex(layout.dtype)) {
    fail<UsageError>("an FFT takes complex arrays of 1 to 3 axes, found {} of {} {}", layout.batch,
                     dtype_name(layout.dtype), shape_text(layout.shape));
  }
  if (layout.dtype == DType::complex128 && !device.info().fp64) {
    fail<DeviceError>("a double-precision FFT needs fp64, which device {} lacks", device.info().id);
  }
  if (library == FftLibrary::clfft && !is_built_with(library))
    fail<UsageError>("this build of beamcl has no clFFT");
  if (library == FftLibrary::clfft &&
      !std::all_of(layout.shape.begin(), layout.shape.end(), clfft_takes)) {
    log.warn("clFFT takes no prime factor above 13, so VkFFT transforms {}",
             shape_text(layout.shape));
    library = FftLibrary::vkfft;
  }
  std::erase(layout.shape, 1);
  return std::make_unique<CheckedPlan>(device, layout,
                                       is_built_with(library) ? library : FftLibrary::plain, log);
}

}  // namespace beamcl
