#include "ptycho/driver/solver_run.hpp"

#include <algorithm>

#include "base/frames/negative_noise.hpp"
#include "ptycho/data/screening.hpp"
#include "ptycho/driver/iteration_loop.hpp"
#include "ptycho/electrons/electron_probe.hpp"
#include "ptycho/model/multislice/slices.hpp"
#include "ptycho/solvers/projection/projection_solver.hpp"
#include "ptycho/start/search.hpp"
#include "ptycho/start/start.hpp"

namespace beamcl::ptycho {
namespace {

// ADMM opens a run until its residual is within this factor of the noise's.
constexpr double near_noise = 1.6;
constexpr std::size_t least_opening_iterations = 4;
constexpr std::size_t most_opening_iterations = 48;

constexpr double nearly_noise = 0.99;
constexpr double beta_for_unknown_noise = 1;
// On noisier scans it gains nothing.
constexpr double most_opening_noise = 0.3;

// ADMM's first iterations find a strong phase or a poor probe's shape where a gradient gets stuck.
// They leave the finer models to L-BFGS.
Problem opening_of(Problem problem, const Summary& summary) {
  if (!summary.are_photons) problem.options.beta = beta_for_unknown_noise;
  problem.options.algorithm = Method::admm;
  problem.options.likelihood = Likelihood::amplitude;
  problem.options.is_opening = true;
  problem.options.slices = 1;
  problem.options.vary_probe = 0;
  return problem;
}

class SolverRun final : public Computation {
 public:
  SolverRun(Problem problem, const Devices& devices, const SolverEntry& entry)
      : problem_(std::move(problem)),
        devices_(devices),
        entry_(entry),
        solvers_(entry.make(problem_, devices)) {}

  Result execute(const Data& data, const Execution& execution) override {
    if (data.contains("positions") || is_moved_) move_scan(data);
    Counts counts(problem_, data.arrays.at("frames"));
    const Summary summary = screen(problem_, counts);
    if (!counts.clips_noise() && has_negative_noise(data.arrays.at("frames")))
      problem_.log.warn(
          "many pixels are negative and were left out as a detector's flags, which makes the weak "
          "ones too high if a dark was subtracted; give the raw frames and the dark");
    problem_.options.beta = problem_.options.given_beta.value_or(beta_for_dose(summary));
    if (problem_.options.is_electron() && problem_.options.slices > 1)
      problem_.beam_frequency = beam_frequency_of(problem_, bright_disc_of(problem_, summary));
    Start start = make_start(problem_, counts, summary, entry_, devices_);
    const auto stage = [&](const Problem& problem, const Solvers& solvers) {
      Stage made{problem,           counts,          summary, execution, start.state,
                 solvers.figures(), devices_.empty()};
      if (start.defocus) made.figures["defocus"] = *start.defocus;
      return made;
    };
    if (opens_with_admm(start.state, summary)) {
      const Problem opening = opening_of(problem_, summary);
      const auto admm = make_projection_solvers(opening, devices_);
      adapt_slices(opening, start.state);
      Stage first = stage(opening, *admm);
      first.hands_over = [enough =
                              near_noise * rough_noise_residual(summary)](const History& history) {
        return history.iterations() >= most_opening_iterations ||
               (history.iterations() >= least_opening_iterations &&
                history.latest_estimate() < enough);
      };
      auto outcome = run_stage(first, *admm);
      if (auto* result = std::get_if<Result>(&outcome)) return std::move(*result);
      start.state = std::get<State>(std::move(outcome));
      adapt_slices(problem_, start.state);
    }
    Result result = std::get<Result>(run_stage(stage(problem_, *solvers_), *solvers_));
    if (may_be_disoriented(result, summary)) {
      if (const auto better = find_better_orientation(problem_, counts, summary, devices_)) {
        problem_.log.warn(
            "the positions' axes seem swapped or reversed, so the image is likely wrong: "
            "--orientation {} fits better",
            orientation_names()[static_cast<std::size_t>(*better)]);
      }
    }
    return result;
  }

 private:
  // A wrong orientation may leave the residual only just above the noise. A right fit ends below
  // it.
  bool may_be_disoriented(const Result& result, const Summary& summary) const {
    const Options& options = problem_.options;
    if (options.algorithm != Method::automatic || options.tolerance || options.find_orientation ||
        options.is_electron() || options.orientation != Orientation::as_given || problem_.resumed ||
        result.cancelled ||
        std::get<std::int64_t>(result.figures.at("iterations")) <=
            std::int64_t{most_opening_iterations} / 2)
      return false;
    const auto figure = [&](const char* name) { return std::get<double>(result.figures.at(name)); };
    return !summary.are_photons || figure("residual") > nearly_noise * figure("noise_residual");
  }

  bool opens_with_admm(const State& start, const Summary& summary) const {
    const bool is_opening = start.residuals.empty()
                                ? problem_.object.size() == 0
                                : start.residuals.size() <= most_opening_iterations &&
                                      has_projection_waves(problem_, start.of_solver);
    return entry_.opens_with_admm && is_opening && !problem_.options.is_electron() &&
           rough_noise_residual(summary) < most_opening_noise &&
           has_room_for_waves(problem_, devices_);
  }

  // After a failure it stays marked as moved, so the next call puts it right.
  void move_scan(const Data& data) {
    is_moved_ = true;
    const bool is_given = data.contains("positions");
    problem_.place_scan(is_given ? data.arrays.at("positions") : problem_.configured_positions);
    auto solvers = std::move(solvers_);
    if (solvers && !solvers->move_scan()) solvers.reset();
    solvers_ = solvers ? std::move(solvers) : entry_.make(problem_, devices_);
    is_moved_ = is_given;
  }

  Problem problem_;
  const Devices& devices_;
  const SolverEntry& entry_;
  std::unique_ptr<Solvers> solvers_;
  // From the configured positions.
  bool is_moved_ = false;
};

}  // namespace

std::unique_ptr<Computation> make_solver_run(Problem problem, const Devices& devices,
                                             const SolverEntry& solver) {
  return std::make_unique<SolverRun>(std::move(problem), devices, solver);
}

}  // namespace beamcl::ptycho
