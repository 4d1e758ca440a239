#include "ops/fft/frame_fft.hpp"

#include "kernels/ops/fft/frame_fft.cl.hpp"
#include "kernels/ops/fft/small_dft.cl.hpp"
#include "ops/fft/host_fft.hpp"

namespace beamcl {

std::optional<FrameFft> FrameFft::for_device(const DeviceInfo& device, std::size_t rows,
                                             std::size_t columns) {
  const FrameFft fft(rows);
  const bool fits = fft.items() <= device.max_group_size &&
                    fft.registers() * 16 * 17 * sizeof(float) <= usable_local_memory(device);
  return rows == columns && (rows == 64 || rows == 128) && fits ? std::optional(fft) : std::nullopt;
}

std::array<std::size_t, 2> FrameFft::bin_at(std::size_t item, std::size_t k) const {
  const std::size_t blocks = side_ / 16, middle = k / 16 * 16 + item % 16;
  return {item / 16 + registers() * (middle / blocks), middle % blocks + blocks * (k % 16)};
}

std::vector<bcl_source> FrameFft::sources() {
  return {kernels::small_dft, kernels::frame_fft};
}

std::vector<std::complex<float>> FrameFft::twiddles() const {
  std::vector<std::complex<float>> table;
  for (std::size_t i = 0; i < side_; ++i) {
    const std::size_t row = i / registers(), k = i % registers();
    // The upper work-items of 512 hold their halves swapped.
    table.emplace_back(unit_root(row * (k ^ (row * side_ / 256 * 16)), side_));
  }
  for (std::size_t i = 0; i < side_; ++i) table.emplace_back(unit_root(i / 16 * (i % 16), side_));
  return table;
}

}  // namespace beamcl
