#include "base/seeded.hpp"

#include <random>

#include "base/elements.hpp"

namespace beamcl {

Array seeded_values(DType dtype, const Shape& shape, double low, double high, unsigned seed) {
  std::mt19937_64 random(seed);
  const auto next = [&] { return low + (high - low) * static_cast<double>(random()) * 0x1p-64; };
  Array array(dtype, shape);
  with_element_type(dtype, [&]<class T>(T) {
    for (T& value : array.values<T>()) {
      if constexpr (std::is_arithmetic_v<T>) {
        value = static_cast<T>(next());
      } else {
        value = T(std::complex<double>{next(), next()});
      }
    }
  });
  return array;
}

}  // namespace beamcl
