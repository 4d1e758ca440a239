// One rank's part of a reconstruction: its share of the frames, and its own probe and object.
#pragma once

#include "communicator.hpp"
#include "corrections.hpp"
#include "counts.hpp"

namespace beamcl::ptycho {

class Engine {
 public:
  virtual ~Engine() = default;

  virtual void load(const Counts& counts, const Checkpoint& state) = 0;
  // Without `sync`, the other ranks' sums are those of the last exchange.
  virtual void iterate(std::size_t iteration, Communicator& ranks, bool sync) = 0;
  // Enqueues the squared misfit of the frames in this share whose index divides by `step`.
  virtual void measure(std::size_t step) = 0;
  // Waits for what was measured since the last call.
  virtual std::vector<double> take_misfits() = 0;

  // These two cover this share, and leave the rest zero.
  virtual std::vector<PositionSums> sum_slopes() = 0;
  virtual std::vector<float> sum_background() = 0;
  // The waves of a frame whose corner changes start again.
  virtual void move_to(const std::vector<Pair>& positions) = 0;
  virtual void set_background(const std::vector<float>& background) = 0;

  // Overlap(|probe|^2). Every rank must call it; `is_current` if an iteration has just found it.
  virtual Array coverage(Communicator& ranks, bool is_current) = 0;
  // Sets the probe and the object.
  virtual void download(Checkpoint& state) = 0;
  // Fills in this share.
  virtual void download_stack(Array& stack) = 0;
};

}  // namespace beamcl::ptycho
