// Sub-pixel positions: the probe moved by each frame group's steps, by Fourier's shift theorem.
#pragma once

#include "ops/fft/line_transform.hpp"
#include "ptycho/data/segment.hpp"

namespace beamcl::ptycho {

class ProbeShifter {
 public:
  // `program` is kernels/ptycho/model/ptycho_update.cl.
  ProbeShifter(Device& device, const Problem& problem, const Layout& layout,
               const Program& program);

  void shift_probes(const Buffer& probe, const Segment& segment);
  // Adds the sums of a segment's frame groups to those of the probe. That uses up its shifted
  // probes.
  void add_sums(const Segment& segment, const Buffer& group_sums, const Buffer& probe,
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
