#include "base/frames/loaded_frames.hpp"

#include <cstring>

#include "base/elements.hpp"
#include "base/parallel.hpp"

namespace beamcl {
namespace {

class LoadedFrames final : public FrameSource {
 public:
  LoadedFrames(SharedFrames source, const std::vector<std::size_t>& numbers)
      : source_(std::move(source)) {
    for (const std::size_t number : numbers)
      loaded_.try_emplace(number, source_->dtype(), source_->shape());
    const FrameBlock block = source_->block();
    const std::size_t height = source_->shape()[0];
    parallel_each(ceil_div(height, block.rows), [&](std::size_t i) {
      const Range rows{i * block.rows, std::min(block.rows, height - i * block.rows)};
      for (auto first = loaded_.begin(); first != loaded_.end();) {
        const auto end = loaded_.lower_bound(round_up(first->first + 1, block.frames));
        const Range frames{first->first, std::prev(end)->first + 1 - first->first};
        Array band(source_->dtype(), {frames.count, rows.count, source_->shape()[1]});
        source_->read_band(frames, rows, band.data());
        for (; first != end; ++first)
          std::memcpy(rows_of(first->second, rows).data(),
                      slice(band, first->first - frames.first).data(),
                      rows.count * source_->row_bytes());
      }
    });
  }

  std::size_t count() const override { return source_->count(); }
  Shape shape() const override { return source_->shape(); }
  DType dtype() const override { return source_->dtype(); }
  std::string name(std::size_t frame) const override { return source_->name(frame); }
  FrameBlock block() const override { return source_->block(); }
  void read(std::size_t frame, void* pixels) const override {
    read_band({frame, 1}, {0, shape()[0]}, pixels);
  }
  void read_band(Range frames, Range rows, void* pixels) const override {
    if (frames.count > 1 || !loaded_.contains(frames.first))
      return source_->read_band(frames, rows, pixels);
    std::memcpy(pixels, rows_of(loaded_.at(frames.first), rows).data(), rows.count * row_bytes());
  }

 private:
  SharedFrames source_;
  std::map<std::size_t, Array> loaded_;
};

}  // namespace

SharedFrames with_frames_loaded(SharedFrames source, const std::vector<std::size_t>& numbers) {
  return std::make_shared<LoadedFrames>(std::move(source), numbers);
}

}  // namespace beamcl
