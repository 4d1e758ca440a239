// Transforms on the host in double precision, for gold code and set-up.
#pragma once

#include <complex>
#include <span>
#include <vector>

#include "beamcl/array.hpp"

namespace beamcl {

using Complex = std::complex<double>;

// exp(-2 pi i k / n)
Complex unit_root(std::size_t k, std::size_t n);

// Unitary, in place, over all axes of `shape`. Threads may share one object.
class HostFft {
 public:
  explicit HostFft(Shape shape);

  void forward(std::span<Complex> values) const;
  void inverse(std::span<Complex> values) const;

 private:
  Shape shape_;
  std::vector<std::vector<Complex>> roots_;
};

// Where fftshift puts element (row, column) of a spectrum, as a flat index.
constexpr std::size_t centred_index(std::size_t row, std::size_t column, std::size_t rows,
                                    std::size_t columns) {
  return (row + rows / 2) % rows * columns + (column + columns / 2) % columns;
}

}  // namespace beamcl
