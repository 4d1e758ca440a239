// The orders in which kernels want a frame's counts: values for Layout::pixel_in_slot.
#pragma once

#include "ptycho/problem.hpp"

namespace beamcl::ptycho {

// Row and column in the transform that leads to the detector. Beyond the frame it means padding.
using Element = std::array<std::size_t, 2>;

std::vector<std::uint32_t> slots_in_order(const Problem& problem);
// As kernels/ptycho/model/frame_fft_cpu.cl describes.
std::vector<std::uint32_t> slots_in_strips(const Problem& problem);
// As [value / 4][work-item][value % 4], where each work-item holds some values.
std::vector<std::uint32_t> slots_in_fours(
    const Problem& problem, std::size_t items, std::size_t values,
    const std::function<Element(std::size_t item, std::size_t value)>& element_of);

}  // namespace beamcl::ptycho
