#include <cmath>

#include "base/elements.hpp"
#include "plugin/rebin_stack.hpp"

namespace beamcl {
namespace {

class ArrivingRun {
 public:
  ArrivingRun(ArrivingFrames& frames, const RebinSteps& steps, const Log& log, Sink& sink)
      : frames_(frames), steps_(steps), log_(log), sink_(sink) {
    sink.begin(steps.fixed, steps.allocate(0), frames.announced());
  }

  std::size_t rows() const { return rows_; }

  void add(const ArrivingFrames::Batch& arrived) {
    Arrays results = steps_.allocate(arrived.numbers.size());
    std::vector<std::string> faults(arrived.numbers.size());
    steps_.rebinner_for({*arrived.frames}).run({*arrived.frames}, [&](const RebinnedBatch& batch) {
      steps_.fill(batch, std::span(arrived.numbers).subspan(batch.frames.first, batch.frames.count),
                  results, batch.frames.first);
      std::ranges::copy(batch.faults, &faults[batch.frames.first]);
      invalid_pixels_ += batch.invalid_pixels;
      return true;
    });
    for (const std::string& fault : faults) {
      if (fault.empty()) ++good_;
      if (!fault.empty()) log_.warn("{}", fault);
    }
    std::size_t next = 0;
    for (const Range run : runs_in(arrived.numbers)) {
      leave_room_until(run.first);
      Arrays own = results;
      for (auto& [name, array] : own) array = rows_of(array, {next, run.count});
      sink_.write(run, own, {&faults[next], &faults[next] + run.count});
      rows_ = std::max(rows_, run.end());
      next += run.count;
    }
  }

  // Frames that were announced beyond the last that came get no rows.
  Result result(bool is_stopped) const {
    const std::size_t expected = std::max(rows_, is_stopped ? 0 : frames_.announced());
    return {.figures = {{"frames", static_cast<std::int64_t>(rows_)},
                        {"bad_frames", static_cast<std::int64_t>(
                                           std::min<std::size_t>(expected - good_, INT64_MAX))},
                        {"invalid_pixels", static_cast<std::int64_t>(invalid_pixels_)}},
            .cancelled = is_stopped};
  }

 private:
  // The frames before this one may still come.
  void leave_room_until(std::size_t number) {
    if (number <= rows_) return;
    for (const Range gap : pieces({rows_, number - rows_}, 64)) {
      Arrays blank = steps_.allocate(gap.count);
      for (auto& [name, array] : blank)
        std::ranges::fill(array.values<float>(),
                          name == "count" || name == "normalization" ? 0 : NAN);
      sink_.write(gap, blank, std::vector<std::string>(gap.count, "it has not come"));
    }
  }

  ArrivingFrames& frames_;
  const RebinSteps& steps_;
  const Log& log_;
  Sink& sink_;
  std::size_t rows_ = 0, good_ = 0, invalid_pixels_ = 0;
};

}  // namespace

Result rebin_arriving(ArrivingFrames& frames, const RebinSteps& steps, const Runtime& runtime,
                      const Execution& execution) {
  if (!execution.sink) throw UsageError("frames that are still arriving need an output file");
  ArrivingRun run(frames, steps, runtime.log(), *execution.sink);
  while (const auto arrived = frames.next()) {
    if (arrived->frames) run.add(*arrived);
    if (!execution.progress({run.rows(), std::max(run.rows(), frames.announced())}))
      return run.result(true);
  }
  return run.result(false);
}

}  // namespace beamcl
