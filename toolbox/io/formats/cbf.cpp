// The crystallographic binary file: CIF text around binary sections with MIME headers.
#include <bit>

#include "base/elements.hpp"
#include "base/text.hpp"
#include "io/files/md5.hpp"
#include "io/formats/image_formats.hpp"

namespace beamcl {
namespace {

constexpr std::string_view section_mark = "--CIF-BINARY-FORMAT-SECTION--";
constexpr std::string_view binary_mark = "\x0c\x1a\x04\xd5";

DType cbf_pixel_type(const TextHeader& header, const std::string& name) {
  static const std::map<std::string, DType> types{
      {"unsigned 8-bit integer", DType::uint8},    {"signed 8-bit integer", DType::int8},
      {"unsigned 16-bit integer", DType::uint16},  {"signed 16-bit integer", DType::int16},
      {"unsigned 32-bit integer", DType::uint32},  {"signed 32-bit integer", DType::int32},
      {"unsigned 64-bit integer", DType::uint64},  {"signed 64-bit integer", DType::int64},
      {"signed 32-bit real ieee", DType::float32}, {"signed 64-bit real ieee", DType::float64}};
  const std::string type = header.text("X-Binary-Element-Type", "unsigned 32-bit integer");
  const auto known = types.find(lower_case(type));
  if (known != types.end()) return known->second;
  fail<DataError>("{}: cannot read the type \"{}\"; expected integers or reals", name, type);
}

bool has_byte_offsets(const std::string& mime, const std::string& name) {
  const std::string method = TextHeader(name, mime, ";\n", '=').text("conversions", "x-CBF_NONE");
  if (lower_case(method) == "x-cbf_none") return false;
  if (lower_case(method) == "x-cbf_byte_offset") return true;
  fail<FileError>("{}: cannot read the compression {}; expected x-CBF_BYTE_OFFSET or none", name,
                  method);
}

// Each pixel is a step from the last, in 1, 2, 4 or 8 bytes. The lowest value of a width says that
// the next width follows. Gives whether the steps and the pixels end together.
template <class Pixel>
bool add_up_steps(std::string_view steps, std::span<Pixel> pixels) {
  std::size_t next = 0;
  std::uint64_t sum = 0;
  for (Pixel& pixel : pixels) {
    if (next == steps.size()) return false;
    std::int64_t step = (static_cast<unsigned char>(steps[next++]) ^ 128) - 128;
    for (std::size_t width = 2; width <= 8 && step == -(std::int64_t{1} << (4 * width - 1));
         width *= 2) {
      if (steps.size() - next < width) return false;
      std::uint64_t bits = 0;
      for (std::size_t i = 0; i < width; ++i) {
        bits = bits >> 8 | std::uint64_t{static_cast<unsigned char>(steps[next++])} << 56;
      }
      step = static_cast<std::int64_t>(bits) >> (64 - 8 * width);
    }
    sum += static_cast<std::uint64_t>(step);
    pixel = static_cast<Pixel>(sum);
  }
  return next == steps.size();
}

struct Section {
  InputFile file;
  std::size_t offset;
  std::size_t bytes;
  std::size_t count;
  DType dtype;
  bool byte_offsets;
  bool swapped;
  std::string md5;

  void operator()(std::size_t /*frame*/, void* pixels) const {
    const std::string stored = file.text(offset, bytes);
    if (!md5.empty() && content_md5(stored) != md5) {
      fail<FileError>("{}: the pixels are damaged: their MD5 is {}; expected {}", file.name(),
                      content_md5(stored), md5);
    }
    if (!byte_offsets) {
      stored.copy(static_cast<char*>(pixels), bytes);
      if (swapped) swap_bytes(pixels, bytes, dtype);
      return;
    }
    const bool sound = with_element_type(dtype, [&]<class Pixel>(Pixel) {
      if constexpr (std::is_integral_v<Pixel>) {
        return add_up_steps(stored, std::span(static_cast<Pixel*>(pixels), count));
      }
      return false;
    });
    if (!sound) {
      fail<FileError>("{}: the pixels are damaged: {} bytes do not unpack to {} integers",
                      file.name(), bytes, count);
    }
  }
};

// Gives the bytes that the section's pixels take.
std::size_t add_section(ImageStacks& stacks, const InputFile& file, const std::string& mime,
                        std::size_t offset) {
  const std::string& name = file.name();
  const TextHeader header(name, mime, "\r\n", ':');
  ImageStack stack = make_stack(name, 1,
                                {header.number("X-Binary-Size-Second-Dimension"),
                                 header.number("X-Binary-Size-Fastest-Dimension")},
                                cbf_pixel_type(header, name));
  const bool big = lower_case(header.text("X-Binary-Element-Byte-Order")) == "big_endian";
  const Section section{file,
                        offset,
                        header.number("X-Binary-Size"),
                        header.number("X-Binary-Number-of-Elements"),
                        stack.dtype,
                        has_byte_offsets(mime, name),
                        big != (std::endian::native == std::endian::big),
                        header.text("Content-MD5")};
  if (section.count != element_count(stack.shape) ||
      (section.byte_offsets ? section.bytes < section.count
                            : section.bytes != stack.frame_bytes())) {
    fail<FileError>("{}: claims {} pixels in {} bytes, which does not fit the shape {}", name,
                    section.count, section.bytes, shape_text(stack.shape));
  }
  file.require(offset, section.bytes);
  stack.read = section;
  stacks.push_back(stack);
  return section.bytes;
}

}  // namespace

void add_cbf_frames(ImageStacks& stacks, const InputFile& file) {
  for (std::size_t offset = 0;;) {
    const std::string before = file.text_through(offset, section_mark);
    if (before.empty()) break;
    offset += before.size();
    // The closing mark has two more dashes.
    if (!file.text(offset, 1).starts_with('\r') && !file.text(offset, 1).starts_with('\n'))
      continue;
    const std::string mime = file.text_through(offset, binary_mark);
    if (mime.empty()) {
      fail<FileError>(
          "{}: no binary data follow byte {}; the file is cut short, or encoded as text",
          file.name(), offset);
    }
    offset += mime.size();
    offset += add_section(stacks, file, mime, offset);
  }
}

}  // namespace beamcl
