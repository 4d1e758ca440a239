#include "io/formats/npy.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <charconv>
#include <cstring>

#include "base/elements.hpp"
#include "base/partition.hpp"
#include "base/text.hpp"
#include "io/files/kept_open.hpp"
#include "io/formats/image_formats.hpp"

namespace beamcl {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

struct Header {
  DType dtype = DType::uint8;
  bool swapped = false;
  bool fortran_order = false;
  Shape shape;
  std::size_t data_offset = 0;
};

// The header is a Python dictionary. This gives what lies between a key's colon and `ends`.
std::string value_of(const std::string& header, const std::string& key, const char* ends,
                     const std::string& name) {
  const std::size_t colon = header.find(':', header.find(key));
  const std::size_t end = header.find_first_of(ends, colon);
  if (end == std::string::npos) fail<FileError>("{}: the .npy header has no {}", name, key);
  return header.substr(colon + 1, end - colon - 1);
}

Header parse_header(const std::string& text, const std::string& name) {
  static const std::map<std::string, DType> types{
      {"b1", DType::uint8},      {"u1", DType::uint8},   {"i1", DType::int8},
      {"u2", DType::uint16},     {"i2", DType::int16},   {"u4", DType::uint32},
      {"i4", DType::int32},      {"u8", DType::uint64},  {"i8", DType::int64},
      {"f4", DType::float32},    {"f8", DType::float64}, {"c8", DType::complex64},
      {"c16", DType::complex128}};
  const std::string type = joined(split(value_of(text, "descr", ",}", name), "'\""), "");
  const auto known = types.find(joined(split(type, "<>|="), ""));
  if (known == types.end()) {
    fail<DataError>(
        "{}: cannot read the type {}; save integers, float32 or 64, or complex64 or 128", name,
        type);
  }
  Header header{known->second,
                type.starts_with(std::endian::native == std::endian::little ? '>' : '<'),
                value_of(text, "fortran_order", ",}", name).find("True") != std::string::npos};
  for (const std::string& digits : split(value_of(text, "shape", ")", name), "(,L")) {
    const char* end = digits.data() + digits.size();
    const auto parsed = std::from_chars(digits.data(), end, header.shape.emplace_back());
    if (parsed.ec != std::errc() || parsed.ptr != end) {
      fail<FileError>("{}: the .npy header has the length \"{}\"", name, digits);
    }
  }
  try {
    element_count(header.shape);
  } catch (const DataError& error) {
    fail<FileError>("{}: {}", name, error.what());
  }
  return header;
}

template <class File>
Header read_header(const File& file) {
  if (file.text(0, magic.size()) != magic) fail<FileError>("{}: not a .npy file", file.name());
  const std::size_t length_bytes = file.text(magic.size(), 1) == "\1" ? 2 : 4;
  const std::string digits = file.text(magic.size() + 2, length_bytes);
  std::size_t length = 0;
  for (std::size_t i = digits.size(); i-- > 0;)
    length = length << 8 | static_cast<unsigned char>(digits[i]);

  const std::size_t start = magic.size() + 2 + length_bytes;
  file.require(start, length);
  Header header = parse_header(file.text(start, length), file.name());
  header.data_offset = start + length;
  return header;
}

template <class File>
Array read_values(const File& file, const Header& header) {
  file.require(header.data_offset, element_count(header.shape) * element_bytes(header.dtype));
  Array array(header.dtype, header.shape);
  file.read(header.data_offset, array.bytes(), array.data());
  if (header.swapped) swap_bytes(array.data(), array.bytes(), array.dtype());
  if (!header.fortran_order) return array;
  const Shape& shape = header.shape;
  return with_axes_reversed(array.reshaped({shape.rbegin(), shape.rend()}), shape.size());
}

// What the reader needs of an InputFile, for bytes that come in order.
class NpyStream {
 public:
  NpyStream(std::string name, std::size_t size, const ReadNext& read_next)
      : name_(std::move(name)),
        size_(size),
        read_next_(read_next),
        start_(std::min(size, most_header_bytes), '\0') {
    read_next(start_.data(), start_.size());
  }

