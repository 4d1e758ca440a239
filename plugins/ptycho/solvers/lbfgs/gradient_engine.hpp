// One rank's part of L-BFGS, on a device or as gold code: its share of the frames, and the
// optimiser's vectors for the probe, the background and its box of the object.
#pragma once

#include "ptycho/data/regions.hpp"
#include "ptycho/model/batch/gold_model.hpp"

namespace beamcl::ptycho {

// The vectors are known by number. The optimiser's memory follows these.
namespace vectors {
enum : int {
  trial,
  trial_gradient,
  accepted,
  accepted_gradient,
  scales,
  // 1 where this rank counts an element in a dot product, and 0 where another does.
  ownership,
  first_pair
};
}  // namespace vectors

struct Term {
  double factor;
  int vector;
};
using VectorPair = std::array<int, 2>;

// A pair of steps and gradient changes gives two terms.
constexpr std::size_t most_pairs = 10;

constexpr double least_transmission = 0.003;

class GradientEngine {
 public:
  virtual ~GradientEngine() = default;

  // By their numbers in the scan.
  virtual const FrameList& frames() const = 0;
  // The counts must stay until the last pass.
  virtual void load(const Counts& counts) = 0;
  // For the engine's frames, in the whole object.
  virtual void place(const std::vector<Corner>& corners) = 0;
  // From `trial` to `trial_gradient`, which is summed over the ranks. The poses and the sums are
  // those of the engine's frames.
  virtual std::vector<FrameSums> differentiate(const Pass& pass, Communicator& ranks) = 0;
  // Adds to that the gradient of a penalty, and gives this rank's part of it. For each pixel a and
  // the next slice's b, it is weight / 2 |b - a|^2 / ((|a|^2 + |b|^2) / 2 + least_transmission).
  // Without the denominator the object would shrink for ever, and the probe grow.
  virtual double smooth_depth(double weight) = 0;
  // Brings the object in `trial` within the amplitude range.
  virtual void limit_trial() = 0;

  // Real and imaginary parts alternate.
  virtual void write(int vector, const Numbers& values) = 0;
  // The values last until the next call, and the caller may change them.
  virtual Numbers& read(int vector) = 0;
  // target = the sum of the terms, times `scales` if it `is_scaled`.
  virtual void combine(int target, const std::vector<Term>& terms, bool is_scaled) = 0;
  // This rank's part of each dot product.
  virtual Numbers multiply(const std::vector<VectorPair>& pairs) = 0;
};

// The problem must outlive it.
std::unique_ptr<GradientEngine> make_gold_gradient_engine(const Problem& problem,
                                                          std::size_t pairs);

}  // namespace beamcl::ptycho
