#include "ptycho/start/trials.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/cached.hpp"
#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "ptycho/data/neighbours.hpp"

namespace beamcl::ptycho {

Trials::Trials(const Problem& scan, const Counts& counts, const Summary& summary,
               const Devices& devices, std::size_t most_frames)
    : scan_(scan), devices_(devices), summary_{.mean_frame = summary.mean_frame} {
  auto chosen = middle_frames(scan.positions, most_frames + summary.excluded_frames.size());
  std::erase_if(chosen, [&](std::size_t frame) { return summary.frame_totals[frame] == 0; });
  chosen.resize(std::min(chosen.size(), most_frames));
  Array frames(DType::float32, {chosen.size(), scan.rows, scan.columns});
  parallel_each(chosen.size(), [&](std::size_t i) {
    if (std::ranges::binary_search(scan.held, chosen[i]))
      counts.read(chosen[i], {0, scan.frame_pixels()}, slice(frames, i).values<float>().data());
  });
  scan.processes.sum(frames.values<float>());
  inputs_ = {{"frames", frames}, {"positions", take(as_array(scan.positions), chosen)}};
  for (const std::size_t frame : chosen)
    summary_.frame_totals.push_back(summary.frame_totals[frame]);
  summary_.total = std::accumulate(summary_.frame_totals.begin(), summary_.frame_totals.end(), 0.0);
}

std::unique_ptr<Problem> Trials::make_problem(Settings settings, Orientation orientation) const {
  const Options& options = scan_.options;
  settings.emplace("orientation", orientation_names()[static_cast<std::size_t>(orientation)]);
  settings.emplace("pixel_aspect", options.pixel_aspect);
  settings.emplace("likelihood", "amplitude");
  if (options.is_near_field()) settings["propagation"] = options.propagation;
  auto problem = std::make_unique<Problem>(settings, inputs_, Log());
  problem->options.fft = options.fft;
  problem->options.beta = options.beta;
  // The main run's kernels may then serve.
  problem->small_counts = scan_.small_counts;
  return problem;
}

void Trials::set_orientation(Orientation orientation) {
  admm_.solvers.reset();
  lbfgs_.solvers.reset();
  admm_.problem = make_problem({{"algorithm", "admm"}}, orientation);
  lbfgs_.problem = make_problem({{"algorithm", "lbfgs"}, {"gains", "on"}}, orientation);
  counts_ = std::make_unique<Counts>(*admm_.problem, inputs_.at("frames"));
}

void Trials::set_electron_model(const Settings& model, const RowColumn& beam_frequency) {
  lbfgs_.solvers.reset();
  const double aspect = static_cast<double>(scan_.columns) / static_cast<double>(scan_.rows);
  lbfgs_.problem = make_problem(changed(model, {{"algorithm", "lbfgs"}, {"pixel_aspect", aspect}}),
                                Orientation::as_given);
  lbfgs_.problem->options.fix_probe = true;
  lbfgs_.problem->beam_frequency = beam_frequency;
  lbfgs_.problem->vacuum = scan_.vacuum;
  counts_ = std::make_unique<Counts>(*lbfgs_.problem, inputs_.at("frames"));
}

double Trials::run(Runner& runner, std::size_t iterations, State& state) {
  const Problem& problem = *runner.problem;
  if (!runner.solvers) runner.solvers = solver_for(problem.options).make(problem, devices_);
  const State start = state;
  double misfit = 0;
  problem.processes.run_ranks(runner.solvers->size(), [&](Communicator& ranks) {
    Solver& solver = runner.solvers->at(ranks.thread());
    solver.load(*counts_, summary_, start, 1);
    for (std::size_t iteration = 0; iteration < iterations; ++iteration)
      solver.iterate(iteration, ranks);
    solver.measure(false, ranks);
    Numbers own = solver.take_misfits();
    ranks.sum(own);
    State reached = start;
    solver.save(ranks, reached);
    if (ranks.thread() == 0) std::tie(misfit, state) = std::pair(own[0], reached);
  });
  state.residuals.resize(state.residuals.size() + iterations);
  return misfit;
}

double Trials::residual_from(std::vector<Complex> probe, std::size_t of_admm,
                             std::size_t of_lbfgs) {
  double power = 0;
  for (const Complex& value : probe) power += std::norm(value);
  for (Complex& value : probe)
    value *= std::sqrt(summary_.total / static_cast<double>(problem().frames) / power);
  const Shape shape{problem().options.slices, problem().object_rows, problem().object_columns};
  State& state = reached_ = {.probe = to_array(probe, {1, scan_.rows, scan_.columns}),
                             .positions = problem().positions,
                             .geometry = problem().slice_geometry()};
  state.set_object_from_slices(
      to_array(std::vector<std::complex<float>>(element_count(shape), 1), shape));
  if (scan_.options.is_projection()) of_admm += std::exchange(of_lbfgs, 0);
  double misfit = 0;
  try {
    if (of_admm > 0) misfit = run(admm_, of_admm, state);
    if (of_lbfgs > 0) misfit = run(lbfgs_, of_lbfgs, state);
  } catch (const DeviceMemoryError&) {
    misfit = HUGE_VAL;
  }
  return scan_.processes.max(std::isfinite(misfit) ? std::sqrt(misfit / summary_.total) : HUGE_VAL);
}

}  // namespace beamcl::ptycho
