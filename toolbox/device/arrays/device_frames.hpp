#pragma once

#include "base/frames/frame_source.hpp"
#include "device/arrays/device_array.hpp"

namespace beamcl {

// A stack that a FrameFeed takes from where it lies. Other readers get it through the host.
class DeviceFrames final : public FrameSource {
 public:
  // `frames` has two axes or three.
  explicit DeviceFrames(DeviceArray frames) : frames_(std::move(frames)) {}

  const DeviceArray& on_device() const { return frames_; }

  std::size_t count() const override {
    return frames_.shape().size() == 2 ? 1 : frames_.shape()[0];
  }
  Shape shape() const override { return {frames_.shape().end() - 2, frames_.shape().end()}; }
  DType dtype() const override { return frames_.dtype(); }
  std::string name(std::size_t frame) const override { return "frame " + std::to_string(frame); }
  void read(std::size_t frame, void* pixels) const override {
    std::call_once(downloading_, [&] { downloaded_ = frames_.download(); });
    ArrayFrames(downloaded_, "frames").read(frame, pixels);
  }

 private:
  DeviceArray frames_;
  mutable std::once_flag downloading_;
  mutable Array downloaded_;
};

}  // namespace beamcl
