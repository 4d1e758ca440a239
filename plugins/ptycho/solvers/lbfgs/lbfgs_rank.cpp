#include "ptycho/solvers/lbfgs/lbfgs_rank.hpp"

#include <algorithm>
#include <bit>

#include "base/elements.hpp"
#include "ptycho/model/coverage.hpp"
#include "ptycho/model/multislice/eigenprobes.hpp"
#include "ptycho/solvers/lbfgs/gain_slope.hpp"
#include "ptycho/solvers/lbfgs/scales.hpp"

namespace beamcl::ptycho {
namespace {

// A flat object says nothing about the probe, and little structure nothing about the positions.
constexpr std::size_t steps_with_held_probe = 2;
constexpr std::size_t steps_with_held_positions = 8;
// The amplitude loss is the more robust, and the object must take up the absorption before gains
// can.
constexpr std::size_t steps_with_plain_model = 16;
constexpr std::size_t steps_with_held_scale = 96;
// Of the mean frame.
constexpr double first_background = 0.01;
// The fit has stalled if so many steps lower the loss by less than this share.
constexpr std::size_t stall_steps = 20;
constexpr double stall_share = 3e-4;
// Of the counts: an exact scan's loss never stalls, but there is nothing to gain below this.
constexpr double negligible_loss = 1e-10;
// The positions' fractions double the work, so they must lower the loss by this share.
constexpr double worth_of_fractions = 0.05;
// The beam flickers if the gains would move by this much, and by this many times their noise.
constexpr double least_flicker = 0.006;
constexpr double flicker_over_noise = 2.5;
// Between the transmissions of neighbouring slices, at the default smoothing.
constexpr double usual_slice_difference = 0.1;
// In detector pixels.
constexpr double least_jitter = 1e-4;
constexpr double worth_reweighing = 0.2;

// 0, 2, 4, 8, 16, 24, 32, 48, 64, 96, ...
bool is_review_step(std::size_t step) {
  return step == 0 || (step % 2 == 0 && std::has_single_bit(step)) ||
         (step % 24 == 0 && std::has_single_bit(step / 24));
}

}  // namespace

LbfgsRank::LbfgsRank(const Problem& problem, std::unique_ptr<GradientEngine> engine,
                     RankVectors own, std::size_t pairs)
    : problem_(problem),
      options_(problem.options),
      engine_(std::move(engine)),
      own_(std::move(own)),
      frames_(problem),
      objective_(problem, *engine_, frames_),
      optimiser_(problem, *engine_, frames_, pairs) {
  engine_->write(vectors::ownership, own_.ownership());
}

void LbfgsRank::load(const Counts& counts, const Summary& summary, const State& state,
                     std::size_t /*sampling_step*/) {
  summary_ = &summary;
  misfits_.clear();
  engine_->load(counts);
  objective_.forget_corners();
  starts_flat_ = state.residuals.empty();
  if (restore(state.of_solver)) return;

  // A run that is well under way goes on with the model that it had.
  const bool is_late = state.residuals.size() >= 2 * steps_with_plain_model;
  course_ = {.steps = is_late ? steps_with_plain_model : 0,
             .fits_gains = !state.gains.empty() && options_.gains != Gains::off,
             .has_fractions = state.has_fractions && problem_.may_use_fractions(),
             .varies_probe = std::ranges::any_of(state.probe_weights, std::identity())};
  objective_.depth_weight = objective_.pointing_weight = 0;
  std::ranges::fill(wider_curvatures_, 0);
  optimiser_.restore({});
  position_curvatures_.clear();
  State start = state;
  // A root of zero has no gradient.
  for (std::size_t i = 0; i < start.background.size(); ++i) {
    if (start.background[i] == 0)
      start.background[i] = static_cast<float>(first_background * summary.mean_frame[i]);
  }
  engine_->write(vectors::trial, own_.from_whole(own_.whole_vector_of(start)));
  if (!options_.amplitude_range.empty()) engine_->limit_trial();
  optimiser_.frame_part(vectors::trial) = frames_.values_of(state, course_.fits_gains);
  optimiser_.combine(vectors::accepted, {{1, vectors::trial}});
}

Evaluation LbfgsRank::evaluate_trial(Loss loss, bool is_shifted, Communicator& ranks) {
  Evaluation result =
      objective_.evaluate(optimiser_.frame_part(vectors::trial), loss, is_shifted, ranks);
  optimiser_.frame_part(vectors::trial_gradient) = std::move(result.gradient);
  return result;
}

Evaluation LbfgsRank::evaluate_accepted(Loss loss, bool is_shifted, Communicator& ranks) {
  optimiser_.combine(vectors::trial, {{1, vectors::accepted}});
  return evaluate_trial(loss, is_shifted, ranks);
}

// With each window where the result says that it is. The run itself is not disturbed.
Evaluation LbfgsRank::evaluate_result(Loss loss, Communicator& ranks) {
  const std::vector<RowColumn> corners = objective_.corners();
  objective_.place(objective_.positions(accepted()));
  Evaluation result = evaluate_accepted(loss, is_shifted(), ranks);
  corners.empty() ? objective_.forget_corners() : void(objective_.place(corners));
  return result;
}

void LbfgsRank::note_misfit(const Evaluation& evaluation, Communicator& ranks) {
  Numbers misfit{evaluation.own_misfit};
  ranks.sum(misfit);
  course_.misfit = misfit[0];
}

bool LbfgsRank::iterate(std::size_t /*iteration*/, Communicator& ranks) {
  if (is_review_step(course_.steps) || objective_.corners().empty()) review(ranks);
  optimiser_.propose(ranks);
  const Evaluation trial = evaluate_trial(loss(), is_shifted(), ranks);
  if (optimiser_.judge(trial.loss, ranks)) note_misfit(trial, ranks);
  ++course_.steps;
  course_.losses.push_back(optimiser_.loss());
  if (course_.losses.size() > stall_steps + 1) course_.losses.erase(course_.losses.begin());
  if (!course_.has_converged && has_stalled()) {
    // A last look, for anything that the model still lacks.
    review(ranks);
    course_.has_converged = has_stalled();
  }
  return true;
}

bool LbfgsRank::has_stalled() const {
  const Numbers& losses = course_.losses;
  if (course_.steps <= steps_with_plain_model || losses.empty()) return false;
  return optimiser_.is_stuck() ||
         (losses.size() > stall_steps &&
          losses.front() - losses.back() <=
              stall_share * losses.back() + negligible_loss * summary_->total);
}

void LbfgsRank::review(Communicator& ranks) {
  const bool is_first = objective_.corners().empty();
  const bool is_stalled = has_stalled();
  const auto take_accepted = [&] {
    const Evaluation here = evaluate_accepted(loss(), is_shifted(), ranks);
    // Only the fall of the loss counts for stalling.
    for (double& earlier : course_.losses) earlier += here.loss - optimiser_.loss();
    optimiser_.take_trial(here.loss, ranks);
    note_misfit(here, ranks);
  };
  if (objective_.place(objective_.positions(accepted())) || is_first) take_accepted();
  if (course_.steps >= steps_with_plain_model && widen_model(ranks)) {
    course_.losses.clear();
    take_accepted();
  }
  if (weigh_penalties()) take_accepted();
  if (course_.fits_gains && level_gains()) take_accepted();
  // Under a defocused beam the scan's scale trades against the defocus, so it is fitted last.
  if (options_.refine_positions && !course_.frees_scale &&
      (is_stalled || course_.steps >= steps_with_held_scale)) {
    course_.frees_scale = true;
    course_.losses.clear();
  }
  rescale(ranks);
}

bool LbfgsRank::widen_model(Communicator& ranks) {
  const Course before = course_;
  if (!is_shifted() && problem_.may_use_fractions()) {
    const double with_fractions = evaluate_accepted(loss(), true, ranks).loss;
    course_.has_fractions = with_fractions < (1 - worth_of_fractions) * optimiser_.loss();
  }
  if (!course_.fits_gains && options_.gains != Gains::off)
    course_.fits_gains = options_.gains == Gains::on || beam_flickers();
  if (options_.vary_probe > 0 && !course_.varies_probe) start_eigenprobes();
  course_.is_poisson = options_.likelihood == Likelihood::poisson ||
                       (options_.likelihood == Likelihood::automatic && summary_->are_photons);
  return course_.has_fractions != before.has_fractions || course_.fits_gains != before.fits_gains ||
         course_.is_poisson != before.is_poisson || course_.varies_probe != before.varies_probe;
}

// The loss is a sum of squares, so a penalty's weight is the samples' variance over that of what it
// holds. The misfit stands for the first, and so the slices are held more tightly while the fit is
// poor. The pointing's variance is that found from frame to frame; without that penalty, the
// pointing would take up the object's gentle slopes.
bool LbfgsRank::weigh_penalties() {
  const double variance =
      course_.misfit / static_cast<double>(problem_.frames * problem_.frame_pixels());
  bool has_changed = false;
  const auto weigh = [&](double& weight, double wanted) {
    if (std::abs(wanted - weight) <= worth_reweighing * wanted) return;
    weight = wanted;
    has_changed = true;
  };
  if (options_.slices > 1)
    weigh(objective_.depth_weight,
          options_.depth_smoothing * variance / std::pow(usual_slice_difference, 2));
  if (course_.varies_probe) {
    const auto pointing =
        std::span(accepted())
            .subspan(frames_.weight_at(options_.vary_probe, 0), 2 * problem_.frames);
    double jitter = 0;
    for (std::size_t i = 1; i < pointing.size(); ++i)
      jitter +=
          std::pow(pointing[i] - pointing[i - 1], 2) / static_cast<double>(2 * pointing.size());
    if (jitter > 0)
      weigh(objective_.pointing_weight, variance / (jitter + std::pow(least_jitter, 2)));
  }
  return has_changed;
}

void LbfgsRank::start_eigenprobes() {
  Numbers& unknowns = engine_->read(vectors::accepted);
  set_likely_eigenprobes(problem_, unknowns);
  engine_->write(vectors::accepted, unknowns);
  course_.varies_probe = true;
}

// From the step that the gains would take by themselves. The noise of each is 1 / sqrt(counts).
bool LbfgsRank::beam_flickers() {
  course_.fits_gains = true;
  scale_frames();
  course_.fits_gains = false;
  Numbers moves = optimiser_.frame_part(vectors::accepted_gradient);
  frames_.scale(moves);
  double squares = 0;
  for (std::size_t frame = 0; frame < problem_.frames; ++frame)
    squares += summary_->frame_totals[frame] * moves[frame] * moves[frame];
  return std::sqrt(squares / summary_->total) > least_flicker &&
         std::sqrt(squares / static_cast<double>(problem_.frames)) > flicker_over_noise;
}

bool LbfgsRank::level_gains() {
  // The probe must be free to take its part.
  if (options_.fix_probe || !options_.amplitude_range.empty()) return false;
  const auto slope = shared_gain_slope(objective_.corners(), accepted(), frame_weights());
  if (!slope) return false;
  Numbers& unknowns = engine_->read(vectors::accepted);
  move_gain_slope(problem_, own_.box(), objective_.corners(), *slope, accepted(), unknowns);
  engine_->write(vectors::accepted, unknowns);
  return true;
}

Numbers LbfgsRank::frame_weights() {
  Numbers weights(problem_.frames);
  for (std::size_t frame = 0; frame < weights.size(); ++frame)
    weights[frame] = std::exp(accepted()[frame]);
  for (const std::size_t frame : summary_->excluded_frames) weights[frame] = 0;
  return weights;
}

void LbfgsRank::rescale(Communicator& ranks) {
  const Numbers& unknowns = engine_->read(vectors::accepted);
  const Numbers weights = frame_weights();
  const Numbers probe_weights =
      course_.varies_probe ? frames_.probe_weights(accepted(), indices_in({0, problem_.frames}))
                           : Numbers();
  const ScaledPoint point{own_.box(),
                          engine_->frames(),
                          unknowns,
                          own_.ownership(),
                          objective_.corners(),
                          weights,
                          probe_weights,
                          frames_.geometry(accepted()),
                          objective_.depth_weight};
  const bool holds_probe =
      options_.fix_probe || (starts_flat_ && course_.steps < steps_with_held_probe);
  find_scales(problem_, *summary_, point, holds_probe, ranks, scales_);
  engine_->write(vectors::scales, scales_);
  if ((options_.refine_positions || options_.refines_depth()) &&
      course_.steps >= steps_with_held_positions) {
    position_curvatures_ = position_curvatures(problem_, point, ranks);
    if (options_.refines_depth())
      std::ranges::copy(depth_curvatures(problem_, *summary_, point, position_curvatures_),
                        wider_curvatures_.begin());
  }
  std::ranges::copy(weight_powers(problem_, unknowns), wider_curvatures_.begin() + 3);
  scale_frames();
}

void LbfgsRank::scale_frames() {
  Numbers curvatures(problem_.frames);
  for (std::size_t frame = 0; frame < curvatures.size() && course_.fits_gains; ++frame)
    curvatures[frame] = summary_->frame_totals[frame] / 4;
  // A slope in the gains fits exactly as one in the object's absorption does, so the object gets
  // it.
  frames_.set_scales(0, curvatures, {0, 1});
  curvatures = position_curvatures_.empty() ? Numbers(problem_.frames) : position_curvatures_;
  for (std::size_t axis = 0; axis < 2 && options_.refine_positions; ++axis) {
    const std::vector<std::size_t> held_slopes(course_.frees_scale ? 0 : 1, axis);
    frames_.set_scales(1 + axis, curvatures, held_slopes);
  }
  frames_.set_depth_scales(wider_curvatures_);
  for (std::size_t e = 0; e < options_.probe_weights(); ++e) {
    // The detector sees only that half of a change which is in phase with the wave.
    for (std::size_t frame = 0; frame < curvatures.size(); ++frame)
      curvatures[frame] = summary_->frame_totals[frame] * wider_curvatures_[3 + e] / 2 +
                          (e < options_.vary_probe ? 0 : objective_.pointing_weight);
    frames_.set_scales(frames_.weight_block(e), curvatures, {});
  }
}

void LbfgsRank::measure(bool only_sample, Communicator& ranks) {
  const bool is_known =
      !objective_.corners().empty() && (only_sample || !options_.refine_positions);
  misfits_.push_back(!is_known           ? evaluate_result(Loss::amplitude, ranks).own_misfit
                     : ranks.rank() == 0 ? course_.misfit
                                         : 0);
}

FrameFits LbfgsRank::frame_fits(Communicator& ranks) {
  const Evaluation result = evaluate_result(Loss::noise, ranks);
  FrameFits fits{Numbers(problem_.frames), Numbers(problem_.frames)};
  for (std::size_t i = 0; i < result.sums.size(); ++i) {
    fits.misfits[engine_->frames()[i]] = result.sums[i].misfit;
    fits.of_noise[engine_->frames()[i]] = result.sums[i].loss;
  }
  return fits;
}

Array LbfgsRank::coverage(Communicator& ranks) {
  if (ranks.thread() != 0) return {};
  Numbers weights = frame_weights();
  for (double& weight : weights) weight = weight > 0 ? 1 : 0;
  const Box whole{{{0, problem_.object_rows}, {0, problem_.object_columns}}};
  return to_array(
      coverage_in(whole, problem_, intensity_of(problem_, engine_->read(vectors::accepted)),
                  objective_.positions(accepted()), weights),
      {problem_.object_rows, problem_.object_columns});
}

void LbfgsRank::save(Communicator& ranks, State& state) {
  own_.copy_to_state(
      own_.to_whole(engine_->read(vectors::accepted), state.object_as_slices(), ranks), state);
  state.geometry = frames_.geometry(accepted());
  state.probe_weights = frames_.probe_weights(accepted(), indices_in({0, problem_.frames}));
  state.positions = objective_.positions(accepted());
  state.has_fractions = course_.has_fractions;
  state.gains.resize(course_.fits_gains ? problem_.frames : 0);
  for (std::size_t frame = 0; frame < state.gains.size(); ++frame)
    state.gains[frame] = std::exp(accepted()[frame]);
}

Settings LbfgsRank::choices() const {
  return {{"likelihood", course_.is_poisson ? "poisson" : "amplitude"}};
}

}  // namespace beamcl::ptycho
