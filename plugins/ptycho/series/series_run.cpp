#include "ptycho/series/series_run.hpp"

#include <deque>
#include <future>
#include <utility>

#include "base/parallel.hpp"
#include "ptycho/series/lane.hpp"
#include "ptycho/series/series_file.hpp"

namespace beamcl::ptycho {
namespace {

// One small scan leaves a GPU waiting for the host most of the time.
constexpr std::size_t most_lanes_on_a_gpu = 4;
constexpr std::size_t lane_bytes_per_sample = 40;
constexpr std::uint64_t least_lane_bytes = std::uint64_t{1} << 30;
constexpr std::chrono::milliseconds look_every(50);

std::deque<Lane> make_lanes(const Devices& devices, const Series& series, std::size_t samples,
                            const std::atomic<bool>& is_wanted) {
  std::deque<Lane> lanes;
  if (devices.empty()) lanes.emplace_back(series, Devices(), is_wanted);
  for (const auto& device : devices) {
    const std::size_t room =
        device->fillable_memory() / (least_lane_bytes + lane_bytes_per_sample * samples);
    const std::size_t count =
        device->info().type != "gpu"
            ? 1
            : std::max<std::size_t>(std::min({room, most_lanes_on_a_gpu, core_count() / 2,
                                              series.projections.size() / 4}),
                                    1);
    for (std::size_t i = 0; i < count; ++i) {
      Devices own;
      own.push_back(device->lane(count));
      lanes.emplace_back(series, std::move(own), is_wanted);
    }
  }
  return lanes;
}

// What lanes have delivered, until the caller's thread takes it.
class Deliveries {
 public:
  void add(Projection projection) {
    const std::lock_guard lock(mutex_);
    waiting_.push_back(std::move(projection));
  }
  std::vector<Projection> take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(waiting_, {});
  }

 private:
  std::mutex mutex_;
  std::vector<Projection> waiting_;
};

// Every process solves the first scan for its probe. Then the lanes take the scans in turn, so each
// gets a probe from shortly before.
void run_lanes(std::deque<Lane>& lanes, const Series& series, Range own_lanes,
               std::size_t all_lanes, Deliveries& deliveries, std::atomic<bool>& is_wanted,
               std::atomic<double>& pixel) {
  std::vector<std::size_t> scans = indices_in({0, series.projections.size()});
  std::erase_if(scans, [&](std::size_t scan) { return series.projections[scan].is_solved(); });
  const std::size_t led = lanes[0].lead(scans, [&](Projection made) {
    pixel = lanes[0].pixel();
    if (own_lanes.first == 0) deliveries.add(std::move(made));
  });
  for (std::size_t i = 1; i < lanes.size(); ++i) lanes[i].follow(lanes[0]);
  run_threads(lanes.size(), [&](std::size_t lane) {
    std::vector<std::size_t> own;
    for (std::size_t i = led + own_lanes.first + lane; i < scans.size(); i += all_lanes)
      own.push_back(scans[i]);
    try {
      lanes[lane].solve_all(own, [&](Projection made) { deliveries.add(std::move(made)); });
    } catch (...) {
      is_wanted = false;
      throw;
    }
  });
}

// One line for each kind of warning, since a hundred scans may give the same.
void report_scans(const Series& series, const std::vector<Projection>& projections,
                  const Log& log) {
  const ScanFit usual = usual_fit(projections);
  std::map<std::string, std::pair<std::string, std::size_t>> kinds;
  for (std::size_t scan = 0; scan < projections.size(); ++scan) {
    const Projection& own = projections[scan];
    const std::string name = fmt::format("scan {} ({})", scan, series.request.inputs[scan]);
    if (own.is_solved() && own.fit.is_poor_beside(usual)) {
      log.warn(
          "{} fits poorly, with a residual of {:.3g} where {:.3g} is usual. Its image is kept, but "
          "marked as not usable",
          name, own.fit.residual, usual.residual);
      continue;
    }
    std::vector<std::string> warnings = own.warnings;
    if (own.air_fraction == 0)
      warnings.emplace_back(
          "no air was found, so the phase's mean and ramp were removed instead; --air says where "
          "it is");
    for (const std::string& text : warnings) {
      std::string kind = text.substr(
          text.starts_with(series.request.inputs[scan]) ? series.request.inputs[scan].size() : 0);
      std::erase_if(kind, [](char letter) { return letter < 'A' || letter == 'e'; });
      ++kinds.try_emplace(kind, fmt::format("{}: {}", name, text), 0).first->second.second;
    }
  }
  for (const auto& [kind, seen] : kinds)
    log.warn("{}{}", seen.first,
             seen.second > 1 ? fmt::format(" (and likewise in {} more)", seen.second - 1) : "");
}

class SeriesRun final : public Computation {
 public:
  explicit SeriesRun(const Runtime& runtime) : runtime_(runtime), processes_(runtime.processes()) {}

