// A run over all energies and polarisations.
#include "waves/simulation.hpp"

#include <bit>

#include "base/elements.hpp"
#include "base/fields.hpp"
#include "waves/energies.hpp"
#include "waves/propagator.hpp"

namespace beamcl::waves {
namespace {

// Of the profiles, when the energies are doubled. What is left after that is about a third.
constexpr double settled_change = 0.015;
// Of the light. Around an energy that brings less, no finer ones are tried.
constexpr double negligible_share = 2e-4;
constexpr double most_loss = 0.02;
constexpr std::size_t progress_in_a_wave = 1000;

struct Options {
  std::string beamline;
  Numbers points;
  bool full_2d = false;
};

const FieldList<Options>& wave_fields() {
  static const auto fields =
      FieldList<Options>()
          .add(&Options::beamline,
               {"beamline",
                "The text of a beamline's TOML file; in Python, also its tables as a dict"})
          .add(&Options::points, {"points",
                                  "Of the grid, in place of the chosen number: a power of two, or "
                                  "one for x and one for z",
                                  "", 16, 1 << 20})
          .add(&Options::full_2d,
               {"full_2d", "Propagates 2D fields even where x and z could be followed one by one"});
  return fields;
}

// All that decides the waves.
class Setup {
 public:
  Setup(const Settings& settings, const Arrays& inputs, const Log& log)
      : Setup(wave_fields().parse(settings), inputs, log) {}

  const beamline::Beamline& beamline() const { return beamline_; }
  Source source(double ratio, std::size_t polarisation) const {
    return {beamline_.source,
            given_ ? &*given_ : nullptr,
            {ratio * beamline_.source.spectrum.kev, ratio - 1, polarisation}};
  }
  Plan plan(const Source& source) const { return Plan::make(beamline_, source, choice_); }
  // The weights of light that is polarised along x and along z. A magnet's are in its amplitudes.
  Pair polarisations() const {
    const double vertical = beamline_.source.cells[0].vertical;
    return beamline_.source.magnet ? Pair{1, 1} : Pair{1 - vertical, vertical};
  }

 private:
  Setup(const Options& options, const Arrays& inputs, const Log& log)
      : beamline_(beamline::table_in(options.beamline, "waves")),
        choice_{.is_2d = options.full_2d} {
    if (!options.points.empty()) {
      choice_.points = {static_cast<std::size_t>(options.points.front()),
                        static_cast<std::size_t>(options.points.back())};
      if (options.points.size() > 2 ||
          !std::ranges::all_of(choice_.points, std::has_single_bit<std::size_t>))
        throw UsageError("points: expected one or two powers of two, such as 1024");
    }
    if (!beamline_.source.file) return;
    if (!inputs.contains("source_field") || !inputs.contains("source_x") ||
        !inputs.contains("source_z"))
      throw DataError(
          "a source of the type file needs source_field, source_x and source_z, which "
          "beamcl.io.read_waves reads");
    given_.emplace(inputs, metre_kev / beamline_.source.spectrum.kev, log);
  }

  beamline::Beamline beamline_;
  GridChoice choice_;
  std::optional<GivenField> given_;
};

class Run {
 public:
  Run(const Runtime& runtime, const Setup& setup, Propagator& propagator,
      const ProgressCallback& progress)
      : runtime_(runtime),
        setup_(setup),
        propagator_(propagator),
        progress_(progress),
        energies_(setup.beamline().source),
        has_one_wave_(energies_.weights().size() == 1 &&
                      std::ranges::min(setup.polarisations()) == 0),
        screen_(setup.beamline(), has_one_wave_) {}

  Result result() {
    Result made{.cancelled = !sample_spectrum() || !analyse_strongest()};
    if (!runtime_.processes().is_first_process()) return made;
    const auto [bins, counts] =
        screen_.describe(made.cancelled ? std::vector<Weighted>() : pictures(), made);
    if (made.cancelled) return made;
    describe_strongest(bins, counts, made);
    warn(std::get<double>(made.figures.at("transmission")));
    return made;
  }

 private:
  // The ratio of its energy to the mean, and its polarisation.
  using Key = std::pair<double, std::size_t>;
  struct Done {
    Plan plan;
    Arrival arrival;
  };

