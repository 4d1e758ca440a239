#include "io/series/frame_writer.hpp"

#include <array>
#include <bit>
#include <cmath>

#include "base/elements.hpp"
#include "base/text.hpp"
#include "io/formats/edf_header.hpp"
#include "io/formats/npy.hpp"

namespace beamcl {
namespace {

static_assert(std::endian::native == std::endian::little, "the headers say little-endian");

std::string little_endian(std::uint64_t value, std::size_t bytes) {
  return {std::bit_cast<std::array<char, 8>>(value).data(), bytes};
}

// All three formats are plain frames, with a header before the first or before each.
class PlainFrameWriter : public FrameWriter {
 public:
  PlainFrameWriter(Draft& draft, const Shape& shape, std::size_t expected, PixelFormat format)
      : draft_(draft),
        format_(std::move(format)),
        rows_(shape.at(0)),
        columns_(shape.at(1)),
        bytes_(element_count(shape) * element_bytes(format_.dtype)),
        expected_(expected) {}

  void append(const Array& frames) override {
    const Shape& shape = frames.shape();
    if (frames.dtype() != format_.dtype || shape.size() != 3 || shape[1] != rows_ ||
        shape[2] != columns_ || shape[0] > expected_ - count_) {
      fail<DataError>("{} {} {}; expected {} (at most {}, {}, {})", draft_.failure(),
                      dtype_name(frames.dtype()), shape_text(shape), dtype_name(format_.dtype),
                      expected_ - count_, rows_, columns_);
    }
    for (std::size_t i = 0; i < shape[0]; ++i, ++count_) {
      draft_.append(frame_header());
      draft_.append({static_cast<const char*>(frames.data()) + i * bytes_, bytes_});
    }
  }

 protected:
  virtual std::string frame_header() const = 0;

  Draft& draft_;
  PixelFormat format_;
  std::size_t rows_;
  std::size_t columns_;
  std::size_t bytes_;
  std::size_t expected_;
  std::size_t count_ = 0;
};

class EdfWriter : public PlainFrameWriter {
 public:
  using PlainFrameWriter::PlainFrameWriter;
  void finish(bool is_partial) override {
    if (is_partial && count_ > 0) draft_.overwrite(0, header(0, {{"Note", partial_note}}));
  }

 private:
  std::string frame_header() const override { return header(count_, {}); }

  std::string header(std::size_t index, Settings notes) const {
    if (format_.size > 0) notes.insert({{"PSize_1", format_.size}, {"PSize_2", format_.size}});
    if (!format_.description.empty()) notes["Title"] = format_.description;
    return edf_header(format_.dtype, {rows_, columns_}, index, notes);
  }
};

class NpyWriter : public PlainFrameWriter {
 public:
  NpyWriter(Draft& draft, const Shape& shape, std::size_t expected, const PixelFormat& format)
      : PlainFrameWriter(draft, shape, expected, format) {
    draft_.append(file_header(""));
  }
  void finish(bool is_partial) override {
    draft_.overwrite(0, file_header(is_partial ? partial_note : ""));
  }

 private:
  std::string frame_header() const override { return ""; }

  // Of one length whatever the count.
  std::string file_header(const std::string& note) const {
    const bool is_image = expected_ == 1 && count_ == 1;
    return npy_header(format_.dtype,
                      is_image ? Shape{rows_, columns_} : Shape{count_, rows_, columns_}, note);
  }
};

// Each page is a directory of fixed size, which links to the next, and then one strip.
class TiffWriter : public PlainFrameWriter {
 public:
  TiffWriter(Draft& draft, const Shape& shape, std::size_t expected, const PixelFormat& format)
      : PlainFrameWriter(draft, shape, expected, format),
        offset_bytes_(expected < (UINT32_MAX - most_note_bytes) / (directory_bytes + bytes_) ? 4
                                                                                             : 8) {
    std::string header = "II" + (offset_bytes_ == 4 ? little_endian(42, 2)
                                                    : little_endian(43, 2) + little_endian(8, 4));
    header += little_endian(page_offset(0), offset_bytes_);
    header.resize(page_offset(0));
    draft_.append(header);
  }

