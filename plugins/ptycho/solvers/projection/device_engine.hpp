// The engine of one device.
#pragma once

#include "ops/linalg/reduce.hpp"
#include "ptycho/data/frame_store.hpp"
#include "ptycho/model/probe_shifter.hpp"
#include "ptycho/model/shared_sums.hpp"
#include "ptycho/solvers/projection/correction_kernels.hpp"
#include "ptycho/solvers/projection/engine.hpp"
#include "ptycho/solvers/projection/wave_store.hpp"

namespace beamcl::ptycho {

class DeviceEngine final : public Engine {
 public:
  // Compiles, and allocates all but the frames. `boxes` are every rank's. `syncs_rarely` if some
  // iterations will go without an exchange.
  DeviceEngine(Device& device, const Problem& scan, FrameList frames, std::vector<Box> boxes,
               std::size_t rank, bool syncs_rarely);

  Device& device() const { return device_; }
  const std::string& kernel_form() const { return kernels_->name; }
  const FrameList& frames() const override { return frames_; }
  std::size_t streamed_frames() const { return frames_.size() - store_.resident_frames(); }

  // Before allocate_frames(): how many would stay on the device, and the time of a few blank ones.
  std::size_t capacity() const { return store_.capacity(frames_.size()); }
  double frames_per_second();
  // For the scan's new positions: as many frames as before. Only the object is allocated again.
  void move_scan(FrameList frames, std::vector<Box> boxes);
  void allocate_frames() { store_.allocate(frames_.size()); }

  void load(const Counts& counts, const State& state, std::size_t sampling_step) override;
  void iterate(std::size_t iteration, Communicator& ranks, bool sync) override;
  void measure(bool only_sample) override;
  std::vector<double> take_misfits() override;
  Numbers frame_misfits(bool of_noise) override;
  std::vector<PositionSums> position_gradients() override;
  std::vector<float> sum_background() override;
  void move_to(const std::vector<RowColumn>& positions) override;
  void set_background(const std::vector<float>& background) override;
  Array coverage(Communicator& ranks, bool is_current) override;
  void download(Communicator& ranks, State& state) override;
  void download_stack(Array& stack) override { download_waves(store_, layout_, frames_, stack); }

 private:
  // The probe or the object.
  struct Unknown {
    std::size_t size = 0;
    Buffer values;
    Buffer sums;
    // The largest denominator.
    Buffer largest;
    // Null if no other rank has a part in it.
    std::unique_ptr<SharedSums> shared;
  };

  Unknown allocate_unknown(std::size_t size, Overlaps overlaps, bool syncs_rarely);
  void allocate_object();
  std::vector<Placement> placements_of(const std::vector<RowColumn>& positions) const;
  const Buffer& probe_for(const Segment& segment) const {
    return shifter_ ? *segment.shifted_probes : probe_.values;
  }
  void shift_probes();
  void visit(const Segment& segment, FrameStore::Use use, const std::function<void()>& enqueue);
  void set(Unknown& unknown, const Array& values, std::size_t pitch);
  void update_frames(std::size_t iteration);
  void sum_object(Communicator& ranks, bool sync);
  void divide(Unknown& unknown, Communicator& ranks, bool sync);

  Device& device_;
  const Problem& scan_;
  // By their numbers in the scan, with the sample's first.
  FrameList frames_;
  std::size_t sampled_ = 0;
  std::vector<Box> boxes_;
  std::size_t rank_;
  bool syncs_rarely_;
  Box box_;
  Problem problem_;
  std::unique_ptr<FrameKernels> kernels_;
  const Layout& layout_;
  Program program_;
  Kernel add_group_sums_ = program_.kernel("add_group_sums");
  Kernel divide_sums_ = program_.kernel("divide_sums");
  Kernel confine_probe_ = program_.kernel("confine_probe");
  Kernel limit_object_ = program_.kernel("limit_object");
  Reducer reducer_;
  Unknown probe_;
  Unknown object_;
  std::vector<bool> is_shared_tile_;
  Buffer misfits_;
  Buffer frame_misfits_;
  Buffer support_;
  std::optional<ProbeShifter> shifter_;
  std::optional<CorrectionKernels> corrections_;
  FrameStore store_;
  // The stack holds nothing yet.
  bool is_fresh_ = true;
  std::size_t pending_misfits_ = 0;
};

}  // namespace beamcl::ptycho
