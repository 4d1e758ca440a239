#include "rebin_runs.hpp"

namespace beamcl {
namespace {

// Returns whether to go on.
bool count_batch(const RebinnedBatch& batch, std::size_t total, const ProgressCallback& progress,
                 RebinTally& tally) {
  tally.frames += batch.frames.count;
  tally.invalid_pixels += batch.invalid_pixels;
  if (!tally.cancelled) tally.cancelled = !progress({tally.frames, total});
  return !tally.cancelled;
}

}  // namespace

void RebinTally::report_in(Result& result) const {
  result.cancelled = cancelled;
  result.figures["frames"] = static_cast<std::int64_t>(frames);
  result.figures["bad_frames"] = static_cast<std::int64_t>(bad_frames);
  result.figures["invalid_pixels"] = static_cast<std::int64_t>(invalid_pixels);
}

RebinTally rebin_in_memory(Rebinner& rebinner, const RebinInput& input,
                           const ProgressCallback& progress,
                           const std::function<void(const RebinnedBatch&)>& take) {
  RebinTally tally;
  rebinner.run(input, [&](const RebinnedBatch& batch) {
    take(batch);
    return count_batch(batch, input.frames.count(), progress, tally);
  });
  return tally;
}

Array like_frames(const Array& results, const Array& frames, std::size_t done) {
  Shape shape = results.shape();
  shape[0] = done;
  if (frames.shape().size() == 2) shape.erase(shape.begin());
  const auto owner = std::make_shared<Array>(results);
  return Array::view(results.dtype(), shape, owner->data(), owner);
}

RebinSeries::RebinSeries(std::size_t frames, Log log, ProgressCallback progress)
    : total_(frames), log_(std::move(log)), progress_(std::move(progress)) {
  progress_({0, total_});
}

void RebinSeries::run(Rebinner& rebinner, const RebinInput& input, const Convert& convert,
                      const Write& write) {
  const std::size_t start = tally_.frames;
  std::size_t written = start;
  std::map<std::size_t, std::pair<Arrays, std::vector<std::string>>> waiting;
  rebinner.run(input, [&](const RebinnedBatch& batch) {
    const std::size_t first = start + batch.frames.first;
    waiting[first] = {convert(batch, first), batch.faults};
    while (const auto next = waiting.extract(written)) {
      const auto& [arrays, faults] = next.mapped();
      for (const std::string& fault : faults) {
        if (fault.empty()) continue;
        log_.warn("{}", fault);
        ++tally_.bad_frames;
      }
      write(arrays, written, faults);
      written += faults.size();
    }
    return count_batch(batch, total_, progress_, tally_);
  });
  if (tally_.cancelled) log_.warn("stopped after {} of {} frames", tally_.frames, total_);
}

}  // namespace beamcl