  std::map<Key, double> weights() const {
    std::map<Key, double> all;
    for (const auto& [ratio, weight] : energies_.weights()) {
      for (std::size_t axis = 0; axis < 2; ++axis) {
        if (setup_.polarisations()[axis] > 0)
          all[{ratio, axis}] = weight * setup_.polarisations()[axis];
      }
    }
    return all;
  }

  std::vector<Weighted> pictures() const {
    std::vector<Weighted> all;
    for (const auto& [key, weight] : weights())
      all.push_back({&done_.at(key).arrival.picture, weight * done_.at(key).plan.share});
    return all;
  }

  // The share of the source's light that each energy brings.
  std::map<double, double> spectrum() const {
    std::map<double, double> all;
    for (const auto& [key, weight] : weights())
      all[key.first] += weight * done_.at(key).plan.share * done_.at(key).arrival.picture.power();
    return all;
  }

  // Only the first process has the pictures.
  std::map<double, double> shared_spectrum() const {
    auto all = spectrum();
    Numbers values;
    for (const auto& [ratio, power] : all) values.push_back(power);
    runtime_.processes().sum(std::span(values));
    for (auto next = values.begin(); auto& [ratio, power] : all) power = *next++;
    return all;
  }

  bool follow(const Key& key, bool wants_coherence) {
    const Source source = setup_.source(key.first, key.second);
    Plan plan = setup_.plan(source);
    const std::size_t total = std::max(weights().size() + (has_one_wave_ ? 0 : 1), waves_run_ + 1);
    auto arrival = propagator_.run(plan, source, screen_, wants_coherence, [&](double share) {
      reported_ = std::max(
          reported_ + 1,
          static_cast<std::size_t>((static_cast<double>(waves_run_) + share) * progress_in_a_wave));
      return progress_({reported_, std::max(total * progress_in_a_wave, reported_)});
    });
    ++waves_run_;
    plan.stages.clear();
    if (arrival) done_[key] = {std::move(plan), std::move(*arrival)};
    return arrival.has_value();
  }

  bool sample_spectrum() {
    for (std::vector<Weighted> before;;) {
      for (const auto& [key, weight] : weights()) {
        if (!done_.contains(key) && !follow(key, has_one_wave_)) return false;
      }
      if (!energies_.can_be_refined()) return true;
      const std::vector<Weighted> now = pictures();
      change_ = runtime_.processes().max(
          runtime_.processes().is_first_process() ? change_between(before, now) : 0);
      if (change_ < settled_change) return true;
      before = now;
      const auto powers = shared_spectrum();
      double total = 0;
      for (const auto& [ratio, power] : powers) total += power;
      if (!energies_.refine(
              [&](double ratio) { return powers.at(ratio) >= negligible_share * total; }))
        return true;
    }
  }

  // That is the mean energy, unless another is over twice as bright.
  bool analyse_strongest() {
    double best = -1;
    for (const auto& [ratio, power] : shared_spectrum()) {
      const double density =
          power / energies_.step_at(ratio) * (std::abs(ratio - 1) < 1e-12 ? 2 : 1);
      if (density > best) std::tie(best, strongest_.first) = std::pair(density, ratio);
    }
    strongest_.second = setup_.polarisations()[1] > setup_.polarisations()[0] ? 1 : 0;
    return has_one_wave_ || follow(strongest_, true);
  }

  void describe_strongest(const Windows& bins, const Counts& counts, Result& result) const {
    const auto& [plan, arrival] = done_.at(strongest_);
    const double kev = setup_.beamline().source.spectrum.kev;
    result.figures.insert({{"coherent_fraction", arrival.coherence.fraction},
                           {"field_energy_kev", strongest_.first * kev},
                           {"modes", static_cast<std::int64_t>(arrival.fields)},
                           {"points_x", static_cast<std::int64_t>(plan.counts[0])},
                           {"points_z", static_cast<std::int64_t>(plan.counts[1])}});
    if (arrival.field && arrival.picture.power() > 0) {
      std::vector<Sample> field = arrival.field(bins, counts);
      for (Sample& value : field)
        value *=
            static_cast<float>(std::sqrt(plan.share * setup_.polarisations()[strongest_.second]));
      Numbers fronts;
      for (std::size_t axis = 0; axis < 2; ++axis)
        fronts.insert(fronts.end(), {plan.screen[axis].direction(bins[axis].centre),
                                     plan.screen[axis].curvature});
      result.arrays["wavefront"] = to_array(fronts, {2, 2});
      result.arrays["field"] = to_array(field, {counts[1], counts[0]});
      for (std::size_t axis = 0; axis < 2; ++axis)
        result.arrays[axis == 0 ? "mode_weights_x" : "mode_weights_z"] =
            to_array(arrival.coherence.weights[axis], {arrival.coherence.weights[axis].size()});
    }
    Numbers energies, shares;
    for (const auto& [ratio, power] : spectrum()) {
      energies.push_back(ratio * kev);
      shares.push_back(power / energies_.step_at(ratio));
    }
    if (energies.size() == 1) return;
    result.arrays["energy"] = to_array(energies, {energies.size()});
    result.arrays["spectrum"] = to_array(shares, {shares.size()});
  }

