#include "base/frames/frame_views.hpp"

#include <cstring>
#include <numeric>

#include "base/elements.hpp"

namespace beamcl {
namespace {

// The source as it is, but for read_band().
class FrameView : public FrameSource {
 public:
  explicit FrameView(SharedFrames source) : source_(std::move(source)) {}

  std::size_t count() const override { return source_->count(); }
  Shape shape() const override { return source_->shape(); }
  DType dtype() const override { return source_->dtype(); }
  std::string name(std::size_t frame) const override { return source_->name(frame); }
  FrameBlock block() const override { return source_->block(); }
  void read(std::size_t frame, void* pixels) const override {
    read_band({frame, 1}, {0, shape()[0]}, pixels);
  }

 protected:
  Array stored_band(Range frames, Range rows) const {
    Array band(source_->dtype(), {frames.count, rows.count, source_->shape()[1]});
    source_->read_band(frames, rows, band.data());
    return band;
  }

  SharedFrames source_;
};

class SelectedFrames final : public FrameView {
 public:
  SelectedFrames(SharedFrames source, std::vector<std::size_t> numbers)
      : FrameView(std::move(source)), numbers_(std::move(numbers)) {}

  std::size_t count() const override { return numbers_.size(); }
  std::string name(std::size_t frame) const override { return source_->name(numbers_.at(frame)); }

  void read(std::size_t frame, void* pixels) const override {
    source_->read(numbers_.at(frame), pixels);
  }
  void read_band(Range frames, Range rows, void* pixels) const override {
    char* next = static_cast<char*>(pixels);
    for (const Range run : runs_in(std::span(numbers_).subspan(frames.first, frames.count))) {
      source_->read_band(run, rows, next);
      next += run.count * rows.count * row_bytes();
    }
  }
  std::size_t packed_bytes(std::size_t frame) const override {
    return source_->packed_bytes(numbers_.at(frame));
  }
  void read_packed(std::size_t frame, std::span<std::byte> chunk,
                   std::span<std::uint32_t> offsets) const override {
    source_->read_packed(numbers_.at(frame), chunk, offsets);
  }

 private:
  std::vector<std::size_t> numbers_;
};

class SelectedRows final : public FrameView {
 public:
  SelectedRows(SharedFrames source, std::vector<std::size_t> numbers)
      : FrameView(std::move(source)), numbers_(std::move(numbers)) {}

  Shape shape() const override { return {numbers_.size(), source_->shape()[1]}; }

  void read_band(Range frames, Range rows, void* pixels) const override {
    const auto numbers = std::span(numbers_).subspan(rows.first, rows.count);
    const std::vector<Range> runs = runs_in(numbers);
    if (runs.size() == 1) return source_->read_band(frames, runs[0], pixels);
    if (runs.empty()) return;
    // Rows of one stored block are decoded together.
    const auto [top, bottom] = std::ranges::minmax(numbers);
    const bool is_one_read = bottom - top < std::max(block().rows, 2 * rows.count);
    const Array all = is_one_read ? stored_band(frames, {top, bottom - top + 1}) : Array();
    std::size_t done = 0;
    for (const Range run : runs) {
      const Array band = is_one_read ? all : stored_band(frames, run);
      for (std::size_t frame = 0; frame < frames.count; ++frame) {
        std::memcpy(static_cast<char*>(pixels) + (frame * rows.count + done) * row_bytes(),
                    slice(slice(band, frame), is_one_read ? run.first - top : 0).data(),
                    run.count * row_bytes());
      }
      done += run.count;
    }
  }

 private:
  std::vector<std::size_t> numbers_;
};

class SwappedFrames final : public FrameView {
 public:
  using FrameView::FrameView;

  std::size_t count() const override { return source_->shape()[0]; }
  Shape shape() const override { return {source_->count(), source_->shape()[1]}; }
  std::string name(std::size_t) const override { return source_->name(0); }
  FrameBlock block() const override { return {source_->block().rows, source_->block().frames}; }

  void read_band(Range frames, Range rows, void* pixels) const override {
    const Array band = stored_band(rows, frames);
    const std::size_t bytes = row_bytes();
    for (std::size_t row = 0; row < rows.count; ++row) {
      for (std::size_t frame = 0; frame < frames.count; ++frame) {
        std::memcpy(static_cast<char*>(pixels) + (frame * rows.count + row) * bytes,
                    static_cast<const char*>(band.data()) + (row * frames.count + frame) * bytes,
                    bytes);
      }
    }
  }
};

class ReversedRows final : public FrameView {
 public:
  using FrameView::FrameView;

  void read_band(Range frames, Range rows, void* pixels) const override {
    source_->read_band(frames, {shape()[0] - rows.end(), rows.count}, pixels);
    const std::size_t bytes = row_bytes();
    for (std::size_t frame = 0; frame < frames.count; ++frame) {
      char* const band = static_cast<char*>(pixels) + frame * rows.count * bytes;
      for (std::size_t row = 0; row < rows.count / 2; ++row)
        std::swap_ranges(band + row * bytes, band + (row + 1) * bytes,
                         band + (rows.count - 1 - row) * bytes);
    }
  }
};

class ReversedColumns final : public FrameView {
 public:
  using FrameView::FrameView;

