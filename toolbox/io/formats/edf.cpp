// The ESRF data format: a text header in braces before each frame.
#include <bit>
#include <optional>

#include "base/text.hpp"
#include "io/formats/image_formats.hpp"

namespace beamcl {
namespace {

DType edf_pixel_type(const TextHeader& header, const std::string& name) {
  static const std::map<DType, std::string> names{
      {DType::uint8, "unsignedbyte unsigned8 unsignedchar"},
      {DType::int8, "signedbyte signed8 signedchar"},
      {DType::uint16, "unsignedshort unsigned16 unsignedshortinteger"},
      {DType::int16, "signedshort signed16 signedshortinteger"},
      {DType::uint32, "unsignedinteger unsigned32 unsignedlong unsignedint"},
      {DType::int32, "signedinteger signed32 signedlong signedint"},
      {DType::uint64, "unsigned64"},
      {DType::int64, "signed64"},
      {DType::float32, "floatvalue float floatieee32 float32 real"},
      {DType::float64, "doublevalue double doubleieee64 floatieee64 float64"}};
  const std::string type = header.text("DataType", "FloatValue");
  for (const auto& [dtype, spellings] : names) {
    if ((" " + spellings + " ").find(" " + lower_case(type) + " ") != std::string::npos) {
      return dtype;
    }
  }
  fail<DataError>(
      "{}: cannot read the DataType \"{}\"; expected integers, FloatValue or "
      "DoubleValue",
      name, type);
}

bool is_swapped(const TextHeader& header, const std::string& name) {
  const std::string order = header.text("ByteOrder", "LowByteFirst");
  const bool little = lower_case(order) == "lowbytefirst";
  if (!little && lower_case(order) != "highbytefirst") {
    fail<FileError>("{}: the ByteOrder is \"{}\"; expected LowByteFirst or HighByteFirst", name,
                    order);
  }
  return little != (std::endian::native == std::endian::little);
}

bool is_deflated(const TextHeader& header, const std::string& name) {
  const std::string method = lower_case(header.text("Compression"));
  if (method.empty() || method.starts_with("no") || method == "uncompressed" || method == "false" ||
      method == "0")
    return false;
  if (method.starts_with("gz") || method == "z" || method == "zlib" || method == "zcompression") {
    return true;
  }
  fail<FileError>("{}: cannot read the Compression \"{}\"; expected none, gzip or zlib", name,
                  header.text("Compression"));
}

// Gives the bytes that the block takes in the file.
std::size_t add_block(ImageStacks& stacks, const InputFile& file, const TextHeader& header,
                      std::size_t offset) {
  const std::string& name = file.name();
  if (header.has("EDF_BinaryFileName")) {
    fail<FileError>("{}: its pixels are in another file, {}; expected them after the header", name,
                    header.text("EDF_BinaryFileName"));
  }
  const auto length = [&](const char* key) { return header.has(key) ? header.number(key) : 1; };
  ImageStack stack = make_stack(name, length("Dim_3"), {length("Dim_2"), header.number("Dim_1")},
                                edf_pixel_type(header, name));
  const bool swapped = is_swapped(header, name);
  const std::size_t bytes = stack.count * stack.frame_bytes();
  const char* size_key = header.has("EDF_BinarySize") ? "EDF_BinarySize" : "Size";
  const std::size_t stored = header.has(size_key) ? header.number(size_key) : bytes;
  if (!is_deflated(header, name)) {
    if (stored < bytes) {
      fail<FileError>("{}: the {} is {} bytes; expected {} for the shape {}", name, size_key,
                      stored, bytes, shape_text(stack.shape));
    }
    add_plain_frames(stacks, stack, file, offset, swapped);
    return stored;
  }
  file.require(offset, stored);
  constexpr std::size_t best_deflate_ratio = 1032;
  if (stack.count != 1 || bytes / best_deflate_ratio > stored) {
    fail<FileError>(
        "{}: claims {} frames of shape {} in {} compressed bytes; expected one that "
        "fits",
        name, stack.count, shape_text(stack.shape), stored);
  }
  stack.read = [=, dtype = stack.dtype](std::size_t, void* pixels) {
    const std::string packed = file.text(offset, stored);
    if (!inflate_exactly(std::as_bytes(std::span(packed)),
                         {static_cast<std::byte*>(pixels), bytes})) {
      fail<FileError>("{}: the compressed pixels are damaged", file.name());
    }
    if (swapped) swap_bytes(pixels, bytes, dtype);
  };
  stacks.push_back(stack);
  return stored;
}

// Values may hold braces too, so the closing one is that which ends a line.
std::string header_text(const InputFile& file, std::size_t offset) {
  std::string text;
  while (text.size() < std::size_t{16} << 20) {
    const std::string more = file.text_through(offset + text.size(), "}");
    if (more.empty()) break;
    text += more;
    const std::string next = file.text(offset + text.size(), 2);
    if (next.starts_with('\n')) return text + '\n';
    if (next == "\r\n") return text + next;
  }
  fail<FileError>("{}: the header at byte {} has no end; the file is cut short or damaged",
                  file.name(), offset);
}

}  // namespace

void add_edf_frames(ImageStacks& stacks, const InputFile& file) {
  std::optional<TextHeader> general;
  for (std::size_t offset = 0; offset < file.size();) {
    const std::string start = file.text(offset, 512);
    const std::size_t brace = start.find_first_not_of(std::string_view(" \t\r\n\0", 5));
    offset += std::min(brace, start.size());
    if (brace == std::string::npos) continue;
    if (start[brace] != '{') {
      fail<FileError>("{}: expected a header at byte {}; the file is damaged", file.name(), offset);
    }
    const std::string text = header_text(file, offset);
    offset += text.size();
    TextHeader header(file.name(), text, ";\n", '=');
    // A first block without pixels gives defaults for the others.
    if (stacks.empty() && !general && header.has("EDF_DataFormatVersion") &&
        !header.has("EDF_DataBlockID") && header.text("Size", "0") == "0" &&
        header.text("EDF_BinarySize", "0") == "0") {
      general = header;
      continue;
    }
    if (general) header.inherit(*general);
    offset += std::min(add_block(stacks, file, header, offset), file.size());
  }
}

}  // namespace beamcl
