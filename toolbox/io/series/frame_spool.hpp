// A stack between two passes of a job: in memory if it fits, else in a file without a name.
#pragma once

#include <filesystem>

#include "base/frames/frame_source.hpp"

namespace beamcl {

class FrameSpool final : public FrameSource {
 public:
  struct Place {
    std::filesystem::path folder;
    // Even if memory would hold it.
    bool always_on_disk = false;
    std::size_t processes_on_machine = 1;
  };

  // Throws FileError if the folder has too little room.
  FrameSpool(std::size_t count, Shape shape, DType dtype, const Place& place);
  FrameSpool(const FrameSpool&) = delete;
  FrameSpool& operator=(const FrameSpool&) = delete;
  ~FrameSpool() override;

  std::size_t count() const override { return count_; }
  Shape shape() const override { return shape_; }
  DType dtype() const override { return dtype_; }
  std::string name(std::size_t frame) const override { return "frame " + std::to_string(frame); }
  FrameBlock block() const override { return {}; }
  void read(std::size_t frame, void* pixels) const override {
    read_band({frame, 1}, {0, shape_[0]}, pixels);
  }
  void read_band(Range frames, Range rows, void* pixels) const override;
  // Threads may write different bands at once.
  void write_band(Range frames, Range rows, const void* pixels);

 private:
  template <class Copy>
  void for_each_piece(Range frames, Range rows, const Copy& copy) const;
  [[noreturn]] void fail_with(int error) const;

  std::size_t count_;
  Shape shape_;
  DType dtype_;
  std::filesystem::path folder_;
  Array memory_;
  int descriptor_ = -1;
};

}  // namespace beamcl
