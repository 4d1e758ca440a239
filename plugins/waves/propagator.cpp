#include "waves/propagator.hpp"

#include <atomic>

#include "base/elements.hpp"
#include "base/memory/large_vector.hpp"
#include "base/parallel.hpp"
#include "waves/pictures.hpp"

namespace beamcl::waves {
namespace {

// Of the power, in the 2D fields that are left out.
constexpr double neglected_fields = 2e-3;
constexpr double slow_points_on_cpu = 5e8;
// Along one axis. With more, the coherent fraction is far below 1%, and slow to find.
constexpr std::size_t most_analysed_modes = 1000;

Lines from_first_process(const Communicator& processes, const Lines& own) {
  if (processes.size() == 1) return own;
  const Array first =
      processes.all_gather(to_array(own.samples, {own.members, own.terms, own.points}))[0];
  return {first.shape()[0], first.shape()[1], first.shape()[2], to_vector<Sample>(first)};
}

// Puts the wavefront back.
std::vector<Sample> whole_field(std::vector<Sample> samples, const Windows& fronts,
                                const Windows& bins, const Counts& counts, double wavelength) {
  std::array<std::vector<Complex>, 2> phases;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    for (std::size_t i = 0; i < counts[axis]; ++i)
      phases[axis].push_back(
          phase_of(fronts[axis].path(bins[axis].place(i, counts[axis])), wavelength));
  }
  for (std::size_t i = 0; i < samples.size(); ++i)
    samples[i] *= Sample(phases[0][i % counts[0]] * phases[1][i / counts[0]]);
  return samples;
}

void add_into_first(std::vector<std::vector<float>>& images, const Communicator& processes) {
  for (const auto& image : std::span(images).subspan(1))
    std::ranges::transform(images[0], image, images[0].begin(), std::plus());
  processes.sum(std::span(images[0]));
}

Lines blank_lines(std::size_t members, std::size_t points) {
  Lines lines{members, 1, points, with_room_for<Sample>(members * points)};
  lines.samples.resize(members * points);
  return lines;
}

// The one field that is loaded, to be resampled to any bins.
auto field_at_screen(Fields& fields, const Plan& plan) {
  const auto flat = std::make_shared<LargeVector<Sample>>(plan.counts[0] * plan.counts[1]);
  fields.read({1, 1}, *flat);
  return
      [flat, windows = plan.screen, own = plan.counts](const Windows& bins, const Counts& counts) {
        return resampled(Resampling::Of::amplitude, *flat, windows, own, bins, counts);
      };
}

}  // namespace

Propagator::Propagator(const Runtime& runtime, const Plan& usual) : runtime_(runtime) {
  for (const auto& device : runtime.devices())
    fields_.push_back(make_device_fields(*device, usual.counts, usual.first_2d.has_value()));
  if (fields_.empty()) fields_.push_back(make_gold_fields());
}

std::optional<Arrival> Propagator::run(const Plan& plan, const Source& source, const Screen& screen,
                                       bool wants_coherence, const GoOn& go_on) {
  const Communicator& processes = runtime_.processes();
  Arrival arrival;
  if (processes.any(!go_on(0))) return std::nullopt;
  if (plan.dark_line) return arrival;
  Factors factors;
  if (processes.is_first_process()) {
    factors = source.modes(plan.emissions, plan.counts);
    along_axes(plan, {0, plan.first_2d.value_or(plan.last_drifts)}, factors, arrival.loss);
    if (plan.first_2d) factors = orthogonal_modes(std::move(factors));
  }
  if (plan.first_2d) {
    factors = {from_first_process(processes, factors[0]),
               from_first_process(processes, factors[1])};
    if (!finish_in_2d(plan, factors, screen, wants_coherence, go_on, arrival)) return std::nullopt;
  } else if (processes.is_first_process()) {
    finish_as_lines(plan, std::move(factors), screen, wants_coherence, arrival);
  }
  if (arrival.field)
    arrival.field = [flat = arrival.field, fronts = plan.screen,
                     wavelength = source.wave().wavelength()](const Windows& bins,
                                                              const Counts& counts) {
      return whole_field(flat(bins, counts), fronts, bins, counts, wavelength);
    };
  return processes.any(!go_on(1)) ? std::nullopt : std::optional(std::move(arrival));
}

void Propagator::along_axes(const Plan& plan, Range stages, Factors& factors, Loss& loss) {
  Fields& fields = *fields_[0];
  for (std::size_t axis = 0; axis < 2 && stages.count > 0; ++axis) {
    move_weights_to(axis, factors);
    Lines& lines = factors[axis];
    const std::size_t count = lines.members * lines.terms,
                      capacity = fields.start({lines.points, 1}, count);
    const Chain chain(plan, stages, axis, std::span(fields_).first(1));
    for (const Range batch : pieces({0, count}, capacity)) {
      const auto own =
          std::span(lines.samples).subspan(batch.first * lines.points, batch.count * lines.points);
      Loss* const measured = batch.first == 0 ? &loss : nullptr;
      fields.load(own);
      chain.to_last_element(fields, measured);
      chain.to_screen(fields, measured);
      fields.read({1, 1}, own);
    }
  }
}

