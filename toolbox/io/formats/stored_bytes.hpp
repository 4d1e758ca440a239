// Numbers out of a file's bytes.
#pragma once

#include <cstring>
#include <utility>

#include "base/text.hpp"
#include "io/series/image_stack.hpp"

namespace beamcl {

// Little-endian, unless swapped. Throws FileError past the end of the file.
template <class T>
T number_at(const InputFile& file, std::size_t offset, bool swapped = false) {
  T number{};
  file.read(offset, sizeof number, &number);
  if (swapped) swap_bytes(&number, sizeof number, dtype_of<T>());
  return number;
}

// A stretch of a file, taken from its start. Throws FileError if more is taken than it holds.
class StoredBytes {
 public:
  StoredBytes(const InputFile& file, std::size_t offset, std::size_t most_bytes)
      : name_(file.name()), bytes_(file.text(offset, most_bytes)) {}

  template <class T>
  T take() {
    if (bytes_.size() - taken_ < sizeof(T))
      fail<FileError>("{}: the file is cut short or damaged: pixels are missing", name_);
    T number{};
    std::memcpy(&number, &bytes_[taken_], sizeof number);
    taken_ += sizeof number;
    return number;
  }

  // Of 1, 2 or 4 bytes.
  std::int64_t take_unsigned(std::size_t width) {
    return width == 1   ? take<std::uint8_t>()
           : width == 2 ? take<std::uint16_t>()
                        : take<std::uint32_t>();
  }
  std::int64_t take_signed(std::size_t width) {
    return width == 1   ? take<std::int8_t>()
           : width == 2 ? take<std::int16_t>()
                        : take<std::int32_t>();
  }

 private:
  std::string name_;
  std::string bytes_;
  std::size_t taken_ = 0;
};

}  // namespace beamcl
