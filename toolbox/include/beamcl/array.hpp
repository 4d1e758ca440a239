#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

namespace beamcl {

enum class DType {
  uint8,
  int8,
  uint16,
  int16,
  uint32,
  int32,
  uint64,
  int64,
  float32,
  float64,
  complex64,
  complex128
};

using Shape = std::vector<std::size_t>;

namespace detail {
// In the order of DType.
using ElementTypes = std::tuple<std::uint8_t, std::int8_t, std::uint16_t, std::int16_t,
                                std::uint32_t, std::int32_t, std::uint64_t, std::int64_t, float,
                                double, std::complex<float>, std::complex<double>>;
}  // namespace detail

template <class T, std::size_t Index = 0>
constexpr DType dtype_of() {
  if constexpr (std::is_same_v<T, std::tuple_element_t<Index, detail::ElementTypes>>) {
    return static_cast<DType>(Index);
  } else {
    return dtype_of<T, Index + 1>();
  }
}

// A contiguous array in C order. Copies share their memory.
class Array {
 public:
  Array() = default;
  // Filled with zeros.
  Array(DType dtype, Shape shape);

  // Uses `data` without a copy. It must outlive every copy of the array, unless `owner` keeps it.
  static Array view(DType dtype, Shape shape, void* data, std::shared_ptr<void> owner = {});

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  std::size_t size() const { return size_; }
  std::size_t bytes() const;
  void* data() { return data_.get(); }
  const void* data() const { return data_.get(); }

  // Throws DataError unless T is the element type.
  template <class T>
  std::span<T> values() {
    require(dtype_of<T>());
    return {static_cast<T*>(data()), size_};
  }
  template <class T>
  std::span<const T> values() const {
    require(dtype_of<T>());
    return {static_cast<const T*>(data()), size_};
  }

  // The same memory under another shape.
  Array reshaped(Shape shape) const;
  // A copy. Throws DataError rather than drop an imaginary part or overflow an integer.
  Array converted(DType dtype) const;

 private:
  void require(DType dtype) const;

  DType dtype_ = DType::float32;
  Shape shape_{0};
  std::size_t size_ = 0;
  std::shared_ptr<void> data_;
};

using Arrays = std::map<std::string, Array>;

}  // namespace beamcl
