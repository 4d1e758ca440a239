// One rank's part of a reconstruction: its share of the frames, and its own probe and part of the
// object.
#pragma once

#include "communicator.hpp"
#include "corrections.hpp"
#include "counts.hpp"

namespace beamcl::ptycho {

class Engine {
 public:
  virtual ~Engine() = default;

  // The sample is the frames whose number in the scan divides by `sampling_step`.
  virtual void load(const Counts& counts, const Checkpoint& state, std::size_t sampling_step) = 0;
  // Without `sync`, it fits probe and object to this share alone.
  virtual void iterate(std::size_t iteration, Communicator& ranks, bool sync) = 0;
  // Enqueues the squared misfit of this share, or of its part of the sample.
  virtual void measure(bool only_sample) = 0;
  // Waits for what was measured since the last call.
  virtual std::vector<double> take_misfits() = 0;

  // These two cover this share, and leave the rest zero.
  virtual std::vector<PositionSums> sum_slopes() = 0;
  virtual std::vector<float> sum_background() = 0;
  // The waves of a frame whose corner changes start again.
  virtual void move_to(const std::vector<Pair>& positions) = 0;
  virtual void set_background(const std::vector<float>& background) = 0;

  // Every rank must call these two, and the first in each process gets the whole.
  // Overlap(|probe|^2); `is_current` if an iteration has just found it.
  virtual Array coverage(Communicator& ranks, bool is_current) = 0;
  // Sets the probe and the object.
  virtual void download(Communicator& ranks, Checkpoint& state) = 0;
  // Fills in this share.
  virtual void download_stack(Array& stack) = 0;
};

}  // namespace beamcl::ptycho
