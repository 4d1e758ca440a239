#include "npy.hpp"

#include <bit>
#include <charconv>
#include <cstring>
#include <fstream>

#include "array_file.hpp"
#include "elements.hpp"
#include "text.hpp"

namespace beamcl {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

struct Header {
  DType dtype = DType::uint8;
  bool swapped = false;
  bool fortran_order = false;
  Shape shape;
};

std::string read_bytes(std::istream& file, std::size_t count) {
  std::string bytes(count, '\0');
  file.read(bytes.data(), static_cast<std::streamsize>(count));
  bytes.resize(static_cast<std::size_t>(file.gcount()));
  return bytes;
}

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
  return header;
}

void swap_bytes(Array& array) {
  const std::size_t width = element_bytes(array.dtype()) / (is_complex(array.dtype()) ? 2 : 1);
  auto* bytes = static_cast<char*>(array.data());
  for (std::size_t i = 0; i < array.bytes(); i += width) std::reverse(bytes + i, bytes + i + width);
}

Array from_fortran_order(const Array& stored) {
  Array array(stored.dtype(), stored.shape());
  const std::size_t width = element_bytes(array.dtype());
  for (std::size_t from = 0; from < array.size(); ++from) {
    std::size_t to = 0;
    std::size_t rest = from;
    for (const std::size_t length : array.shape()) {
      to = to * length + rest % length;
      rest /= length;
    }
    std::memcpy(static_cast<char*>(array.data()) + to * width,
                static_cast<const char*>(stored.data()) + from * width, width);
  }
  return array;
}

}  // namespace

bool is_npy(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return read_bytes(file, magic.size()) == magic;
}

Array read_npy(const std::filesystem::path& path) {
  require_readable_file(path);
  const std::string name = path.string();
  std::ifstream file(path, std::ios::binary);
  if (read_bytes(file, magic.size()) != magic) fail<FileError>("{}: not a .npy file", name);
  const std::size_t length_bytes = read_bytes(file, 2).starts_with('\1') ? 2 : 4;
  const std::string digits = read_bytes(file, length_bytes);
  std::size_t length = 0;
  for (std::size_t i = digits.size(); i-- > 0;)
    length = length << 8 | static_cast<unsigned char>(digits[i]);

  const std::size_t start = magic.size() + 2 + length_bytes + length;
  const auto require_size = [&](std::size_t needed) {
    const std::size_t size = std::filesystem::file_size(path);
    if (size < needed)
      fail<FileError>("{}: the file is cut short: {} of {} bytes", name, size, needed);
  };
  require_size(start);
  const Header header = parse_header(read_bytes(file, length), name);
  require_size(start + element_count(header.shape) * element_bytes(header.dtype));

  Array array(header.dtype, header.shape);
  if (!file.read(static_cast<char*>(array.data()), static_cast<std::streamsize>(array.bytes()))) {
    fail<FileError>("{}: cannot read: {}", name, std::strerror(errno));
  }
  if (header.swapped) swap_bytes(array);
  return header.fortran_order ? from_fortran_order(array) : array;
}

}  // namespace beamcl
