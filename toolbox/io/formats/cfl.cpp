#include "io/formats/cfl.hpp"

#include <cstring>
#include <fstream>

#include "base/elements.hpp"
#include "base/text.hpp"
#include "io/files/text_file.hpp"

namespace beamcl {
namespace {

constexpr std::size_t bart_dimensions = 16;

Shape read_cfl_shape(const std::filesystem::path& header) {
  bool follows_title = false;
  for (const std::string& line : read_lines(header)) {
    const std::vector<std::string> words = split(line, " \t");
    if (words.empty()) continue;
    if (!follows_title) {
      follows_title = lower_case(joined(words, "")) == "#dimensions";
      continue;
    }
    if (words[0].starts_with('#')) break;
    Shape shape;
    for (const std::string& word : words) {
      if (!parse_number(word, shape.emplace_back()) || shape.back() == 0)
        fail<FileError>("{}: has the dimension \"{:.40}\"; expected a whole number above 0",
                        header.string(), word);
    }
    while (shape.size() > 1 && shape.back() == 1) shape.pop_back();
    return {shape.rbegin(), shape.rend()};
  }
  fail<FileError>("{}: expected the line \"# Dimensions\", and then the sizes", header.string());
}

}  // namespace

std::optional<CflFiles> find_cfl(const std::filesystem::path& name) {
  const bool has_ending = name.extension() == ".cfl" || name.extension() == ".hdr";
  const std::string base = has_ending ? std::filesystem::path(name).replace_extension() : name;
  const CflFiles files{base + ".hdr", base + ".cfl"};
  std::error_code ignored;
  const bool is_meant = name.extension() == ".cfl" ||
                        (std::filesystem::exists(files.values, ignored) &&
                         (has_ending || !std::filesystem::is_regular_file(name, ignored)));
  return is_meant ? std::optional(files) : std::nullopt;
}

Array read_cfl(const CflFiles& files) {
  const Shape shape = read_cfl_shape(files.header);
  std::error_code error;
  const std::uintmax_t bytes = std::filesystem::file_size(files.values, error);
  if (error) fail<FileError>("{}: {}", files.values.string(), error.message());
  if (bytes % 8 != 0 || bytes / 8 != element_count(shape)) {
    fail<FileError>("{}: has {} bytes, but its header gives the dimensions {}, with 8 bytes each",
                    files.values.string(), bytes, shape_text({shape.rbegin(), shape.rend()}));
  }
  Array array(DType::complex64, shape);
  // InputFile would take values that begin like a gzip stream for one.
  if (!std::ifstream(files.values, std::ios::binary)
           .read(static_cast<char*>(array.data()), static_cast<std::streamsize>(bytes)))
    fail<FileError>("{}: {}", files.values.string(), std::strerror(errno));
  return array;
}

std::string cfl_header(const Shape& shape) {
  std::string text = "# Dimensions\n";
  for (std::size_t i = 0; i < bart_dimensions; ++i)
    text += fmt::format("{} ", i < shape.size() ? shape[shape.size() - 1 - i] : 1);
  return text + "\n";
}

std::string cfl_values(const Array& array) {
  const Array values = as_type(array, DType::complex64);
  return {static_cast<const char*>(values.data()), values.bytes()};
}

}  // namespace beamcl
