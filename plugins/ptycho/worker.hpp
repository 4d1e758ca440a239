// The engine of one device.
#pragma once

#include "correction_kernels.hpp"
#include "engine.hpp"
#include "probe_shifter.hpp"
#include "reduce.hpp"
#include "uploader.hpp"

namespace beamcl::ptycho {

class Worker final : public Engine {
 public:
  // Compiles, and allocates all but the frames. `syncs_rarely` if some iterations will go
  // without an exchange.
  Worker(Device& device, const Problem& problem, bool syncs_rarely);

  Device& device() const { return device_; }
  const std::string& kernel_form() const { return kernels_->name; }
  Range share() const { return share_; }

  // Before assign(): the memory that some frames would take, and how many fit.
  std::uint64_t bytes_for(std::size_t frames) const;
  std::size_t capacity() const;
  // Times a few blank frames.
  double frames_per_second();
  void assign(Range frames);

  void load(const Counts& counts, const Checkpoint& state) override;
  void iterate(std::size_t iteration, Communicator& ranks, bool sync) override;
  void measure(std::size_t step) override;
  std::vector<double> take_misfits() override;
  std::vector<PositionSums> sum_slopes() override;
  std::vector<float> sum_background() override;
  void move_to(const std::vector<Pair>& positions) override;
  void set_background(const std::vector<float>& background) override;
  Array coverage(Communicator& ranks, bool is_current) override;
  void download(Checkpoint& state) override;
  void download_stack(Array& stack) override;

 private:
  // The probe or the object.
  struct Unknown {
    std::size_t size = 0;
    Buffer values;
    Buffer sums;
    // Only if syncs are rare: the others' sums, and the values, at the last exchange.
    Buffer remote_sums;
    Buffer agreed;
  };

  Unknown allocate_unknown(std::size_t size);
  std::size_t frames_per_segment() const;
  const Buffer& light_for(const Segment& segment) const {
    return shifter_ ? segment.lights : probe_.values;
  }
  void make_lights();
  void set(Unknown& unknown, const Array& values, std::size_t pitch);
  void sum_object(Communicator& ranks, bool sync);
  void add_slices(const Buffer& slices, std::size_t count, Unknown& unknown, bool accumulate);
  void add_other_ranks(Unknown& unknown, Communicator& ranks, bool sync);
  void divide(Unknown& unknown, bool sync);

  Device& device_;
  const Problem& problem_;
  bool syncs_rarely_;
  std::unique_ptr<FrameKernels> kernels_;
  const Layout& layout_;
  Program program_;
  Kernel add_slices_;
  Kernel divide_sums_;
  Kernel confine_probe_ = program_.kernel("confine_probe");
  Kernel limit_object_ = program_.kernel("limit_object");
  Reducer reducer_;
  Uploader uploader_;
  Unknown probe_;
  Unknown object_;
  Buffer largest_;
  Buffer misfits_;
  Buffer support_;
  std::optional<ProbeShifter> shifter_;
  std::optional<CorrectionKernels> corrections_;
  // The stack holds nothing yet.
  bool is_fresh_ = true;
  std::size_t pending_misfits_ = 0;
  Range share_;
  std::vector<Segment> segments_;
};

}  // namespace beamcl::ptycho
