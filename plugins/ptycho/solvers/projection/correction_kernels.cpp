#include "ptycho/solvers/projection/correction_kernels.hpp"

#include "kernels/ptycho/solvers/projection/ptycho_corrections.cl.hpp"

namespace beamcl::ptycho {

CorrectionKernels::CorrectionKernels(Device& device, const Problem& problem, FrameKernels& frames)
    : device_(device),
      problem_(problem),
      frames_(frames),
      group_size_(frames.layout.in_strips ? 1 : device.group_size(256)),
      program_(frames.build_for_layout({{"GROUP_SIZE", macro(group_size_)}},
                                       kernels::ptycho_corrections)),
      by_frame_(device.allocate(problem.frames * sizeof(PositionSums))),
      background_sums_(device.allocate(2 * frames.background.bytes())) {
  device.zero(background_sums_);
}

void CorrectionKernels::position_gradients(const Segment& segment, const Buffer& probe,
                                           const Buffer& object, std::vector<PositionSums>& all) {
  position_gradients_({{segment.frames.count, 1}, group_size_}, segment.stack, segment.places,
                      probe, object, frames_.layout.object_pitch, by_frame_);
  device_.read_bytes(by_frame_, std::as_writable_bytes(std::span(all).subspan(
                                    segment.frames.first, segment.frames.count)));
}

void CorrectionKernels::restart(const Segment& segment, const std::vector<cl_int>& frames,
                                const Buffer& probe, const Buffer& object) {
  if (frames.empty()) return;
  device_.write(by_frame_, frames);
  restart_frames_({{frames.size(), 1}, group_size_}, segment.stack, segment.places, by_frame_,
                  probe, object, frames_.layout.object_pitch);
}

void CorrectionKernels::add_to_background_sums(const Segment& segment, const Buffer& probe,
                                               const Buffer& object) {
  const std::size_t slots = frames_.layout.pixel_in_slot.size();
  for (const Range some : pieces({0, segment.frames.count}, frames_.batch)) {
    frames_.compare(segment, some, probe, object, false);
    sum_background_(Grid::covering(slots, device_.group_size(64)), frames_.models, segment.measured,
                    some.first, some.count, slots, background_sums_);
  }
}

std::vector<float> CorrectionKernels::take_background_sums() {
  const auto& pixel_in_slot = frames_.layout.pixel_in_slot;
  const std::size_t pixels = problem_.frame_pixels();
  std::vector<float> by_slot(2 * pixel_in_slot.size());
  device_.read(background_sums_, by_slot);
  device_.zero(background_sums_);
  std::vector<float> sums(2 * pixels);
  for (std::size_t slot = 0; slot < pixel_in_slot.size(); ++slot) {
    if (pixel_in_slot[slot] == pixels) continue;
    sums[pixel_in_slot[slot]] = by_slot[slot];
    sums[pixels + pixel_in_slot[slot]] = by_slot[pixel_in_slot.size() + slot];
  }
  return sums;
}

void CorrectionKernels::set_background(const std::vector<float>& background) {
  std::vector<float> by_slot;
  for (const std::size_t pixel : frames_.layout.pixel_in_slot)
    by_slot.push_back(pixel < background.size() ? background[pixel] : 0);
  device_.write(frames_.background, by_slot);
}

}  // namespace beamcl::ptycho
