#pragma once

#include <functional>
#include <optional>

#include "beamcl/array.hpp"
#include "io/files/input_file.hpp"

namespace beamcl {

// Either byte order, C or Fortran order. Booleans read as uint8.
Array read_npy(const InputFile& file);
// The same from a stream of this size. `read_next` gives so many bytes, or throws.
using ReadNext = std::function<void(void* destination, std::size_t bytes)>;
Array read_npy(const std::string& name, std::size_t size, const ReadNext& read_next);
// Without reading it. Empty unless it is a plain .npy file in C order and this machine's byte
// order.
std::optional<Array> map_npy(const std::string& path);
// A whole file. The note is a comment in the header's padding, as far as it fits.
std::string encode_npy(const Array& array, const std::string& note = "");
// What comes before the values: 128 bytes for up to three axes.
std::string npy_header(DType dtype, const Shape& shape, const std::string& note = "");

}  // namespace beamcl
