#include <numeric>
#include <random>

#include "base/elements.hpp"
#include "base/frames/negative_noise.hpp"
#include "base/parallel.hpp"
#include "cdi/average.hpp"
#include "cdi/engine.hpp"
#include "cdi/pattern.hpp"
#include "ops/fft/host_fft.hpp"

namespace beamcl::cdi {
namespace {

// The mean of n random phases is 0.89 / sqrt(n) long, which must be below the limit's 1 / e.
void withdraw_unfounded_limit(Settings& figures, const Log& log) {
  constexpr std::int64_t fewest_averaged = 7;
  const auto averaged = std::get<std::int64_t>(figures.at("averaged"));
  if (averaged >= fewest_averaged || !figures.contains("prtf_limit")) return;
  figures["prtf_limit"] = double{NAN};
  log.info("{} averaged starts cannot tell the resolution; prtf_limit needs {}", averaged,
           fewest_averaged);
}

// The resolution is half a period.
void add_lengths(const Numbers& pixel, Settings& figures) {
  if (pixel.empty()) return;
  figures["pixel_size_m"] = pixel;
  if (figures.contains("prtf_limit"))
    figures["resolution_m"] =
        std::ranges::max(pixel) / (2 * std::get<double>(figures.at("prtf_limit")));
}

using Engines = std::vector<std::unique_ptr<Engine>>;

// Layer by layer, a missing pixel takes its brightest neighbour's value. A hole at the centre would
// spread the autocorrelation over the whole field, and the object's mean would then run away.
std::vector<float> with_holes_filled(std::vector<float> amplitudes, const Shape& shape) {
  constexpr int most_layers = 16;
  for (int layer = 0; layer < most_layers && std::ranges::min(amplitudes) < 0; ++layer) {
    const std::vector<float> known = amplitudes;
    for_each_element(shape, [&](std::size_t i, const auto& at) {
      if (known[i] >= 0) return;
      for (std::size_t axis = shape.size(), stride = 1; axis-- > 0; stride *= shape[axis]) {
        for (const std::size_t step : {std::size_t{1}, shape[axis] - 1}) {
          const std::size_t place = (at[axis] + step) % shape[axis];
          amplitudes[i] = std::max(amplitudes[i], known[i + (place - at[axis]) * stride]);
        }
      }
    });
  }
  return amplitudes;
}

std::vector<std::uint8_t> autocorrelation_support(const Problem& problem,
                                                  const std::vector<float>& amplitudes) {
  const std::vector<float> filled = with_holes_filled(amplitudes, problem.shape);
  std::vector<Complex> values(filled.size());
  for (std::size_t k = 0; k < values.size(); ++k)
    values[k] = std::pow(std::max<double>(filled[k], 0), 2);
  HostFft(problem.shape).inverse(values);
  const double least = std::norm(problem.options.autocorrelation_threshold * values[0]);
  std::vector<std::uint8_t> support(values.size());
  for (std::size_t i = 0; i < values.size(); ++i)
    support[i] = std::norm(values[i]) >= least ? 1 : 0;
  return rolled(support, problem.shape, Shape(problem.shape.size()), middle_of(problem.shape));
}

// Uniform on the support, with about the measured power. A start's values depend on its number
// alone.
void fill_randomly(std::span<std::complex<float>> state, std::span<const std::uint8_t> support,
                   double power, std::size_t seed, std::size_t start) {
  std::seed_seq seeds{seed, start};
  std::mt19937 random(seeds);
  const auto area = static_cast<double>(std::ranges::count(support, 1));
  const double unit = std::ldexp(std::sqrt(3 * power / area), -32);
  for (std::size_t i = 0; i < state.size(); ++i) {
    if (support[i] != 0) state[i] = static_cast<float>(unit * static_cast<double>(random()));
  }
}

class Retrieval final : public Computation {
 public:
  Retrieval(std::shared_ptr<Engines> engines, Problem problem, Log log)
      : engines_(std::move(engines)), problem_(std::move(problem)), log_(std::move(log)) {}

