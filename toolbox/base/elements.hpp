// Working with arrays whose element type is known only at run time.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>

#include "base/partition.hpp"
#include "beamcl/array.hpp"

namespace beamcl {

// Calls action(T{}) with the C++ type of `dtype`.
template <std::size_t Index = 0, class Action>
auto with_element_type(DType dtype, const Action& action) {
  if constexpr (Index + 1 < std::tuple_size_v<detail::ElementTypes>) {
    if (dtype != static_cast<DType>(Index)) return with_element_type<Index + 1>(dtype, action);
  }
  return action(std::tuple_element_t<Index, detail::ElementTypes>{});
}

std::size_t element_bytes(DType dtype);
const char* dtype_name(DType dtype);
// Throws DataError if the product overflows.
std::size_t element_count(const Shape& shape);

// (count, shape...)
inline Shape stacked(std::size_t count, Shape shape) {
  shape.insert(shape.begin(), count);
  return shape;
}

inline bool is_complex(DType dtype) {
  return dtype == DType::complex64 || dtype == DType::complex128;
}

template <class T>
Array to_array(const std::vector<T>& values, Shape shape) {
  Array array(dtype_of<T>(), {values.size()});
  std::copy(values.begin(), values.end(), array.values<T>().begin());
  return array.reshaped(std::move(shape));
}

template <class T>
std::vector<T> to_vector(const Array& array) {
  const Array copy = array.converted(dtype_of<T>());
  return {copy.values<T>().begin(), copy.values<T>().end()};
}

// array[index], sharing memory.
Array slice(const Array& array, std::size_t index);
// Part of the first axis, sharing memory.
Array rows_of(const Array& array, Range rows);
// A text as uint8, and back.
Array bytes_of(const std::string& text);
std::string text_of(const Array& bytes);
// A copy of array[indices].
Array take(const Array& array, const std::vector<std::size_t>& indices);
// A copy of arrays of one type and shape, along a new first axis.
Array stack_arrays(const std::vector<Array>& arrays);
// A copy with the last `count` axes in reverse order.
Array with_axes_reversed(const Array& array, std::size_t count);
// The array itself if it has that type, else a copy.
inline Array as_type(const Array& array, DType dtype) {
  return array.dtype() == dtype ? array : array.converted(dtype);
}
// 1 where `is_bad` holds, else 0.
Array mask_where(const Array& array, const std::function<bool(double)>& is_bad);
// Part of the first axis, out of or into an array, on all cores.
void copy_rows(const Array& source, Range rows, void* target);
void copy_rows(const void* source, Array& target, Range rows);
// The flat index of a NaN or an infinity.
std::optional<std::size_t> first_not_finite(const Array& array);

}  // namespace beamcl
