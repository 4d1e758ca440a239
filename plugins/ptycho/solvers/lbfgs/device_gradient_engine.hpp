#pragma once

#include "ptycho/data/shares.hpp"
#include "ptycho/model/batch/batch_model.hpp"
#include "ptycho/solvers/lbfgs/gradient_engine.hpp"

namespace beamcl::ptycho {

class DeviceGradientEngine final : public GradientEngine {
 public:
  // Compiles, and allocates all but the frames. `boxes` are every rank's.
  DeviceGradientEngine(Device& device, const Problem& scan, FrameList frames,
                       const std::vector<Box>& boxes, std::size_t rank, std::size_t pairs);

  // One or the other, once. The trial times a few blank frames.
  DeviceTrial try_device();
  void allocate_frames() { store_.allocate(frames_.size()); }
  ShareReport report() const;

  const FrameList& frames() const override { return frames_; }
  void load(const Counts& counts) override { store_.load_counts(counts, frames_); }
  void place(const std::vector<Corner>& corners) override;
  std::vector<FrameSums> differentiate(const Pass& pass, Communicator& ranks) override;
  double smooth_depth(double weight) override;
  void limit_trial() override;
  void write(int vector, const Numbers& values) override;
  Numbers& read(int vector) override;
  void combine(int target, const std::vector<Term>& terms, bool is_scaled) override;
  Numbers multiply(const std::vector<VectorPair>& pairs) override;

 private:
  void list_shared(const std::vector<Box>& boxes, std::size_t rank);
  void exchange_gradient(Communicator& ranks);
  Grid each(std::size_t elements) const {
    return Grid::covering(elements, device_.group_size(256));
  }
  std::size_t object_size() const { return layout_.size - layout_.object_start; }
  std::size_t offset_of(int vector) const { return vector * layout_.stride() * sizeof(cl_float2); }

  Device& device_;
  FrameList frames_;
  Box box_;
  Problem problem_;
  VectorLayout layout_;
  std::unique_ptr<BatchModel> model_;
  FrameStore store_;

  // The kernels' Lanes in a vector, and in each group's stretch of it.
  std::size_t group_size_;
  std::size_t length_;
  std::size_t stretch_;
  Grid stretches_;
  Program program_;
  Kernel combine_ = program_.kernel("combine");
  Kernel multiply_ = program_.kernel("multiply");
  Numbers last_read_;
  Kernel smooth_depth_ = program_.kernel("smooth_depth");
  Kernel limit_moduli_ = program_.kernel("limit_moduli");
  Kernel slide_along_limits_ = program_.kernel("slide_along_limits");
  Kernel move_shared_ = program_.kernel("move_shared");
  Buffer vectors_;
  Buffer products_;

  // The elements that other ranks add to; none if there is one rank.
  Overlaps shared_;
  Buffer shared_elements_;
  Buffer packed_;
};

}  // namespace beamcl::ptycho
