#include "rebin_runs.hpp"

#include "elements.hpp"
#include "relay.hpp"

namespace beamcl {
namespace {

constexpr std::size_t frames_in_a_turn = 16;
constexpr const char* faults_name = "(faults)";

// A row for each, padded with zeros.
Array as_rows(const std::vector<std::string>& texts) {
  const std::size_t width = std::ranges::max(texts, {}, &std::string::size).size() + 1;
  Array rows(DType::uint8, {texts.size(), width});
  for (std::size_t i = 0; i < texts.size(); ++i)
    std::ranges::copy(texts[i], &rows.values<std::uint8_t>()[i * width]);
  return rows;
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
    tally.frames += batch.frames.count;
    tally.invalid_pixels += batch.invalid_pixels;
    if (!tally.cancelled) tally.cancelled = !progress({tally.frames, input.frames.count()});
    return !tally.cancelled;
  });
  return tally;
}

Array like_frames(const Array& results, const Array& frames, std::size_t done) {
  return frames.shape().size() == 2 ? slice(results, 0) : rows_of(results, {0, done});
}

RebinSeries::RebinSeries(std::size_t frames, Log log, ProgressCallback progress)
    : total_(frames), log_(std::move(log)), progress_(std::move(progress)) {
  progress_({0, total_});
}

void RebinSeries::write_rows(Arrays rows, std::size_t first, const Write& write) {
  const Array texts = rows.extract(faults_name).mapped();
  std::vector<std::string> faults;
  for (std::size_t i = 0; i < texts.shape()[0]; ++i) {
    const std::string& fault =
        faults.emplace_back(static_cast<const char*>(slice(texts, i).data()));
    if (fault.empty()) continue;
    log_.warn("{}", fault);
    ++tally_.bad_frames;
  }
  write(rows, first, faults);
}

void RebinSeries::run(Rebinner& rebinner, SharedFrames frames, SharedFrames variances,
                      const Convert& convert, const Write& write) {
  const std::size_t start = tally_.frames;
  const std::size_t count = frames->count();
  const std::size_t sharers = process_place().count;
  const Turns turns{count, std::min(round_up(frames_in_a_turn, frames->block().frames),
                                    ceil_div(count, sharers))};
  std::vector<std::size_t> numbers = turns.own_items();
  if (sharers > 1) frames = select_frames(frames, numbers);
  for (std::size_t& number : numbers) number += start;
  if (variances && variances->count() > 1) variances = select_frames(variances, numbers);

  Relay relay(turns, [&](Range items, const Arrays& rows) {
    write_rows(rows, start + items.first, write);
  });
  std::map<std::size_t, Arrays> waiting;
  std::size_t delivered = 0;
  std::size_t done = 0;
  Numbers invalid(1);
  bool going = true;
  rebinner.run({*frames, variances.get()}, [&](const RebinnedBatch& batch) {
    Arrays& rows = waiting[batch.frames.first] =
        convert(batch, std::span(numbers).subspan(batch.frames.first, batch.frames.count));
    rows[faults_name] = as_rows(batch.faults);
    while (const auto next = waiting.extract(delivered)) {
      relay.deliver(next.mapped());
      delivered += next.mapped().at(faults_name).shape()[0];
    }
    done += batch.frames.count;
    invalid[0] += static_cast<double>(batch.invalid_pixels);
    going = going && progress_({start + std::min(done * sharers, count), total_});
    return going && relay.is_wanted();
  });
  tally_.frames += relay.finish();
  processes().sum(invalid);
  tally_.invalid_pixels += static_cast<std::size_t>(invalid[0]);
  tally_.cancelled = processes().any(!going);
  if (tally_.cancelled) log_.warn("stopped after {} of {} frames", tally_.frames, total_);
}

}  // namespace beamcl