  Result execute(const Data& data, const Execution& execution) override {
    const auto& series = dynamic_cast<const Series&>(*data.series);
    projections_ = series.projections;
    latest_ = series.latest;
    pixel_ = series.pixel;
    std::atomic<bool> is_wanted = true;
    std::deque<Lane> lanes =
        make_lanes(runtime_.devices(), series, data.arrays.at("frames").size(), is_wanted);
    const Range own_lanes = processes_.ranks_here(lanes.size());
    const auto all_lanes =
        static_cast<std::size_t>(processes_.max(static_cast<double>(own_lanes.end())));
    Deliveries deliveries;
    auto work = std::async(std::launch::async, [&] {
      run_lanes(lanes, series, own_lanes, all_lanes, deliveries, is_wanted, pixel_);
    });
    // If this thread throws, the lanes must end before it can wait for them.
    const std::unique_ptr<std::atomic<bool>,
                          decltype([](std::atomic<bool>* flag) { *flag = false; })>
        until_done(&is_wanted);
    for (bool is_busy = true; is_busy;) {
      is_busy = processes_.any(work.wait_for(look_every) != std::future_status::ready);
      for (Projection& made : gather_projections(processes_, deliveries.take()))
        take(series, std::move(made));
      if (is_busy && processes_.any(!go_on(series, execution) || !is_wanted)) is_wanted = false;
    }
    const bool is_cancelled = processes_.any(!is_wanted);
    Result result = processes_.is_first_process() ? last_result(series, work, execution)
                                                  : (work.get(), Result());
    result.cancelled = is_cancelled;
    return result;
  }

 private:
  bool has_any() const { return std::ranges::any_of(projections_, &Projection::is_solved); }

  void take(const Series& series, Projection made) {
    if (!made.fault.empty())
      runtime_.log().warn("scan {} ({}) is left out: {}", made.scan,
                          series.request.inputs[made.scan], made.fault);
    if (made.is_solved() && made.scan >= latest_.scan && !made.fit.is_poor_beside(latest_.fit))
      latest_ = made;
    made.probe = {};
    projections_[made.scan] = std::move(made);
  }

  bool go_on(const Series& series, const Execution& execution) const {
    const auto done = std::ranges::count_if(
        projections_, [](const Projection& own) { return own.is_solved() || !own.fault.empty(); });
    const auto& [is_due, save, is_view_due, show, current] = execution.checkpoints;
    if (is_due && has_any() && is_due()) save(series_result(series, projections_, pixel_, latest_));
    return execution.progress({static_cast<std::size_t>(done), projections_.size()});
  }

  // What was solved is saved even if a device has failed.
  Result last_result(const Series& series, std::future<void>& work,
                     const Execution& execution) const {
    try {
      work.get();
    } catch (const Error&) {
      if (execution.checkpoints.save && has_any())
        execution.checkpoints.save(series_result(series, projections_, pixel_, latest_));
      throw;
    }
    if (!has_any() &&
        std::ranges::none_of(projections_, [](const Projection& own) { return own.fault.empty(); }))
      throw DataError("no scan of the series could be solved");
    if (!has_any()) return {};
    report_scans(series, projections_, runtime_.log());
    return series_result(series, projections_, pixel_, latest_);
  }

  const Runtime& runtime_;
  const Communicator& processes_;
  std::vector<Projection> projections_;
  Projection latest_;
  std::atomic<double> pixel_ = 0;
};

}  // namespace

std::unique_ptr<Computation> make_series_run(const Runtime& runtime) {
  return std::make_unique<SeriesRun>(runtime);
}

}  // namespace beamcl::ptycho
