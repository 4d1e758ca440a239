// One rank's part of ADMM or RAAR, on a device or as gold code: its share of the frames, and its
// own probe and part of the object.
#pragma once

#include "ptycho/data/counts.hpp"
#include "ptycho/data/regions.hpp"
#include "ptycho/model/position_correction.hpp"
#include "ptycho/solvers/projection/schedule.hpp"
#include "ranks/communicator.hpp"

namespace beamcl::ptycho {

// In State::of_solver: (frames, waves, rows, columns).
inline constexpr const char* waves_name = "stack";

class Engine {
 public:
  virtual ~Engine() = default;

  // By their numbers in the scan.
  virtual const FrameList& frames() const = 0;
  // The sample is the frames whose number in the scan divides by `sampling_step`.
  virtual void load(const Counts& counts, const State& state, std::size_t sampling_step) = 0;
  // Without `sync`, it fits probe and object to this share alone.
  virtual void iterate(std::size_t iteration, Communicator& ranks, bool sync) = 0;
  // Enqueues the squared misfit of this share, or of its part of the sample.
  virtual void measure(bool only_sample) = 0;
  // Waits for what was measured since the last call.
  virtual std::vector<double> take_misfits() = 0;

  // These three cover this share, and leave the rest zero.
  virtual Numbers frame_misfits(bool of_noise) = 0;
  virtual std::vector<PositionSums> position_gradients() = 0;
  virtual std::vector<float> sum_background() = 0;
  // The waves of a frame whose corner changes start again.
  virtual void move_to(const std::vector<RowColumn>& positions) = 0;
  virtual void set_background(const std::vector<float>& background) = 0;

  // Every rank must call these two, and the first in each process gets the whole.
  // Overlap(|probe|^2); `is_current` if an iteration has just found it.
  virtual Array coverage(Communicator& ranks, bool is_current) = 0;
  // Sets the probe and the object.
  virtual void download(Communicator& ranks, State& state) = 0;
  // Fills in this share.
  virtual void download_stack(Array& stack) = 0;
};

// The problem must outlive it.
std::unique_ptr<Engine> make_gold_engine(const Problem& problem);

}  // namespace beamcl::ptycho
