// L-BFGS with backtracking (Nocedal and Wright, algorithm 7.4), one trial point at a time.
#pragma once

#include "ptycho/solvers/lbfgs/frame_unknowns.hpp"
#include "ptycho/solvers/lbfgs/gradient_engine.hpp"

namespace beamcl::ptycho {

// Each vector has a part in the engine, and a part for the frames here. The two loops of the
// algorithm run on dot products alone, so that the engine passes over its memory only twice.
class QuasiNewton {
 public:
  QuasiNewton(const Problem& problem, GradientEngine& engine, const FrameUnknowns& frames,
              std::size_t pairs);

  Numbers& frame_part(int vector) { return frame_parts_[vector]; }
  std::size_t vector_count() const { return frame_parts_.size(); }
  void combine(int target, const std::vector<Term>& terms, bool is_scaled = false);

  // Takes the trial point and its gradient as they are: at the start, or when the loss has changed.
  void take_trial(double loss, Communicator& ranks);
  // Sets the trial point.
  void propose(Communicator& ranks);
  // Once the trial's gradient is known. True if it is accepted.
  bool judge(double loss, Communicator& ranks);

  double loss() const { return memory_.loss; }
  // Not even short steps down the gradient lower the loss: rounding has the last word.
  bool is_stuck() const { return memory_.failures >= 2 * failures_before_restart; }

  // All that it knows beside the vectors.
  Numbers numbers() const;
  // Without any numbers it starts afresh.
  void restore(const Numbers& numbers);

 private:
  static constexpr std::size_t failures_before_restart = 3;

  struct Memory {
    double loss = 0;
    // d loss / d length, along the step that is being tried.
    double slope = 0;
    // What the step must be multiplied by, after it has failed.
    double shrinking = 1;
    std::size_t failures = 0;
    // The pairs lie in a ring. The step that is being tried follows the newest.
    std::size_t oldest = 0;
    std::size_t count = 0;
    // By place in the ring: step . accepted gradient, and [older][newer] step . gradient change.
    std::array<double, most_pairs> along{};
    std::array<std::array<double, most_pairs>, most_pairs> curvatures{};
  };

  std::size_t place(std::size_t age) const {
    return (memory_.oldest + age) % std::max<std::size_t>(pairs_, 1);
  }
  int step(std::size_t age) const { return static_cast<int>(vectors::first_pair + 2 * place(age)); }
  int change(std::size_t age) const { return step(age) + 1; }
  double curvature(std::size_t older, std::size_t newer) const {
    return memory_.curvatures[place(older)][place(newer)];
  }
  Numbers multiply(const std::vector<VectorPair>& pairs, Communicator& ranks);
  std::vector<VectorPair> steps_with_gradient(std::size_t count) const;
  void choose_step(Communicator& ranks);
  void keep_trial(double loss);

  GradientEngine& engine_;
  const FrameUnknowns& frames_;
  bool has_limits_;
  std::size_t pairs_;
  std::vector<Numbers> frame_parts_;
  Memory memory_;
};

}  // namespace beamcl::ptycho