  Result execute(const Data& data, const Execution& execution) override {
    Run run = begin(data.as_arrays());
    const auto rounds = plan_rounds();
    std::size_t starts = 0;
    for (std::size_t round = 0; round < rounds.size() && !run.cancelled; ++round) {
      const std::size_t steps = problem_.options.iterations + problem_.options.polish;
      run_round(run, rounds[round], [&](std::size_t done) {
        return report_with_current(execution, {round * steps + done, rounds.size() * steps},
                                   [&] { return first_start_under_way(rounds[round][0].count); });
      });
      starts = rounds[round].back().end();
    }
    if (first_not_finite(run.objects)) fail<NumericalError>("the iteration has diverged");
    run.errors.resize(starts);
    Result result = average(problem_, run.amplitudes, run.objects, run.supports, run.errors);
    result.cancelled = run.cancelled;
    const auto area = std::ranges::count(result.arrays.at("support").values<std::uint8_t>(), 1);
    if (2 * static_cast<std::size_t>(area) > problem_.pixels() && !problem_.options.keep_state) {
      log_.warn(
          "the support covers {:.0f}% of the field, so no isolated object was found; check the "
          "center and the mask, or iterate longer",
          100.0 * static_cast<double>(area) / static_cast<double>(problem_.pixels()));
      result.figures.erase("prtf_limit");
    }
    withdraw_unfounded_limit(result.figures, log_);
    add_lengths(problem_.object_pixel, result.figures);
    if (problem_.options.find_center) result.figures["center"] = run.centre;
    result.figures["iterations"] =
        static_cast<std::int64_t>(problem_.options.first_iteration + run.iterations);
    result.figures["seconds_per_iteration"] =
        run.seconds / static_cast<double>(run.iterations + problem_.options.polish);
    if (problem_.options.keep_state)
      result.arrays.insert({{"states", run.states}, {"supports", run.supports}});
    return result;
  }

 private:
  struct Run {
    Numbers centre;
    std::vector<float> amplitudes;
    double power = 0;
    Array states, supports, objects;
    Numbers errors;
    std::size_t iterations = 0;
    double seconds = 0;
    bool cancelled = false;
  };

  Run begin(const Arrays& data) const {
    const Shape stack = problem_.stack_shape(problem_.starts);
    if (data.at("pattern").dtype() < DType::float32 && has_negative_noise(data.at("pattern")))
      log_.warn(
          "many pixels are negative and were left out as a detector's flags; if a dark was "
          "subtracted, set them to 0");
    Measured measured = measure(problem_, data.at("pattern"), log_);
    Run run{.centre = measured.centre,
            .amplitudes = std::move(measured.amplitudes),
            .errors = Numbers(problem_.starts)};
    for (const double amplitude : run.amplitudes)
      run.power += amplitude > 0 ? amplitude * amplitude : 0;
    if (data.contains("supports")) {
      run.supports = mask_where(data.at("supports"), [](double value) { return value != 0; });
    } else {
      const auto support = problem_.support.empty()
                               ? autocorrelation_support(problem_, run.amplitudes)
                               : problem_.support;
      run.supports = Array(DType::uint8, stack);
      parallel_each(problem_.starts, [&](std::size_t start) {
        std::ranges::copy(support, slice(run.supports, start).values<std::uint8_t>().begin());
      });
    }
    if (data.contains("states")) {
      run.states = data.at("states").converted(DType::complex64);
      if (const auto bad = first_not_finite(run.states))
        fail<DataError>("states: element {} is not finite", *bad);
    } else {
      run.states = Array(DType::complex64, stack);
      parallel_each(problem_.starts, [&](std::size_t start) {
        fill_randomly(slice(run.states, start).values<std::complex<float>>(),
                      slice(run.supports, start).values<std::uint8_t>(), run.power,
                      problem_.options.seed, start);
      });
    }
    run.objects = problem_.options.keep_state ? Array(DType::complex64, stack) : run.states;
    return run;
  }

