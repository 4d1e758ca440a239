#include "base/text.hpp"
#include "kernels/tomo/tomo_columns.cl.hpp"
#include "kernels/tomo/tomo_wavelet.cl.hpp"
#include "ops/fft/host_fft.hpp"
#include "tomo/rings/rings_device.hpp"

namespace beamcl::tomo {
namespace {

Program build_wavelets(Device& device) {
  std::string taps = "constant float taps[] = {";
  for (const double tap : wavelet_taps) taps += fmt::format("{:.9e}f, ", tap);
  taps += "};\n";
  return {device, {}, {kernels::tomo_columns, {"taps", taps.c_str()}, kernels::tomo_wavelet}};
}

class WaveletFilter final : public RingFilter {
 public:
  WaveletFilter(Device& device, const Options& options, std::size_t views, std::size_t columns)
      : sigma_(options.ring_sigma),
        most_harmonics_(static_cast<std::size_t>(5.5 * sigma_) + 2),
        group_size_(device.group_size(64)),
        program_(build_wavelets(device)) {
    levels_.push_back({views, columns});
    std::size_t largest = 0;
    for (std::size_t i = 0; i < options.ring_levels; ++i) {
      const std::size_t rows = wavelet_band_length(levels_.back().rows);
      const std::size_t halved = wavelet_band_length(levels_.back().columns);
      largest = std::max(largest, rows * std::max(halved, levels_.back().columns));
      std::vector<std::complex<float>> roots(rows);
      for (std::size_t n = 0; n < rows; ++n) roots[n] = unit_root(n, rows);
      const std::size_t bytes = rows * halved * sizeof(float);
      levels_.push_back({rows, halved, device.allocate(bytes), device.allocate(bytes),
                         device.allocate_copy(roots)});
    }
    between_ = device.allocate(2 * largest * sizeof(float));
  }

  void operator()(const Buffer& sinograms, std::size_t slice) override {
    for (std::size_t i = 1; i < levels_.size(); ++i) {
      const Level& above = levels_[i - 1];
      const auto& [rows, columns, low, stripes, roots] = levels_[i];
      smooth_down_(grid(above.columns, rows), i == 1 ? sinograms : above.low, i == 1 ? slice : 0,
                   above.rows, above.columns, between_);
      split_across_(grid(columns, rows), between_, above.columns, columns, low, stripes);
      const std::size_t count = std::min(most_harmonics_, rows / 2 + 1);
      find_harmonics_(grid(columns, count), stripes, rows, columns, roots, sigma_, between_);
      sum_harmonics_(grid(columns, rows), between_, count, rows, columns, roots, stripes);
    }
    for (std::size_t i = levels_.size() - 1; i > 0; --i) {
      const Level& above = levels_[i - 1];
      const Level& level = levels_[i];
      join_across_(grid(above.columns, level.rows), level.low, i + 1 < levels_.size(),
                   level.stripes, level.columns, above.columns, between_);
      smooth_up_(grid(above.columns, above.rows), between_, i == 1, i == 1 ? sinograms : above.low,
                 i == 1 ? slice : 0, above.rows, above.columns);
    }
  }

 private:
  // The first is the sinogram, and has no buffers.
  struct Level {
    std::size_t rows;
    std::size_t columns;
    Buffer low;
    Buffer stripes;
    Buffer roots;
  };

  Grid grid(std::size_t columns, std::size_t rows) const {
    return Grid::covering(columns, group_size_, rows);
  }

  double sigma_;
  // The shares of any more are below rounding.
  std::size_t most_harmonics_;
  std::size_t group_size_;
  Program program_;
  Kernel smooth_down_ = program_.kernel("smooth_down");
  Kernel split_across_ = program_.kernel("split_across");
  Kernel find_harmonics_ = program_.kernel("find_harmonics");
  Kernel sum_harmonics_ = program_.kernel("sum_harmonics");
  Kernel join_across_ = program_.kernel("join_across");
  Kernel smooth_up_ = program_.kernel("smooth_up");
  std::vector<Level> levels_;
  Buffer between_;
};

}  // namespace

std::unique_ptr<RingFilter> make_wavelet_filter(Device& device, const Options& options,
                                                std::size_t views, std::size_t columns) {
  return std::make_unique<WaveletFilter>(device, options, views, columns);
}

}  // namespace beamcl::tomo
