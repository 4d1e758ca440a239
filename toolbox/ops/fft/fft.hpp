// Batched complex transforms on a device, over VkFFT or clFFT.
#pragma once

#include "base/text.hpp"
#include "device/device.hpp"

namespace beamcl {

enum class FftLibrary { vkfft, clfft };
enum class Direction { forward, inverse };

struct FftLayout {
  Shape shape;  // 1 to 3 axes of any length, in C order
  std::size_t batch = 1;
  DType dtype = DType::complex64;

  std::size_t bytes() const;
};

class FftPlan {
 public:
  FftPlan() = default;
  FftPlan(const FftPlan&) = delete;
  FftPlan& operator=(const FftPlan&) = delete;
  virtual ~FftPlan() = default;

  // Enqueues a transform in place. Forward has the negative exponent; neither way is scaled.
  virtual void transform(const Buffer& data, Direction direction) = 0;
};

// Lengths that clFFT cannot take go to VkFFT, with a warning.
std::unique_ptr<FftPlan> plan_fft(Device& device, FftLayout layout, FftLibrary library,
                                  const Log& log = {});

}  // namespace beamcl