  void finish(bool is_partial) override {
    const std::size_t last_link =
        count_ == 0 ? offset_bytes_ : page_offset(count_ - 1) + entries(count_ - 1).size();
    draft_.overwrite(last_link, little_endian(0, offset_bytes_));
    std::string note = format_.description;
    if (is_partial) note.insert(0, std::string(partial_note) + (note.empty() ? "" : "; "));
    if (!note.empty() && count_ > 0) {
      draft_.append(note + '\0');
      draft_.overwrite(page_offset(0), directory(0, note.size() + 1, count_ > 1));
    }
  }

 private:
  static constexpr std::size_t directory_bytes = 320;
  static constexpr std::size_t most_note_bytes = 4096;

  std::size_t page_offset(std::size_t page) const { return 16 + page * (directory_bytes + bytes_); }

  // Pixels in a centimetre, as a fraction of two 32-bit numbers.
  std::uint64_t resolution() const {
    const double pixels = std::min<double>(0.01 / format_.size, UINT32_MAX);
    const double below = std::floor(UINT32_MAX / std::max(pixels, 1.0));
    return static_cast<std::uint64_t>(below) << 32U | static_cast<std::uint64_t>(pixels * below);
  }

  // A note lies after the last page.
  std::string entries(std::size_t page, std::size_t note_bytes = 0) const {
    enum Type { text_type = 2, short_type = 3, long_type = 4, fraction_type = 5, long8_type = 16 };
    const std::size_t offset_type = offset_bytes_ == 4 ? long_type : long8_type;
    std::vector<std::array<std::size_t, 3>> fields{
        {256, long_type, columns_},                               // width
        {257, long_type, rows_},                                  // length
        {258, short_type, 8 * element_bytes(format_.dtype)},      // bits per sample
        {259, short_type, 1},                                     // no compression
        {262, short_type, 1},                                     // zero is black
        {273, offset_type, page_offset(page) + directory_bytes},  // strip offset
        {277, short_type, 1},                                     // samples per pixel
        {278, long_type, rows_},                                  // rows per strip
        {279, offset_type, bytes_},                               // strip size
        {339, short_type,
         format_.dtype == DType::float32 ? 3U : 1U}};  // floating point or unsigned
    if (note_bytes > 0) fields.push_back({270, text_type, page_offset(count_)});
    if (format_.size > 0) {
      // Only a BigTIFF's entry has room for the fraction itself. Else it ends the directory.
      const std::size_t value =
          offset_bytes_ == 8 ? resolution() : page_offset(page) + directory_bytes - 8;
      fields.insert(
          fields.end(),
          {{282, fraction_type, value}, {283, fraction_type, value}, {296, short_type, 3}});
    }
    std::ranges::sort(fields);
    std::string text = little_endian(fields.size(), offset_bytes_ == 4 ? 2 : 8);
    for (const auto& [tag, type, value] : fields) {
      text += little_endian(tag, 2) + little_endian(type, 2) +
              little_endian(type == text_type ? note_bytes : 1, offset_bytes_) +
              little_endian(value, offset_bytes_);
    }
    return text;
  }

  std::string directory(std::size_t page, std::size_t note_bytes, bool has_next) const {
    std::string text = entries(page, note_bytes) +
                       little_endian(has_next ? page_offset(page + 1) : 0, offset_bytes_);
    text.resize(directory_bytes - 8);
    return text + little_endian(format_.size > 0 ? resolution() : 0, 8);
  }

  std::string frame_header() const override { return directory(count_, 0, true); }

  // 8 makes a BigTIFF.
  std::size_t offset_bytes_;
};

}  // namespace

std::unique_ptr<FrameWriter> make_frame_writer(Draft& draft, const std::string& extension,
                                               const Shape& frame_shape,
                                               std::size_t expected_frames,
                                               const PixelFormat& format) {
  const std::string kind = lower_case(extension);
  if (kind == ".edf")
    return std::make_unique<EdfWriter>(draft, frame_shape, expected_frames, format);
  if (kind == ".npy")
    return std::make_unique<NpyWriter>(draft, frame_shape, expected_frames, format);
  if (kind == ".tif" || kind == ".tiff") {
    return std::make_unique<TiffWriter>(draft, frame_shape, expected_frames, format);
  }
  fail<UsageError>("{} images as \"{}\"; expected .edf, .tif, .tiff or .npy", draft.failure(),
                   extension);
}

}  // namespace beamcl
