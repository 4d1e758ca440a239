// Short reconstructions of the middle of a scan, to compare ways to start.
#pragma once

#include "ptycho/solvers/solver.hpp"

namespace beamcl::ptycho {

// They have one mode and fixed positions, since more freedom hides a wrong start. Every process
// makes the same calls, and gets the same residuals.
class Trials {
 public:
  Trials(const Problem& scan, const Counts& counts, const Summary& summary, const Devices& devices,
         std::size_t most_frames);

  // Of the scan's positions. It must come before the first trial, and may come again.
  void set_orientation(Orientation orientation);
  // In its place: these settings, with a probe that stays as it is given. There is no ADMM then.
  void set_electron_model(const Settings& model, const RowColumn& beam_frequency);
  // Of the frames that take part.
  const Problem& problem() const { return *lbfgs_.problem; }
  const Counts& counts() const { return *counts_; }
  const Summary& summary() const { return summary_; }

  // From one mode and a flat object: so many iterations of ADMM, and then of L-BFGS with gains. If
  // the scan's solver is ADMM or RAAR, ADMM takes both. Infinite if the devices have no room.
  double residual_from(std::vector<Complex> probe, std::size_t of_admm, std::size_t of_lbfgs);
  // By the last trial.
  const State& reached() const { return reached_; }

 private:
  struct Runner {
    std::unique_ptr<Problem> problem;
    std::unique_ptr<Solvers> solvers;
  };

  std::unique_ptr<Problem> make_problem(Settings settings, Orientation orientation) const;
  // Improves the state, and gives its misfit.
  double run(Runner& runner, std::size_t iterations, State& state);

  const Problem& scan_;
  const Devices& devices_;
  Arrays inputs_;
  Summary summary_;
  State reached_;
  Runner admm_;
  Runner lbfgs_;
  std::unique_ptr<Counts> counts_;
};

}  // namespace beamcl::ptycho