  void warn(double transmission) const {
    const Log& log = runtime_.log();
    const auto& [plan, arrival] = done_.at(strongest_);
    if (!(transmission > 0)) {
      if (plan.dark_line)
        return log.warn("no light reaches the screen: none passes the element on line {}",
                        *plan.dark_line);
      return log.warn("no light reaches the screen");
    }
    for (std::size_t axis = 0; axis < 2; ++axis) {
      if (plan.needed[axis] > static_cast<double>(plan.counts[axis]))
        log.warn(
            "the grid undersamples the beam at line {}: it has {} points along {}, and should have "
            "{:.0f}",
            plan.finest_lines[axis], plan.counts[axis], "xz"[axis], plan.needed[axis]);
      else if (plan.needed_for_screen[axis] > 2 * static_cast<double>(plan.counts[axis]))
        log.warn(
            "the screen's bins are finer than the grid, so fine fringes are missing along {}; "
            "narrow the beam, or give --points {}",
            "xz"[axis], std::bit_ceil(static_cast<std::size_t>(plan.needed_for_screen[axis])));
    }
    if (arrival.loss.share > most_loss && plan.framed_lines.contains(arrival.loss.line))
      log.warn(
          "{:.0f}% of the light passes around lenses, mostly those on line {}. No grid holds it "
          "beside their focus, so it is left out, as with frame_blocks = true",
          100 * arrival.loss.share, arrival.loss.line);
    else if (arrival.loss.share > most_loss)
      log.warn(
          "the grid cannot hold {:.1f}% of the light, mostly at the element on line {}, so the "
          "transmission is low; a narrower beam or more --points would help",
          100 * arrival.loss.share, arrival.loss.line);
    if (change_ >= settled_change)
      log.warn(
          "{} energies undersample the bandwidth: the picture still changes by {:.0f}%; narrow the "
          "band",
          energies_.weights().size(), 100 * change_);
  }

  const Runtime& runtime_;
  const Setup& setup_;
  Propagator& propagator_;
  const ProgressCallback& progress_;
  Energies energies_;
  bool has_one_wave_;
  Screen screen_;
  std::map<Key, Done> done_;
  std::size_t waves_run_ = 0;
  std::size_t reported_ = 0;
  double change_ = 0;
  Key strongest_;
};

class Simulation final : public Algorithm {
 public:
  Simulation(const Runtime& runtime, const Settings& settings, const Arrays& inputs)
      : runtime_(runtime),
        setup_(settings, inputs, runtime.log()),
        propagator_(runtime, setup_.plan(setup_.source(1, 0))) {}

  Result execute(const Arrays& /*data*/, const ProgressCallback& progress) override {
    return Run(runtime_, setup_, propagator_, progress).result();
  }

 private:
  const Runtime& runtime_;
  Setup setup_;
  Propagator propagator_;
};

}  // namespace

const std::vector<Field>& option_fields() {
  return wave_fields().fields();
}

std::unique_ptr<Algorithm> make_simulation(const Runtime& runtime, const Settings& settings,
                                           const Arrays& inputs, PluginCache& /*cache*/) {
  return std::make_unique<Simulation>(runtime, settings, inputs);
}

Counts usual_points(const Settings& settings, const Arrays& inputs) {
  const Setup setup(settings, inputs, {});
  return setup.plan(setup.source(1, 0)).counts;
}

}  // namespace beamcl::waves