  void read_band(Range frames, Range rows, void* pixels) const override {
    source_->read_band(frames, rows, pixels);
    const std::size_t columns = shape()[1];
    with_element_type(dtype(), [&]<class T>(T) {
      for (std::size_t row = 0; row < frames.count * rows.count; ++row)
        std::ranges::reverse(std::span(static_cast<T*>(pixels) + row * columns, columns));
    });
  }
};

class ConvertedFrames final : public FrameView {
 public:
  ConvertedFrames(SharedFrames source, DType dtype) : FrameView(std::move(source)), dtype_(dtype) {}

  DType dtype() const override { return dtype_; }

  void read_band(Range frames, Range rows, void* pixels) const override {
    const Array band = stored_band(frames, rows).converted(dtype_);
    std::memcpy(pixels, band.data(), band.bytes());
  }

 private:
  DType dtype_;
};

class BinnedFrames final : public FrameView {
 public:
  BinnedFrames(SharedFrames source, const Shape& block)
      : FrameView(std::move(source)), down_(block[0]), across_(block[1]) {}

  Shape shape() const override {
    return {source_->shape()[0] / down_, source_->shape()[1] / across_};
  }
  DType dtype() const override { return DType::float32; }
  FrameBlock block() const override {
    return {source_->block().frames, std::min(ceil_div(source_->block().rows, down_), shape()[0])};
  }

  void read_band(Range frames, Range rows, void* pixels) const override {
    const Array band = stored_band(frames, {rows.first * down_, rows.count * down_});
    const std::size_t columns = shape()[1], stored = source_->shape()[1];
    with_element_type(band.dtype(), [&]<class T>(T) {
      const T* next = band.values<T>().data();
      auto* binned = static_cast<float*>(pixels);
      for (std::size_t row = 0; row < frames.count * rows.count; ++row) {
        std::vector<double> sums(stored);
        for (std::size_t i = 0; i < down_; ++i) {
          for (double& sum : sums) sum += std::real(*next++);
        }
        for (std::size_t column = 0; column < columns; ++column) {
          const auto own = std::span(sums).subspan(column * across_, across_);
          *binned++ = static_cast<float>(std::reduce(own.begin(), own.end()) /
                                         static_cast<double>(down_ * across_));
        }
      }
    });
  }

 private:
  std::size_t down_;
  std::size_t across_;
};

class MarkedPixels final : public FrameView {
 public:
  MarkedPixels(SharedFrames source, Array mask, double limit, double marker)
      : FrameView(std::move(source)), mask_(std::move(mask)), limit_(limit), marker_(marker) {}

  void read_band(Range frames, Range rows, void* pixels) const override {
    source_->read_band(frames, rows, pixels);
    const std::size_t band = rows.count * shape()[1];
    const std::uint8_t* const mask =
        mask_.size() == 0 ? nullptr : &mask_.values<std::uint8_t>()[rows.first * shape()[1]];
    with_element_type(dtype(), [&]<class T>(T) {
      if constexpr (std::is_arithmetic_v<T>) {
        const std::span values(static_cast<T*>(pixels), frames.count * band);
        for (std::size_t i = 0; i < values.size(); ++i) {
          if ((mask && mask[i % band] != 0) || static_cast<double>(values[i]) >= limit_)
            values[i] = static_cast<T>(marker_);
        }
      }
    });
  }

 private:
  Array mask_;
  double limit_, marker_;
};

}  // namespace

SharedFrames mark_pixels(SharedFrames source, Array mask, double limit, double marker) {
  return std::make_shared<MarkedPixels>(std::move(source), std::move(mask), limit, marker);
}

SharedFrames bin_frames(SharedFrames source, const Shape& block) {
  if (element_count(block) == 1) return source;
  return std::make_shared<BinnedFrames>(std::move(source), block);
}

SharedFrames select_frames(SharedFrames source, std::vector<std::size_t> numbers) {
  return std::make_shared<SelectedFrames>(std::move(source), std::move(numbers));
}

SharedFrames select_rows(SharedFrames source, std::vector<std::size_t> numbers) {
  return std::make_shared<SelectedRows>(std::move(source), std::move(numbers));
}

SharedFrames swap_frames_and_rows(SharedFrames source) {
  return std::make_shared<SwappedFrames>(std::move(source));
}

SharedFrames reverse_rows(SharedFrames source) {
  return std::make_shared<ReversedRows>(std::move(source));
}

SharedFrames reverse_columns(SharedFrames source) {
  return std::make_shared<ReversedColumns>(std::move(source));
}

SharedFrames convert_frames(SharedFrames source, DType dtype) {
  if (source->dtype() == dtype) return source;
  return std::make_shared<ConvertedFrames>(std::move(source), dtype);
}

}  // namespace beamcl
