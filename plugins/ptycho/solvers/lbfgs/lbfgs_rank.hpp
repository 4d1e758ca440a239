// One rank's L-BFGS: it takes the steps, and widens the model as the fit allows.
#pragma once

#include <utility>

#include "ptycho/solvers/lbfgs/objective.hpp"
#include "ptycho/solvers/lbfgs/quasi_newton.hpp"
#include "ptycho/solvers/lbfgs/rank_vectors.hpp"
#include "ptycho/solvers/solver.hpp"

namespace beamcl::ptycho {

class LbfgsRank final : public Solver {
 public:
  LbfgsRank(const Problem& problem, std::unique_ptr<GradientEngine> engine, RankVectors own,
            std::size_t pairs);

  void load(const Counts& counts, const Summary& summary, const State& state,
            std::size_t sampling_step) override;
  bool iterate(std::size_t iteration, Communicator& ranks) override;
  void measure(bool only_sample, Communicator& ranks) override;
  std::vector<double> take_misfits() override { return std::exchange(misfits_, {}); }
  FrameFits frame_fits(Communicator& ranks) override;
  bool measures_all_frames() const override { return true; }
  std::optional<bool> has_converged() const override { return course_.has_converged; }
  Array coverage(Communicator& ranks) override;
  void save(Communicator& ranks, State& state) override;
  Arrays own_state(Communicator& ranks) override;
  Settings choices() const override;

 private:
  // How far the run has come.
  struct Course {
    std::size_t steps = 0;
    bool is_poisson = false;
    bool fits_gains = false;
    bool has_fractions = false;
    bool frees_scale = false;
    bool varies_probe = false;
    bool has_converged = false;
    // Of the accepted point, over all ranks.
    double misfit = 0;
    // After each of the last steps.
    Numbers losses;
  };

  bool is_shifted() const { return options_.subpixel || course_.has_fractions; }
  Numbers& accepted() { return optimiser_.frame_part(vectors::accepted); }
  Numbers frame_weights();
  Evaluation evaluate_trial(Loss loss, bool is_shifted, Communicator& ranks);
  Evaluation evaluate_accepted(Loss loss, bool is_shifted, Communicator& ranks);
  Evaluation evaluate_result(Loss loss, Communicator& ranks);
  Loss loss() const { return course_.is_poisson ? Loss::poisson : Loss::amplitude; }
  void note_misfit(const Evaluation& evaluation, Communicator& ranks);

  void review(Communicator& ranks);
  bool widen_model(Communicator& ranks);
  bool weigh_penalties();
  void start_eigenprobes();
  bool beam_flickers();
  bool level_gains();
  void rescale(Communicator& ranks);
  void scale_frames();
  bool has_stalled() const;

  // In lbfgs_checkpoint.cpp, as is own_state.
  bool restore(const Arrays& saved);

  const Problem& problem_;
  const Options& options_;
  std::unique_ptr<GradientEngine> engine_;
  RankVectors own_;
  FrameUnknowns frames_;
  Objective objective_;
  QuasiNewton optimiser_;
  const Summary* summary_ = nullptr;
  Course course_;
  // At the last review; empty while the positions are held.
  Numbers position_curvatures_;
  // Likewise: three for the depth, and the weights' powers.
  Numbers wider_curvatures_ = Numbers(3 + options_.probe_weights());
  // Kept from one review to the next, since fresh pages cost more than filling them.
  Numbers scales_;
  bool starts_flat_ = false;
  std::vector<double> misfits_;
};

}  // namespace beamcl::ptycho
