// What the driver asks of a solver. The driver owns the start, stopping, progress, checkpoints and
// live scans. CONTRIBUTING.md says how to add a solver.
#pragma once

#include "device/device.hpp"
#include "ptycho/data/counts.hpp"
#include "ranks/communicator.hpp"

namespace beamcl::ptycho {

// For each frame of the scan, the sum of (sqrt(model) - sqrt(counts))^2, and what photon noise
// alone would make it.
struct FrameFits {
  Numbers misfits;
  Numbers of_noise;
};

// One rank's part of a solver: it holds that rank's share of the frames. Every rank gets the same
// calls in the same order, so a call that is given `ranks` may exchange through them.
class Solver {
 public:
  virtual ~Solver() = default;

  // Starts from the state. The counts and their summary stay until the run ends. The sample is the
  // frames whose number divides by `sampling_step`.
  virtual void load(const Counts& counts, const Summary& summary, const State& state,
                    std::size_t sampling_step) = 0;
  // One pass over the frames. True if the ranks now agree on object and probe, as they must after
  // the last. Only then does the driver judge the run, save it, or stop it.
  virtual bool iterate(std::size_t iteration, Communicator& ranks) = 0;
  // Enqueues the sum of (sqrt(model) - sqrt(counts))^2 over this share, or its part of the sample.
  virtual void measure(bool only_sample, Communicator& ranks) = 0;
  // True if that costs no more for all frames, which are then the sample.
  virtual bool measures_all_frames() const { return false; }
  // Waits for what was measured since the last call.
  virtual std::vector<double> take_misfits() = 0;
  // Of this share, with zeros for the other frames.
  virtual FrameFits frame_fits(Communicator& ranks) = 0;
  // Whether the fit has stopped improving. By default the driver judges that from the residuals.
  virtual std::optional<bool> has_converged() const { return std::nullopt; }

  // The first rank of each process must get the whole of these two.
  // The probe's intensity, summed over the scan.
  virtual Array coverage(Communicator& ranks) = 0;
  // Sets the unknowns.
  virtual void save(Communicator& ranks, State& state) = 0;
  // State::of_solver, on rank 0. It is asked for only if the run may be resumed exactly.
  virtual Arrays own_state(Communicator& ranks) = 0;
  // What it has chosen by itself, for the result.
  virtual Settings choices() const { return {}; }
};

// The solvers of this process: one for each device, or the gold code's one.
class Solvers {
 public:
  virtual ~Solvers() = default;

  virtual std::size_t size() const = 0;
  virtual Solver& at(std::size_t thread) = 0;
  // For the result, such as the kernels' form.
  virtual Settings figures() const { return {}; }
  // After Problem::place_scan. If it gives false, the driver makes new solvers.
  virtual bool move_scan() { return false; }
};

struct SolverEntry {
  // For --algorithm.
  std::string name;
  // These have no effect under a solver that does not list them, which gives a warning.
  std::vector<std::string> own_settings;
  // These must keep their defaults.
  std::vector<std::string> unsupported_settings;
  // Compiles and allocates; with no devices, the gold code. Every process calls it, and the problem
  // outlives what it makes.
  std::unique_ptr<Solvers> (*make)(const Problem&, const Devices&);
  // Whether a saved State::of_solver is this solver's, for this problem.
  bool (*can_go_on)(const Problem&, const Arrays& of_solver);
  // Whether the driver may run a few iterations of ADMM first.
  bool opens_with_admm = false;
};

const std::vector<SolverEntry>& solver_entries();
std::vector<std::string> solver_names();
const SolverEntry& solver_for(const Options& options);
// Throws UsageError at a setting that the solver does not support.
void require_able(const SolverEntry& solver, const Settings& settings);
// For warn_of_idle_settings: those of the other solvers.
std::vector<Dependents> settings_of_other_solvers(const SolverEntry& solver);

}  // namespace beamcl::ptycho
