#include "base/elements.hpp"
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
  CheckedPlan(Device& device, std::size_t bytes, std::string name, std::unique_ptr<FftPlan> plan)
      : device_(device), bytes_(bytes), name_(std::move(name)), plan_(std::move(plan)) {}

  void transform(const Buffer& data, Direction direction) override {
    if (data.bytes() < bytes_) {
      fail<UsageError>("the FFT needs a buffer of {} bytes, found {}", bytes_, data.bytes());
    }
    if (plan_) device_.time_commands(name_, [&] { plan_->transform(data, direction); });
  }

 private:
  Device& device_;
  std::size_t bytes_;
  std::string name_;
  std::unique_ptr<FftPlan> plan_;
};

}  // namespace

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
  if (library == FftLibrary::clfft &&
      !std::all_of(layout.shape.begin(), layout.shape.end(), clfft_takes)) {
    log.warn("clFFT takes no prime factor above 13, so VkFFT transforms {}",
             shape_text(layout.shape));
    library = FftLibrary::vkfft;
  }
  std::erase(layout.shape, 1);
  const bool vkfft = library == FftLibrary::vkfft;
  std::unique_ptr<FftPlan> plan;
  if (!layout.shape.empty()) plan = vkfft ? plan_vkfft(device, layout) : plan_clfft(device, layout);
  return std::make_unique<CheckedPlan>(device, layout.bytes(), vkfft ? "vkfft" : "clfft",
                                       std::move(plan));
}

}  // namespace beamcl
