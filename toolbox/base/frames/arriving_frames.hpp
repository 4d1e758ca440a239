// Frames that are still being measured: from a detector's stream, or in files that grow.
#pragma once

#include <cstring>
#include <optional>

#include "base/frames/frame_source.hpp"

namespace beamcl {

// By default, enough of them to fill any batch.
class BlankFrames final : public FrameSource {
 public:
  BlankFrames(Shape shape, DType dtype, std::size_t count = 4096)
      : shape_(std::move(shape)), dtype_(dtype), count_(count) {}

  std::size_t count() const override { return count_; }
  Shape shape() const override { return shape_; }
  DType dtype() const override { return dtype_; }
  std::string name(std::size_t frame) const override { return "frame " + std::to_string(frame); }
  void read(std::size_t /*frame*/, void* pixels) const override {
    std::memset(pixels, 0, shape_[0] * row_bytes());
  }

 private:
  Shape shape_;
  DType dtype_;
  std::size_t count_;
};

class ArrivingFrames {
 public:
  struct Batch {
    // Null if nothing has come. They have the example's shape and type.
    SharedFrames frames;
    // Each one's in the series, from 0. None comes twice, but they may come in any order.
    std::vector<std::size_t> numbers;
  };

  virtual ~ArrivingFrames() = default;

  // Waits a moment at most. False until the frames' shape and type are known.
  virtual bool has_begun() = 0;
  // From then on: blank frames like those that will come.
  virtual SharedFrames example() const = 0;
  // Waits a moment at most. Empty at the end.
  virtual std::optional<Batch> next() = 0;
  // How many were announced; 0 if that is unknown.
  virtual std::size_t announced() const { return 0; }
  // Of a frame that has come or is missing, for messages.
  virtual std::string name(std::size_t number) const = 0;
};

}  // namespace beamcl