  // Starts are not comparable until they are polished, so there is no mean yet.
  Result first_start_under_way(std::size_t starts) const {
    const Array states(DType::complex64, problem_.stack_shape(starts));
    const Array supports(DType::uint8, states.shape());
    engines_->front()->read_states(states);
    engines_->front()->read_supports(supports);
    Result result{{{"object", slice(states, 0)}, {"support", slice(supports, 0)}}};
    const auto object = result.arrays.at("object").values<std::complex<float>>();
    for (std::size_t i = 0; i < object.size(); ++i) {
      if (supports.values<std::uint8_t>()[i] == 0) object[i] = 0;
    }
    add_lengths(problem_.object_pixel, result.figures);
    return result;
  }

  // In each round, the starts of the first engine, the second, and so on.
  std::vector<std::vector<Range>> plan_rounds() const {
    std::vector<std::vector<Range>> rounds;
    for (std::size_t next = 0, turn = 0; next < problem_.starts; ++turn) {
      if (turn % engines_->size() == 0) rounds.emplace_back();
      const std::size_t count =
          std::min((*engines_)[turn % engines_->size()]->capacity(), problem_.starts - next);
      rounds.back().push_back({next, count});
      next += count;
    }
    return rounds;
  }

  void run_round(Run& run, const std::vector<Range>& shares,
                 const std::function<bool(std::size_t)>& goes_on) const {
    const Options& options = problem_.options;
    const auto on_each = [&](const auto& action) {
      for (std::size_t i = 0; i < shares.size(); ++i) action(*(*engines_)[i], shares[i]);
    };
    const auto step = [&](Update update, Step::Note note) {
      on_each([&](Engine& engine, Range) {
        engine.step({update, options.relaxation, options.positive, note});
      });
    };
    on_each([&](Engine& engine, Range own) {
      engine.load(run.amplitudes, rows_of(run.states, own), rows_of(run.supports, own));
    });
    Stopwatch watch;
    std::size_t done = 0;
    const auto stops = [&] { return run.cancelled = run.cancelled || !goes_on(done); };
    while (done < options.iterations && !stops()) {
      const std::size_t iteration = options.first_iteration + ++done;
      const bool shrinks = options.shrink_every > 0 && iteration % options.shrink_every == 0;
      step(options.algorithm, shrinks ? Step::Note::modulus : Step::Note::nothing);
      if (shrinks)
        on_each([&](Engine& engine, Range) {
          engine.shrink_wrap(
              options.annealed(options.first_sigma, options.shrink_sigma, iteration),
              options.annealed(options.first_threshold, options.shrink_threshold, iteration));
        });
    }
    run.iterations = done;
    if (options.keep_state)
      on_each([&](Engine& engine, Range own) { engine.read_states(rows_of(run.states, own)); });
    for (; done + 1 < options.iterations + options.polish && !stops(); ++done)
      step(Update::er, Step::Note::nothing);
    step(Update::er, Step::Note::misfit);
    on_each([&](Engine& engine, Range own) {
      std::ranges::transform(engine.misfits(), &run.errors[own.first],
                             [&](double misfit) { return std::sqrt(misfit / run.power); });
    });
    run.seconds += watch.lap();
    on_each([&](Engine& engine, Range own) {
      engine.read_states(rows_of(run.objects, own));
      engine.read_supports(rows_of(run.supports, own));
    });
  }

  std::shared_ptr<Engines> engines_;
  Problem problem_;
  Log log_;
};

}  // namespace

std::unique_ptr<Computation> make_retrieval(const Devices& devices, Problem problem, const Log& log,
                                            PluginCache& cache) {
  const Shape stack = problem.stack_shape(problem.starts);
  const auto engines =
      PluginCache::as<Cached<Engines>>(cache.on_devices)
          .get({{{"stack", Numbers(stack.begin(), stack.end())}}}, [&] {
            Engines made;
            if (devices.empty()) made.push_back(make_gold_engine(problem.shape));
            for (const auto& device : devices)
              made.push_back(make_device_engine(*device, problem.shape,
                                                ceil_div(problem.starts, devices.size())));
            return made;
          });
  return std::make_unique<Retrieval>(engines, std::move(problem), log);
}

}  // namespace beamcl::cdi
