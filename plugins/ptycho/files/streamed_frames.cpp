#include "ptycho/files/streamed_frames.hpp"

#include <utility>

namespace beamcl::ptycho {

bool StreamedFrames::receive() {
  if (!has_ended_ && stream_->has_begun()) {
    const auto batch = stream_->next();
    has_ended_ = !batch;
    for (std::size_t i = 0; batch && i < batch->numbers.size(); ++i) {
      frames_[batch->numbers[i]] = {batch->frames, i};
      count_ = std::max(count_, batch->numbers[i] + 1);
    }
  }
  return count_ > 0;
}

ScanFile StreamedFrames::scan() {
  const SeriesStart& start = stream_->start();
  ScanFile made{.images = shared_from_this(),
                .wavelength = start.wavelength,
                .distance = start.distance,
                .detector_pixel = start.pixel,
                .centre = start.beam_centre,
                .saturation = start.saturation};
  if (start.mask) made.extras["mask"] = start.mask->converted(DType::uint8);
  return made;
}

std::vector<std::size_t> StreamedFrames::waiting(std::size_t end) const {
  std::vector<std::size_t> numbers;
  for (auto own = frames_.begin(); own != frames_.end() && own->first < end; ++own)
    numbers.push_back(own->first);
  return numbers;
}

void StreamedFrames::release(const std::vector<std::size_t>& numbers) {
  for (const std::size_t number : numbers) frames_.erase(number);
}

std::map<std::size_t, std::string> StreamedFrames::take_faults() {
  return std::exchange(faults_, {});
}

void StreamedFrames::read(std::size_t frame, void* pixels) const {
  try {
    if (const auto found = frames_.find(frame); found != frames_.end())
      return found->second.first->read(found->second.second, pixels);
  } catch (const Error& error) {
    const std::lock_guard lock(mutex_);
    faults_[frame] = error.what();
  }
  std::memset(pixels, 0, shape()[0] * row_bytes());
}

}  // namespace beamcl::ptycho
