// For plan_fft alone. No axis has length 1.
#pragma once

#include "ops/fft/fft.hpp"

namespace beamcl {

std::unique_ptr<FftPlan> plan_vkfft(Device& device, const FftLayout& layout);
std::unique_ptr<FftPlan> plan_unchecked(Device& device, const FftLayout& layout,
                                        FftLibrary library);
std::unique_ptr<FftPlan> plan_plain_fft(Device& device, const FftLayout& layout);
std::unique_ptr<FftPlan> plan_clfft(Device& device, const FftLayout& layout);

}  // namespace beamcl
