// The host's side of kernels/ops/radon/radon_rows.cl.
#pragma once

#include "ops/fft/line_transform.hpp"
#include "ops/radon/radon.hpp"

namespace beamcl {

class RadonRows {
 public:
  // The stretch of each filtered view that is kept.
  struct Window {
    int origin = 0;
    std::size_t span = 0;
  };

  // A call takes up to `batch` of the `slices`. Views move by `view_shifts`, in pixels.
  RadonRows(Device& device, const RadonGeometry& geometry, const ViewFilter& filter,
            const std::vector<double>& view_shifts, LineTransform::Kind kind, std::size_t batch,
            std::size_t slices);

  // Each slice's views also move, so that its axis comes to the column `target`.
  void set_centres(const Centres& centres, double target);
  // `part` says where they are in `sinograms`, and `first_slice` the number of the first there.
  void operator()(const Buffer& sinograms, const Buffer& transformed, Range part,
                  std::size_t first_slice, Window window);

 private:
  std::vector<cl_uint> as_fractions(const std::vector<double>& shifts, double common) const;

  Device* device_;
  std::size_t views_;
  std::size_t columns_;
  std::size_t length_;
  bool shifts_differ_ = false;
  Buffer responses_;
  Buffer weights_;
  Buffer view_shifts_;
  Buffer slice_shifts_;
  LineTransform transform_;
};

}  // namespace beamcl
