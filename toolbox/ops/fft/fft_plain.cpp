// A slow FFT that asks nothing unusual of a driver, for when the libraries are missing or wrong.
#include "base/elements.hpp"
#include "device/program.hpp"
#include "kernels/ops/complex.cl.hpp"
#include "kernels/ops/fft/plain_fft.cl.hpp"
#include "ops/fft/fft_libraries.hpp"
#include "ops/fft/host_fft.hpp"

namespace beamcl {
namespace {

std::size_t next_radix(std::size_t length) {
  if (length % 4 == 0) return 4;
  std::size_t factor = 2;
  while (length % factor != 0) ++factor;
  return factor;
}

class PlainPlan final : public FftPlan {
 public:
  PlainPlan(Device& device, const FftLayout& layout)
      : device_(device),
        layout_(layout),
        pass_(Program(device, {{"DOUBLE", layout.dtype == DType::complex128}},
                      {kernels::complex, kernels::plain_fft})
                  .kernel("plain_fft_pass")),
        scratch_(device.allocate(layout.bytes())) {
    if (element_count(layout.shape) > INT32_MAX)
      fail<DeviceError>("the plain FFT cannot transform {}", shape_text(layout.shape));
    for (const std::size_t length : layout.shape) {
      std::vector<Complex> roots(length);
      for (std::size_t k = 0; k < length; ++k) roots[k] = unit_root(k, length);
      roots_.push_back(device.allocate_copy(to_array(roots, {length}).converted(layout.dtype)));
    }
  }

  void transform(const Buffer& data, Direction direction) override {
    const Buffer* source = &data;
    const Buffer* result = &scratch_;
    std::size_t blocks = layout_.batch;
    std::size_t step = element_count(layout_.shape);
    for (std::size_t axis = 0; axis < roots_.size(); ++axis) {
      const std::size_t length = layout_.shape[axis];
      step /= length;
      for (std::size_t done = 1; done < length; std::swap(source, result)) {
        const std::size_t radix = next_radix(length / done);
        pass_(Grid::covering(length * step, device_.group_size(64), blocks), *source, *result,
              roots_[axis], length, step, done, radix, direction == Direction::inverse);
        done *= radix;
      }
      blocks *= length;
    }
    if (source != &data) device_.copy(scratch_, 0, data, 0, layout_.bytes());
  }

 private:
  Device& device_;
  FftLayout layout_;
  Kernel pass_;
  Buffer scratch_;
  std::vector<Buffer> roots_;
};

}  // namespace

std::unique_ptr<FftPlan> plan_plain_fft(Device& device, const FftLayout& layout) {
  return std::make_unique<PlainPlan>(device, layout);
}

}  // namespace beamcl
