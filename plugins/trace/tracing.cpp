#include "trace/tracing.hpp"

#include <atomic>

#include "base/elements.hpp"
#include "base/fields.hpp"
#include "base/parallel.hpp"
#include "trace/beam_figures.hpp"

namespace beamcl::trace {
namespace {

// The first rays choose the windows, and give the caustic and the footprints.
constexpr std::size_t least_first_rays = 50000;
constexpr std::size_t most_tried_rays = std::size_t{1} << 25;
constexpr std::size_t rays_in_a_try = std::size_t{1} << 16;
constexpr double few_rays = 1000;

struct Options {
  std::string beamline;
  std::size_t rays = 1'000'000;
  std::size_t seed = 0;
  std::size_t saved_rays = 50000;
};

const FieldList<Options>& trace_fields() {
  static const auto fields =
      FieldList<Options>()
          .add(&Options::beamline,
               {"beamline",
                "The text of a beamline's TOML file; in Python, also its tables as a dict"})
          .add(&Options::rays,
               {"rays", "How many leave the source; a file gives all its own", "", 1, 1e15})
          .add(&Options::seed, {"seed", "Another gives other rays", "", 0})
          .add(&Options::saved_rays,
               {"saved_rays", "The most rays that are kept at the screen", "", 0, 1e7});
  return fields;
}

// Rays of unequal power are as noisy as fewer of equal power: (sum p)^2 / sum p^2.
double share_that_counts(const std::vector<Ray>& rays) {
  double sum = 0, squares = 0;
  for (const Ray& ray : rays) {
    sum += ray.power();
    squares += ray.power() * ray.power();
  }
  return rays.empty() ? 1 : sum * sum / (squares * static_cast<double>(rays.size()));
}

class Tracing final : public Algorithm {
 public:
  Tracing(const Runtime& runtime, const Options& options, const Arrays& inputs)
      : runtime_(runtime),
        options_(options),
        setup_(Beamline(beamline::table_in(options.beamline, "trace")), options.seed,
               inputs.contains("source_rays") ? inputs.at("source_rays") : Array()),
        rays_(setup_.given.empty() ? options.rays : setup_.given.size()) {
    for (const auto& device : runtime.devices())
      tracers_.push_back(make_device_tracer(*device, setup_));
    if (tracers_.empty()) tracers_.push_back(make_gold_tracer(setup_));
  }

  Result execute(const Arrays& /*data*/, const ProgressCallback& progress) override {
    const Communicator& processes = runtime_.processes();
    std::vector<Ray> first =
        processes.is_first_process() ? first_arrivals(progress) : std::vector<Ray>();
    const Windows windows = shared_windows(windows_for(setup_, first));
    const auto [tally, traced, is_stopped] = count_all(windows, progress);
    Result result{.figures = {{"rays", static_cast<std::int64_t>(traced)}},
                  .cancelled = is_stopped};
    if (!processes.is_first_process()) return result;
    add_screen(setup_, windows, tally, std::max(traced, 1.0) * mean_power(), first, result);
    const double effective = tally.moments.back() * share_that_counts(first);
    result.figures["effective_rays"] = static_cast<std::int64_t>(std::llround(effective));
    add_caustic(setup_, first, result);
    add_footprints(
        setup_,
        [&](std::size_t elements) {
          return tracers_[0]->rays({0, std::min(rays_, least_first_rays)}, elements);
        },
        result);
    first.resize(std::min(first.size(), options_.saved_rays));
    result.arrays["screen_rays"] = shadow_columns(setup_, first);
    if (!result.cancelled) warn_of_few(effective);
    return result;
  }

 private:
  struct Counted {
    Tally tally;
    double rays;
    bool is_stopped;
  };

  double mean_power() const {
    double sum = 0;
    for (const Ray& ray : setup_.given) sum += ray.power();
    return setup_.given.empty() ? 1 : sum / static_cast<double>(rays_);
  }

