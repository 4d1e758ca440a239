#include "ptycho/solvers/projection/wave_store.hpp"

#include <algorithm>
#include <complex>

#include "base/parallel.hpp"

namespace beamcl::ptycho {
namespace {

// Calls copy(index in the scan's array, the floats of its real and imaginary part in the segment).
template <class Copy>
void for_each_sample(const Shape& scan, const Layout& layout, std::span<const std::size_t> numbers,
                     const Copy& copy) {
  const std::size_t waves = scan[1];
  const std::size_t rows = scan[2];
  const std::size_t columns = scan[3];
  parallel_each(numbers.size() * waves, [&](std::size_t wave) {
    std::size_t index = (numbers[wave / waves] * waves + wave % waves) * rows * columns;
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t column = 0; column < columns; ++column) {
        const std::size_t within = layout.in_strips ? (column / 16 * rows + row) * 32 + column % 16
                                                    : 2 * (row * columns + column);
        const std::size_t real = 2 * wave * rows * layout.pitch + within;
        copy(index++, real, real + (layout.in_strips ? 16 : 1));
      }
    }
  });
}

}  // namespace

void upload_waves(const Array& scan, const Layout& layout, std::span<const std::size_t> numbers,
                  FrameStore& store) {
  const auto values = scan.values<std::complex<float>>();
  store.write_waves([&](Range frames, std::span<float> packed) {
    if (layout.pitch != scan.shape()[3]) std::ranges::fill(packed, 0);
    for_each_sample(scan.shape(), layout, numbers.subspan(frames.first, frames.count),
                    [&](std::size_t index, std::size_t real, std::size_t imaginary) {
                      packed[real] = values[index].real();
                      packed[imaginary] = values[index].imag();
                    });
  });
}

void download_waves(FrameStore& store, const Layout& layout, std::span<const std::size_t> numbers,
                    Array& scan) {
  const auto values = scan.values<std::complex<float>>();
  store.read_waves([&](Range frames, std::span<float> packed) {
    for_each_sample(scan.shape(), layout, numbers.subspan(frames.first, frames.count),
                    [&](std::size_t index, std::size_t real, std::size_t imaginary) {
                      values[index] = {packed[real], packed[imaginary]};
                    });
  });
}

}  // namespace beamcl::ptycho
