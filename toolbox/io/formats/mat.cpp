#include "io/formats/mat.hpp"

#include <zlib.h>

#include <algorithm>
#include <cstring>

#include "base/elements.hpp"
#include "base/text.hpp"
#include "io/formats/image_formats.hpp"
#include "io/hdf5/hdf5_reader.hpp"

namespace beamcl {
namespace {

constexpr std::size_t mat_header_bytes = 128;
enum : std::uint32_t { mat_matrix = 14, mat_compressed = 15 };
enum : std::uint32_t {
  mat_struct_class = 2,
  mat_double_class = 6,
  mat_last_number_class = 15,
  mat_complex_flag = 0x800
};
// No stream of zlib's unpacks to more than so many times its size.
constexpr std::size_t most_deflation = 1100;

struct MatElement {
  std::uint32_t type;
  std::string_view bytes;
};

class MatReader {
 public:
  MatReader(std::string file, const std::vector<std::string>& names)
      : file_(std::move(file)), names_(names) {}

  Arrays read(std::string_view bytes) {
    while (bytes.size() >= 8) {
      const MatElement element = take(bytes);
      if (element.type == mat_matrix) read_matrix(element.bytes, "");
      if (element.type != mat_compressed) continue;
      const std::string plain = inflated(element.bytes);
      std::string_view inner = plain;
      read_matrix(take(inner).bytes, "");
    }
    return found_;
  }

 private:
  void require(bool is_sound) const {
    if (!is_sound) fail<FileError>("{}: the MAT file is cut short or damaged", file_);
  }

  std::uint32_t word_at(std::string_view bytes, std::size_t index) const {
    require(bytes.size() >= 4 * index + 4);
    std::uint32_t word = 0;
    std::memcpy(&word, &bytes[4 * index], sizeof word);
    return word;
  }

  // A small element has its size in the upper half of its type.
  MatElement take(std::string_view& bytes) const {
    const std::uint32_t first = word_at(bytes, 0), type = first & 0xFFFFU;
    const std::size_t start = first >> 16U ? 4 : 8,
                      size = start == 4 ? first >> 16U : word_at(bytes, 1);
    require(size <= bytes.size() - start);
    const MatElement element{type, bytes.substr(start, size)};
    bytes.remove_prefix(
        std::min(round_up(start + size, type == mat_compressed ? 1 : 8), bytes.size()));
    return element;
  }

  // The element's own tag tells its size.
  std::string inflated(std::string_view packed) const {
    std::string plain(8, '\0');
    uLongf size = plain.size();
    uncompress(reinterpret_cast<Bytef*>(plain.data()), &size,
               reinterpret_cast<const Bytef*>(packed.data()), packed.size());
    require(word_at(plain, 1) <= most_deflation * packed.size());
    plain.resize(8 + std::size_t{word_at(plain, 1)});
    require(inflate_exactly(std::as_bytes(std::span(packed)),
                            std::as_writable_bytes(std::span(plain))));
    return plain;
  }

  Array numbers_in(const MatElement& element) const {
    static const std::map<std::uint32_t, DType> types{
        {1, DType::int8},   {2, DType::uint8},  {3, DType::int16},   {4, DType::uint16},
        {5, DType::int32},  {6, DType::uint32}, {7, DType::float32}, {9, DType::float64},
        {12, DType::int64}, {13, DType::uint64}};
    require(types.contains(element.type));
    const DType dtype = types.at(element.type);
    Array numbers(dtype, {element.bytes.size() / element_bytes(dtype)});
    element.bytes.copy(static_cast<char*>(numbers.data()), numbers.bytes());
    return numbers;
  }

  // A field's path is given. A variable has its own name.
  void read_matrix(std::string_view bytes, std::string path) {
    if (bytes.empty()) return;
    const std::uint32_t flags = word_at(take(bytes).bytes, 0), kind = flags & 0xFFU;
    if (kind != mat_struct_class && (kind < mat_double_class || kind > mat_last_number_class))
      return;
    Shape shape = to_vector<std::size_t>(numbers_in(take(bytes)));
    std::ranges::reverse(shape);
    if (const std::string_view name = take(bytes).bytes; path.empty()) path = name;
    if (kind == mat_struct_class)
      return element_count(shape) == 1 ? read_fields(bytes, path) : void();
    if (std::ranges::count(names_, path) == 0) return;
    Array values = numbers_in(take(bytes));
    require(values.size() == element_count(shape));
    if ((flags & mat_complex_flag) != 0) {
      const auto imaginary = to_vector<float>(numbers_in(take(bytes)));
      require(imaginary.size() == values.size());
      values = values.converted(DType::complex64);
      const auto pairs = values.values<std::complex<float>>();
      for (std::size_t i = 0; i < pairs.size(); ++i) pairs[i].imag(imaginary[i]);
    }
    found_[path] = values.reshaped(shape);
  }

  void read_fields(std::string_view bytes, const std::string& path) {
    if (std::ranges::none_of(names_,
                             [&](const std::string& name) { return name.starts_with(path + "/"); }))
      return;
    const std::size_t length = word_at(take(bytes).bytes, 0);
    const std::string_view fields = take(bytes).bytes;
    require(length > 0);
    for (std::size_t first = 0; first < fields.size(); first += length) {
      const std::string_view padded = fields.substr(first, length);
      read_matrix(take(bytes).bytes, path + "/" + std::string(padded.substr(0, padded.find('\0'))));
    }
  }

  std::string file_;
  const std::vector<std::string>& names_;
  Arrays found_;
};

}  // namespace

bool is_mat_file(const std::filesystem::path& path) {
  return InputFile(path).text(0, 7) == "MATLAB ";
}

Arrays read_mat(const std::filesystem::path& path, const std::vector<std::string>& names) {
  const InputFile file(path);
  if (image_format(file) == ImageFormat::hdf5) {
    const Hdf5File newer(path);
    Arrays found;
    for (const std::string& name : names) {
      if (const auto dataset = newer.find({"/" + name})) found[name] = dataset->read();
    }
    return found;
  }
  if (file.text(mat_header_bytes - 2, 2) != "IM")
    fail<FileError>("{}: expected a little-endian MAT file of version 5 or later", file.name());
  return MatReader(file.name(), names).read(file.text(mat_header_bytes, file.size()));
}

}  // namespace beamcl
