// A stream's frames, each kept as it was sent until it has been read.
#pragma once

#include <map>
#include <mutex>

#include "io/stream/detector_stream.hpp"
#include "ptycho/files/scan_file.hpp"

namespace beamcl::ptycho {

// Frames go by their numbers. One that is not here reads as blank.
class StreamedFrames final : public FrameSource,
                             public std::enable_shared_from_this<StreamedFrames> {
 public:
  explicit StreamedFrames(std::shared_ptr<DetectorStream> stream) : stream_(std::move(stream)) {}

  // Takes in what has come. False if no frame has yet.
  bool receive();
  bool has_ended() const { return has_ended_; }
  ScanFile scan();
  // Those that are here, below this number.
  std::vector<std::size_t> waiting(std::size_t end = SIZE_MAX) const;
  void release(const std::vector<std::size_t>& numbers);
  // The faults of the frames that could not be read since the last call, which read as blank.
  std::map<std::size_t, std::string> take_faults();

  std::size_t count() const override { return count_; }
  Shape shape() const override { return stream_->start().shape; }
  DType dtype() const override { return stream_->start().dtype.value(); }
  std::string name(std::size_t frame) const override { return stream_->name(frame); }
  void read(std::size_t frame, void* pixels) const override;

 private:
  std::shared_ptr<DetectorStream> stream_;
  // Each one's batch, and its place there.
  std::map<std::size_t, std::pair<SharedFrames, std::size_t>> frames_;
  std::size_t count_ = 0;
  bool has_ended_ = false;
  mutable std::mutex mutex_;
  mutable std::map<std::size_t, std::string> faults_;
};

}  // namespace beamcl::ptycho