  const std::string& name() const { return name_; }
  std::string text(std::size_t offset, std::size_t bytes) const {
    return start_.substr(std::min(offset, start_.size()), bytes);
  }
  void require(std::size_t offset, std::size_t bytes) const {
    if (offset > start_.size() || bytes > size_ - offset)
      fail<FileError>("{}: the array is cut short", name_);
  }
  void read(std::size_t offset, std::size_t bytes, void* destination) const {
    const std::size_t known = start_.copy(static_cast<char*>(destination), bytes, offset);
    read_next_(static_cast<char*>(destination) + known, bytes - known);
  }

 private:
  static constexpr std::size_t most_header_bytes = 1 << 16;

  std::string name_;
  std::size_t size_;
  const ReadNext& read_next_;
  std::string start_;
};

}  // namespace

Array read_npy(const std::string& name, std::size_t size, const ReadNext& read_next) {
  const NpyStream stream(name, size, read_next);
  return read_values(stream, read_header(stream));
}

Array read_npy(const InputFile& file) {
  return read_values(file, read_header(file));
}

std::optional<Array> map_npy(const std::string& path) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored))
    return std::nullopt;
  const InputFile file(path);
  if (file.is_gzip() || file.text(0, magic.size()) != magic) return std::nullopt;
  const Header header = read_header(file);
  if (header.swapped || header.fortran_order || header.data_offset % 16 != 0) return std::nullopt;
  file.require(header.data_offset, element_count(header.shape) * element_bytes(header.dtype));
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  void* const start = mmap(nullptr, file.size(), PROT_READ, MAP_PRIVATE, descriptor, 0);
  close(descriptor);
  if (start == MAP_FAILED) return std::nullopt;
  return Array::view(header.dtype, header.shape, static_cast<char*>(start) + header.data_offset,
                     {start, [bytes = file.size()](void* mapped) { munmap(mapped, bytes); }});
}

std::string npy_header(DType dtype, const Shape& shape, const std::string& note) {
  const char kind = dtype_name(dtype)[0];
  std::string lengths;
  for (const std::size_t length : shape) lengths += fmt::format("{},", length);
  std::string text = fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({})}}",
                                 kind, element_bytes(dtype), lengths);
  constexpr std::size_t preamble = 10;
  const std::size_t padded = round_up(preamble + text.size() + 1, 128) - preamble - 1;
  if (!note.empty()) text += " # " + note;
  text.resize(padded, ' ');
  const std::size_t length = text.size() + 1;
  return std::string(magic) + '\1' + '\0' + static_cast<char>(length % 256) +
         static_cast<char>(length / 256) + text + '\n';
}

std::string encode_npy(const Array& array, const std::string& note) {
  return npy_header(array.dtype(), array.shape(), note)
      .append(static_cast<const char*>(array.data()), array.bytes());
}

void add_npy_frames(ImageStacks& stacks, const InputFile& file) {
  const Header header = read_header(file);
  const Shape& shape = header.shape;
  if (shape.size() < 2) {
    fail<DataError>("{}: has the shape {}; expected an image or a stack", file.name(),
                    shape_text(shape));
  }
  ImageStack stack = make_stack(file.name(), element_count({shape.begin(), shape.end() - 2}),
                                {shape.end() - 2, shape.end()}, header.dtype);
  stack.scan_shape.assign(shape.begin(), shape.end() - 2);
  if (!header.fortran_order) {
    add_plain_frames(stacks, stack, file, header.data_offset, header.swapped);
    return;
  }
  // Each frame is spread over the whole file.
  const std::size_t bytes = stack.frame_bytes();
  file.require(header.data_offset, stack.count * bytes);
  const auto kept = std::make_shared<KeptOpen<Array, 2>>();
  stack.read = [=](std::size_t frame, void* pixels) {
    const auto all = kept->get([&] { return std::make_shared<Array>(read_values(file, header)); });
    std::memcpy(pixels, static_cast<const char*>(all->data()) + frame * bytes, bytes);
  };
  stacks.push_back(stack);
}

}  // namespace beamcl
