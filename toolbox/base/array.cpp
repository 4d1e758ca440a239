#include <array>
#include <cstdlib>
#include <cstring>
#include <limits>

#include "base/elements.hpp"
#include "base/memory/large_vector.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"

namespace beamcl {
namespace {

constexpr std::size_t piece_size = 1 << 19;

void copy_on_all_cores(void* target, const void* source, std::size_t bytes) {
  parallel_pieces(bytes, piece_size, [&](Range part) {
    std::memcpy(static_cast<char*>(target) + part.first,
                static_cast<const char*>(source) + part.first, part.count);
  });
}

std::shared_ptr<void> allocate_zeros(std::size_t bytes) {
  return {take_zeros(bytes), [bytes](void* memory) { give_back_memory(memory, bytes); }};
}

template <class To, class From>
To convert(From value) {
  if constexpr (std::is_integral_v<To>) {
    using Limits = std::numeric_limits<To>;
    const auto exact = static_cast<long double>(value);
    if (!(exact >= Limits::lowest() && exact <= Limits::max())) {
      fail<DataError>("{} does not fit in {}", value, dtype_name(dtype_of<To>()));
    }
  }
  return static_cast<To>(value);
}

}  // namespace

std::size_t element_bytes(DType dtype) {
  return with_element_type(dtype, [](auto element) { return sizeof element; });
}

const char* dtype_name(DType dtype) {
  static constexpr std::array names{"uint8",   "int8",    "uint16",    "int16",
                                    "uint32",  "int32",   "uint64",    "int64",
                                    "float32", "float64", "complex64", "complex128"};
  return names.at(static_cast<std::size_t>(dtype));
}

std::size_t element_count(const Shape& shape) {
  constexpr std::size_t most = std::numeric_limits<std::size_t>::max() / 32;
  std::size_t count = 1;
  for (const std::size_t length : shape) {
    if (length > 0 && count > most / length) {
      fail<DataError>("an array of shape {} is too large", shape_text(shape));
    }
    count *= length;
  }
  return count;
}

Array::Array(DType dtype, Shape shape)
    : dtype_(dtype),
      shape_(std::move(shape)),
      size_(element_count(shape_)),
      data_(allocate_zeros(bytes())) {}

Array Array::view(DType dtype, Shape shape, void* data, std::shared_ptr<void> owner) {
  Array array;
  array.dtype_ = dtype;
  array.size_ = element_count(shape);
  array.shape_ = std::move(shape);
  array.data_ = {data, [keeper = std::move(owner)](void*) {}};
  return array;
}

std::size_t Array::bytes() const {
  return size_ * element_bytes(dtype_);
}

Array Array::reshaped(Shape shape) const {
  if (element_count(shape) != size_) {
    fail<DataError>("cannot reshape {} to {}", shape_text(shape_), shape_text(shape));
  }
  Array array = *this;
  array.shape_ = std::move(shape);
  return array;
}

Array Array::converted(DType dtype) const {
  Array copy(dtype, shape_);
  with_element_type(dtype_, [&]<class From>(From) {
    with_element_type(dtype, [&]<class To>(To) {
      if constexpr (std::is_arithmetic_v<To> && !std::is_arithmetic_v<From>) {
        fail<DataError>("expected real numbers, found {}", dtype_name(dtype_));
      } else {
        const auto source = values<From>();
        std::transform(source.begin(), source.end(), copy.values<To>().begin(), convert<To, From>);
      }
    });
  });
  return copy;
}

void Array::require(DType dtype) const {
  if (dtype != dtype_) {
    fail<DataError>("the array holds {}, not {}", dtype_name(dtype_), dtype_name(dtype));
  }
}

Array slice(const Array& array, std::size_t index) {
  if (array.shape().empty() || index >= array.shape()[0]) {
    fail<DataError>("no index {} in an array of shape {}", index, shape_text(array.shape()));
  }
  const auto owner = std::make_shared<Array>(array);
  const std::size_t stride = array.bytes() / array.shape()[0];
  return Array::view(array.dtype(), {array.shape().begin() + 1, array.shape().end()},
                     static_cast<std::byte*>(owner->data()) + index * stride, owner);
}

Array rows_of(const Array& array, Range rows) {
  Shape shape = array.shape();
  const std::size_t row_bytes = array.bytes() / std::max<std::size_t>(shape.at(0), 1);
  shape[0] = rows.count;
  const auto owner = std::make_shared<Array>(array);
  return Array::view(array.dtype(), shape,
                     static_cast<char*>(owner->data()) + rows.first * row_bytes, owner);
}

Array bytes_of(const std::string& text) {
  return to_array<std::uint8_t>({text.begin(), text.end()}, {text.size()});
}

std::string text_of(const Array& bytes) {
  return {static_cast<const char*>(bytes.data()), bytes.bytes()};
}

Array take(const Array& array, const std::vector<std::size_t>& indices) {
  Shape shape = array.shape();
  shape.at(0) = indices.size();
  Array taken(array.dtype(), shape);
  const std::size_t row_bytes = taken.bytes() / std::max<std::size_t>(indices.size(), 1);
  const std::vector<Range> parts =
      pieces({0, indices.size()}, ceil_div(piece_size, std::max<std::size_t>(row_bytes, 1)));
  parallel_each_without_waiting(parts.size(), [&](std::size_t part) {
    for (std::size_t i = parts[part].first; i < parts[part].end(); ++i)
      std::memcpy(slice(taken, i).data(), slice(array, indices[i]).data(), row_bytes);
  });
  return taken;
}

Array stack_arrays(const std::vector<Array>& arrays) {
  Array all(arrays.at(0).dtype(), stacked(arrays.size(), arrays.at(0).shape()));
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    if (arrays[i].dtype() != all.dtype() || arrays[i].shape() != arrays[0].shape())
      fail<DataError>("cannot stack arrays of different types or shapes");
    std::memcpy(slice(all, i).data(), arrays[i].data(), arrays[i].bytes());
  }
  return all;
}

