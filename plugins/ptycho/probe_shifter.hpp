// Sub-pixel positions: the probe moved by each slice's steps, by Fourier's shift theorem.
#pragma once

#include "line_transform.hpp"
#include "segment.hpp"

namespace beamcl::ptycho {

class ProbeShifter {
 public:
  // `program` is kernels/ptycho_update.cl.
  ProbeShifter(Device& device, const Problem& problem, const Layout& layout,
               const Program& program);

  void make_lights(const Buffer& probe, const Segment& segment);
  // Adds the sums of a segment's slices to those of the probe. That uses up its lights.
  void add_sums(const Segment& segment, const Buffer& slice_sums, const Buffer& probe,
                const Buffer& sums, bool accumulate);

 private:
  const Problem& problem_;
  std::size_t size_;
  std::size_t group_size_;
  Buffer row_ramps_;
  Buffer column_ramps_;
  // An image for each step along the rows.
  Buffer by_step_;
  Buffer denominators_;
  LineTransform shift_rows_;
  LineTransform shift_columns_;
  Kernel form_gradients_;
  Kernel add_by_step_;
  Kernel add_gradients_;
};

}  // namespace beamcl::ptycho
