#pragma once

#include "device/program.hpp"
#include "ops/rebin/rebin_matrix.hpp"
#include "ops/rebin/rebinner.hpp"

namespace beamcl {

// Frames cross as they are, except that no kernel needs fp64.
inline DType device_type_for(DType dtype) {
  return dtype == DType::float64 ? DType::float32 : dtype;
}

// What one batch is read from and written to.
struct RebinBuffers {
  std::size_t count;
  const Buffer& frames;
  // Without a handle for Poisson's.
  const Buffer& variances;
  bool shares_variance;
  // Two ints for each frame; invalid pixels are added to the first.
  const Buffer& status;
  // A float4 for each frame and segment.
  const Buffer& partials;
  // A float4 for each frame and bin. Only plans with scatter need the last two.
  const Buffer& sums;
  const Buffer& scatter;
  const Buffer& windows;
};

// A plan on one device: its kernels, its matrix and its corrections.
class RebinKernels {
 public:
  explicit RebinKernels(Device& device) : device_(device) {}

  // Compiles and uploads what differs from the last call.
  void prepare(const RebinPlan& plan, const std::shared_ptr<const RebinMatrix>& matrix,
               DType dtype);
  void enqueue(const RebinBuffers& batch);

 private:
  // As in rebin.cl.
  enum Pass { all_pixels, within_windows, scatter_within_windows };

  struct Kernels {
    Kernel sum_segments;
    Kernel sum_bins;
    Kernel sum_wide_bins;
    Kernel centre_windows;
    Kernel narrow_windows;
    Kernel bisect_windows;
  };
  struct Matrix {
    Buffer tile_starts;
    Buffer segment_starts;
    Buffer segment_bins;
    Buffer places;
    Buffer fractions;
    Buffer bin_starts;
    Buffer bin_segments;
    std::size_t segments;
  };

  void sum(const RebinBuffers& batch, Pass pass);

  Device& device_;
  RebinPlan plan_;
  Cached<Kernels> kernels_;
  Cached<Matrix> matrix_;
  Cached<Buffer> normalization_;
  Cached<Buffer> dark_;
  Cached<Buffer> limits_;
};

}  // namespace beamcl