void copy_rows(const Array& source, Range rows, void* target) {
  const std::size_t bytes = source.bytes() / source.shape()[0];
  copy_on_all_cores(target, static_cast<const char*>(source.data()) + rows.first * bytes,
                    rows.count * bytes);
}

void copy_rows(const void* source, Array& target, Range rows) {
  const std::size_t bytes = target.bytes() / target.shape()[0];
  copy_on_all_cores(static_cast<char*>(target.data()) + rows.first * bytes, source,
                    rows.count * bytes);
}

Array with_axes_reversed(const Array& array, std::size_t count) {
  Shape shape = array.shape();
  const auto first = shape.end() - static_cast<std::ptrdiff_t>(count);
  std::reverse(first, shape.end());
  const Shape lengths(first, shape.end());
  const std::size_t block = element_count(lengths);
  Array reversed(array.dtype(), shape);
  const std::size_t width = element_bytes(array.dtype());
  parallel_pieces(array.size(), piece_size, [&](Range part) {
    for (std::size_t from = part.first; from < part.end(); ++from) {
      std::size_t to = from / block;
      std::size_t rest = from;
      for (const std::size_t length : lengths) {
        to = to * length + rest % length;
        rest /= length;
      }
      std::memcpy(static_cast<char*>(reversed.data()) + to * width,
                  static_cast<const char*>(array.data()) + from * width, width);
    }
  });
  return reversed;
}

Array mask_where(const Array& array, const std::function<bool(double)>& is_bad) {
  Array mask(DType::uint8, array.shape());
  std::ranges::transform(to_vector<double>(array), mask.values<std::uint8_t>().begin(), is_bad);
  return mask;
}

std::optional<std::size_t> first_not_finite(const Array& array) {
  constexpr std::size_t checked_at_once = 1 << 14;
  std::vector<std::size_t> found(ceil_div(array.size(), checked_at_once), SIZE_MAX);
  with_element_type(array.dtype(), [&]<class T>(T) {
    const auto values = array.values<T>();
    parallel_pieces(values.size(), checked_at_once, [&](Range part) {
      for (std::size_t i = part.end(); i-- > part.first;) {
        if (std::isfinite(std::real(values[i])) && std::isfinite(std::imag(values[i]))) continue;
        found[part.first / checked_at_once] = i;
      }
    });
  });
  const auto first = std::ranges::find_if(found, [](std::size_t i) { return i != SIZE_MAX; });
  return first == found.end() ? std::nullopt : std::optional(*first);
}

}  // namespace beamcl