  std::vector<Ray> first_arrivals(const ProgressCallback& progress) {
    std::vector<Ray> arrived;
    const std::size_t wanted = std::max(least_first_rays, options_.saved_rays),
                      most = std::min(rays_, std::max(most_tried_rays, 4 * wanted));
    for (std::size_t first = 0; first < most && arrived.size() < wanted && progress({0, rays_});
         first += rays_in_a_try) {
      const std::vector<Ray> tried = tracers_[0]->rays(
          {first, std::min(rays_in_a_try, most - first)}, setup_.beamline.elements.size() + 1);
      std::ranges::copy_if(tried, std::back_inserter(arrived),
                           [](const Ray& ray) { return ray.power() > 0; });
    }
    return arrived;
  }

  Windows shared_windows(const Windows& own) const {
    const Numbers numbers{own.centre[0], own.centre[1], own.centre[2],       own.width[0],
                          own.width[1],  own.width[2],  own.counts_for_power};
    const Numbers first =
        to_vector<double>(runtime_.processes().all_gather(to_array(numbers, {numbers.size()}))[0]);
    return {{first[0], first[1], first[2]}, {first[3], first[4], first[5]}, own.points, first[6]};
  }

  // Each process has a run of the rays, from which its devices take batches as they come free.
  Counted count_all(const Windows& windows, const ProgressCallback& progress) {
    const Communicator& processes = runtime_.processes();
    const Range blocks =
        even_part(ceil_div(rays_, Tracer::block), processes.size(), processes.rank());
    const std::size_t start = blocks.first * Tracer::block,
                      end = std::min(blocks.end() * Tracer::block, rays_);
    const auto batch_of = [&](std::size_t i) {
      return std::min(tracers_[i]->batch(),
                      round_up(ceil_div(rays_, tracers_.size()), Tracer::block));
    };
    // The first device reports the progress, so the first batch is kept for it.
    std::atomic<std::size_t> next = start + batch_of(0), done = 0;
    std::atomic<bool> is_wanted = true;
    std::vector<Tally> tallies(tracers_.size());
    run_threads(tracers_.size(), [&](std::size_t i) {
      Tracer& tracer = *tracers_[i];
      tracer.start(windows);
      const std::size_t batch = batch_of(i);
      for (std::size_t first = i == 0 ? start : next.fetch_add(batch); first < end && is_wanted;
           first = next.fetch_add(batch)) {
        tracer.count({first, std::min(batch, end - first)});
        done += std::min(batch, end - first);
        if (i == 0 && !progress({std::min(done * processes.size(), rays_), rays_}))
          is_wanted = false;
      }
      tallies[i] = tracer.finish();
    });
    Tally& total = tallies[0];
    for (const Tally& other : std::span(tallies).subspan(1)) {
      std::ranges::transform(total.bins, other.bins, total.bins.begin(), std::plus());
      std::ranges::transform(total.moments, other.moments, total.moments.begin(), std::plus());
    }
    std::array counts{static_cast<double>(done), is_wanted ? 0.0 : 1.0};
    for (const std::span<double> values :
         {std::span<double>(total.bins), std::span<double>(total.moments),
          std::span<double>(counts)})
      processes.sum(values);
    return {std::move(total), counts[0], counts[1] > 0};
  }

  void warn_of_few(double arrived) {
    if (std::round(arrived) >= few_rays) return;
    if (arrived > 0)
      return runtime_.log().warn(
          "only about {:.0f} rays carry the light to the screen, so its figures are rough; trace "
          "more with --rays",
          arrived);
    const auto& elements = setup_.beamline.elements;
    for (std::size_t i = 0; i < elements.size(); ++i) {
      const std::vector<Ray> rays =
          tracers_[0]->rays({0, std::min(rays_, least_first_rays)}, i + 1);
      if (std::ranges::max(rays, {}, &Ray::power).power() == 0)
        return runtime_.log().warn("no ray reaches the screen: none passes the element on line {}",
                                   elements[i].line);
    }
  }

  const Runtime& runtime_;
  Options options_;
  Setup setup_;
  std::size_t rays_;
  std::vector<std::unique_ptr<Tracer>> tracers_;
};

}  // namespace

const std::vector<Field>& option_fields() {
  return trace_fields().fields();
}

std::unique_ptr<Algorithm> make_tracing(const Runtime& runtime, const Settings& settings,
                                        const Arrays& inputs, PluginCache& /*cache*/) {
  return std::make_unique<Tracing>(runtime, trace_fields().parse(settings), inputs);
}

}  // namespace beamcl::trace
