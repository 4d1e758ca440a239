// Batched complex transforms on a device, over VkFFT, clFFT or a plain kernel.
#pragma once

#include "base/text.hpp"
#include "device/device.hpp"

namespace beamcl {

// The plain FFT is beamcl's own, and slow.
enum class FftLibrary { vkfft, clfft, plain };
inline constexpr std::array fft_library_names{"vkfft", "clfft", "plain"};
// A build may lack VkFFT and clFFT.
bool is_built_with(FftLibrary library);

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

// Lengths that clFFT cannot take go to VkFFT, with a warning. The first transform of a layout on a
// driver checks a known answer, and turns to the plain FFT if that is wrong.
std::unique_ptr<FftPlan> plan_fft(Device& device, FftLayout layout, FftLibrary library,
                                  const Log& log = {});

}  // namespace beamcl
