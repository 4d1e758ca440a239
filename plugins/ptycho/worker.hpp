// One device's part of a reconstruction: its share of the frames, and its own probe and object.
#pragma once

#include "communicator.hpp"
#include "frame_kernels.hpp"
#include "history.hpp"
#include "reduce.hpp"
#include "uploader.hpp"

namespace beamcl::ptycho {

class Worker {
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

  void load(const Counts& counts, const Start& start);
  // Without `sync`, the other ranks' sums are those of the last exchange.
  void iterate(std::size_t iteration, Communicator& ranks, bool sync);
  // Enqueues the squared misfit of the frames in this share whose index divides by `step`.
  void measure(std::size_t step);
  // Waits for what was measured since the last call.
  std::vector<double> take_misfits();

  // The coverage is that of the last sum_object.
  void sum_object(Communicator& ranks, bool sync);
  Reconstruction download();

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
  std::size_t stack_bytes() const;
  std::size_t measured_bytes() const;
  std::size_t frames_per_segment() const;
  Segment make_segment(Range frames);
  void set(Unknown& unknown, const std::vector<std::complex<float>>& values);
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
  Reducer reducer_;
  Uploader uploader_;
  Unknown probe_;
  Unknown object_;
  Buffer largest_;
  Buffer misfits_;
  std::size_t pending_misfits_ = 0;
  Range share_;
  std::vector<Segment> segments_;
};

}  // namespace beamcl::ptycho