void Propagator::finish_as_lines(const Plan& plan, Factors factors, const Screen& screen,
                                 bool wants_coherence, Arrival& arrival) {
  const Range last{plan.last_drifts, plan.stages.size() - plan.last_drifts};
  arrival.fields = factors[0].members * factors[1].members;
  if (wants_coherence && std::max(factors[0].members, factors[1].members) <= most_analysed_modes) {
    const Factors modes = orthogonal_modes(factors);
    arrival.coherence = Coherence::of_factors(modes);
    Factors strongest = mixed(modes, arrival.coherence.pairs, arrival.coherence.amounts);
    Loss unused;
    along_axes(plan, last, strongest, unused);
    arrival.field = [strongest, windows = plan.screen](const Windows& bins, const Counts& counts) {
      Factors binned;
      for (std::size_t axis = 0; axis < 2; ++axis) {
        const Lines& own = strongest[axis];
        binned[axis] = {1, own.terms, counts[axis],
                        Resampling(Resampling::Of::amplitude, windows[axis], own.points, bins[axis],
                                   counts[axis])(own.samples)};
      }
      return fields_at(binned, {{0, 0}}, {indices_in({0, counts[0]}), indices_in({0, counts[1]})})
          .samples;
    };
  }
  along_axes(plan, last, factors, arrival.loss);
  arrival.picture = picture_of(factors, plan, screen);
}

void Propagator::warn_if_slow(std::size_t modes, const Counts& counts) {
  if (has_spoken_ || !(runtime_.is_gold() || runtime_.devices()[0]->is_cpu()) ||
      static_cast<double>(modes) * static_cast<double>(counts[0] * counts[1]) <= slow_points_on_cpu)
    return;
  runtime_.log().warn(
      "{} modes of {} x {} points are slow without a GPU; so incoherent a beam is better traced "
      "as rays",
      modes, counts[0], counts[1]);
  has_spoken_ = true;
}

bool Propagator::finish_in_2d(const Plan& plan, const Factors& factors, const Screen& screen,
                              bool wants_coherence, const GoOn& go_on, Arrival& arrival) {
  const Communicator& processes = runtime_.processes();
  const std::vector<MemberPair> pairs = strong_pairs(factors, neglected_fields).pairs;
  warn_if_slow(pairs.size(), plan.counts);
  const Range here = even_part(pairs.size(), processes.size(), processes.rank());
  const Counts strides = lattice_strides(factors, pairs.size()),
               lattice{plan.counts[0] / strides[0], plan.counts[1] / strides[1]};
  Lines samples = blank_lines(pairs.size(), wants_coherence ? lattice[0] * lattice[1] : 0);
  std::size_t capacity = ceil_div(std::max<std::size_t>(here.count, 1), fields_.size());
  for (const auto& fields : fields_) capacity = fields->start(plan.counts, capacity);
  const std::size_t first = plan.first_2d.value();
  const Chain chain(plan, {first, plan.stages.size() - first}, both_axes, fields_);
  const std::vector<Range> batches = pieces(here, capacity);
  // The first device reports the progress and measures the loss, so the first batch is kept for it.
  std::atomic<std::size_t> next = 1;
  std::atomic<bool> is_wanted = true;
  std::vector<std::vector<float>> images(fields_.size());
  run_threads(fields_.size(), [&](std::size_t device) {
    Fields& fields = *fields_[device];
    fields.set_factors(factors);
    for (std::size_t i = device == 0 ? 0 : next++; i < batches.size() && is_wanted; i = next++) {
      const Range batch = batches[i];
      fields.load(std::span(pairs).subspan(batch.first, batch.count));
      chain.to_last_element(fields, i == 0 ? &arrival.loss : nullptr);
      if (wants_coherence)
        fields.read(strides,
                    std::span(samples.samples)
                        .subspan(batch.first * samples.points, batch.count * samples.points));
      chain.to_screen(fields, i == 0 ? &arrival.loss : nullptr);
      fields.add_intensity();
      if (device == 0 &&
          !go_on(static_cast<double>(i + 1) / static_cast<double>(batches.size() + 1)))
        is_wanted = false;
    }
    images[device] = fields.intensity();
  });
  if (processes.any(!is_wanted)) return false;
  add_into_first(images, processes);
  processes.sum(
      std::span(reinterpret_cast<float*>(samples.samples.data()), 2 * samples.samples.size()));
  if (!processes.is_first_process()) return true;
  arrival.fields = pairs.size();
  arrival.picture = picture_of(images[0], plan, screen);
  if (!wants_coherence || !(arrival.picture.power() > 0)) return true;
  arrival.coherence =
      Coherence::of_samples(samples, lattice, static_cast<double>(strides[0] * strides[1]),
                            arrival.picture.power(), pairs);
  Fields& fields = *fields_[0];
  const Factors strongest = mixed(factors, pairs, arrival.coherence.amounts);
  if (pairs.size() > 1) {
    fields.set_factors(strongest);
    fields.load(std::vector<MemberPair>{{0, 0}});
    chain.to_last_element(fields, nullptr);
    chain.to_screen(fields, nullptr);
  }
  arrival.field = field_at_screen(fields, plan);
  return true;
}

}  // namespace beamcl::waves
