#include "io/series/image_stack.hpp"

#include <charconv>

#include "base/elements.hpp"
#include "base/text.hpp"

namespace beamcl {

std::size_t ImageStack::frame_bytes() const {
  return element_count(shape) * element_bytes(dtype);
}

ImageStack make_stack(const std::string& name, std::size_t count, Shape shape, DType dtype) {
  constexpr std::size_t most_pixels = std::size_t{1} << 30;
  constexpr std::size_t most_frames = std::size_t{1} << 28;
  if (shape[0] == 0 || shape[1] == 0 || shape[0] > most_pixels / shape[1]) {
    fail<FileError>("{}: claims frames of shape {}; expected 1 to {} pixels", name,
                    shape_text(shape), most_pixels);
  }
  if (count > most_frames) {
    fail<FileError>("{}: claims {} frames; expected at most {}", name, count, most_frames);
  }
  if (is_complex(dtype)) {
    fail<DataError>("{}: holds {}; expected real numbers", name, dtype_name(dtype));
  }
  return {count, std::move(shape), dtype};
}

ImageStack bad_stack(const std::string& message, std::size_t count) {
  return {.count = count, .read = [message](std::size_t, void*) { throw FileError(message); }};
}

decltype(ImageStack::read_band) plain_bands(const ImageStack& stack, const InputFile& file,
                                            std::size_t offset, bool swapped) {
  if (file.is_gzip()) return {};
  const std::size_t row_bytes = stack.frame_bytes() / stack.shape[0];
  return [=, height = stack.shape[0], dtype = stack.dtype](Range frames, Range rows, void* pixels) {
    const std::size_t bytes = rows.count * row_bytes;
    for (std::size_t i = 0; i < frames.count; ++i) {
      file.read(offset + ((frames.first + i) * height + rows.first) * row_bytes, bytes,
                static_cast<char*>(pixels) + i * bytes);
    }
    if (swapped) swap_bytes(pixels, frames.count * bytes, dtype);
  };
}

void add_plain_frames(ImageStacks& stacks, ImageStack stack, const InputFile& file,
                      std::size_t offset, bool swapped) {
  const std::size_t bytes = stack.frame_bytes();
  const std::size_t claimed = stack.count;
  stack.count = std::min(claimed, (file.size() - std::min(offset, file.size())) / bytes);
  stack.read = [=, dtype = stack.dtype](std::size_t frame, void* pixels) {
    file.read(offset + frame * bytes, bytes, pixels);
    if (swapped) swap_bytes(pixels, bytes, dtype);
  };
  stack.read_band = plain_bands(stack, file, offset, swapped);
  if (stack.count > 0) stacks.push_back(stack);
  if (stack.count == claimed) return;
  stacks.push_back(bad_stack(fmt::format("{}: the file is cut short: {} of {} bytes", file.name(),
                                         file.size(), offset + claimed * bytes)));
}

void swap_bytes(void* values, std::size_t bytes, DType dtype) {
  const std::size_t width = element_bytes(dtype) / (is_complex(dtype) ? 2 : 1);
  auto* first = static_cast<char*>(values);
  for (std::size_t i = 0; i < bytes; i += width) std::reverse(first + i, first + i + width);
}

TextHeader::TextHeader(std::string file, const std::string& text, const std::string& line_ends,
                       char equals)
    : file_(std::move(file)) {
  for (const std::string& line : split(text, line_ends)) {
    const std::size_t middle = line.find(equals);
    if (middle == std::string::npos) continue;
    values_.emplace(lower_case(joined(split(line.substr(0, middle), "{"), "")),
                    joined(split(line.substr(middle + 1), "\""), ""));
  }
}

bool TextHeader::has(const std::string& key) const {
  return values_.contains(lower_case(key));
}

std::string TextHeader::text(const std::string& key, const std::string& otherwise) const {
  const auto found = values_.find(lower_case(key));
  if (found == values_.end()) return otherwise;
  // It may end up in a message.
  std::string value = found->second.substr(0, 200);
  std::replace_if(
      value.begin(), value.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  return value;
}

std::size_t TextHeader::number(const std::string& key) const {
  if (!has(key)) fail<FileError>("{}: the header has no {}", file_, key);
  const std::string digits = text(key);
  const char* end = digits.data() + digits.size();
  std::size_t value = 0;
  const auto parsed = std::from_chars(digits.data(), end, value);
  if (parsed.ec != std::errc() || parsed.ptr != end) {
    fail<FileError>("{}: the header's {} is \"{}\"; expected a whole number", file_, key, digits);
  }
  return value;
}

void TextHeader::inherit(const TextHeader& defaults) {
  values_.insert(defaults.values_.begin(), defaults.values_.end());
}

}  // namespace beamcl
