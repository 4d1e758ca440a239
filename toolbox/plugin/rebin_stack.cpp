#include "plugin/rebin_stack.hpp"

#include <algorithm>

#include "base/elements.hpp"
#include "base/frames/frame_views.hpp"
#include "base/frames/negative_noise.hpp"
#include "ranks/ordered_gather.hpp"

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

void warn_of_negative_noise(const FrameSource& frames, const Settings& figures, const Log& log) {
  const auto count = [&](const char* name) {
    return static_cast<double>(std::get<std::int64_t>(figures.at(name)));
  };
  const double pixels = count("frames") * static_cast<double>(element_count(frames.shape()));
  if (dtype_name(frames.dtype())[0] != 'i' || count("bad_frames") > 0 ||
      count("invalid_pixels") <= harmless_negative_share * pixels)
    return;
  const auto middle = static_cast<std::size_t>(count("frames")) / 2 % frames.count();
  const Array frame = frames.array() ? slice(*frames.array(), middle) : read_frame(frames, middle);
  if (!has_negative_noise(frame)) return;
  log.warn(
      "many pixels are negative and were left out as a detector's flags, which makes the result "
      "too high if a dark was subtracted; keep_negative keeps them");
}

class StackRun {
 public:
  StackRun(const RebinSteps& steps, const Runtime& runtime, const Execution& execution,
           std::size_t total)
      : steps_(steps),
        processes_(runtime.processes()),
        log_(runtime.log()),
        execution_(execution),
        total_(total),
        results_(steps.allocate(execution.sink ? 0 : total)) {
    if (execution.sink) execution.sink->begin(steps.fixed, results_, total);
  }

  // False if the run was stopped.
  bool add_run(SharedFrames frames, SharedFrames variances) {
    const std::size_t start = written_;
    const std::size_t count = frames->count();
    const std::size_t sharers = processes_.size();
    Rebinner& rebinner = steps_.rebinner_for({*frames, variances.get()});
    const BlockCyclic turns{
        count,
        std::min(round_up(frames_in_a_turn, frames->block().frames), ceil_div(count, sharers)),
        sharers};
    std::vector<std::size_t> numbers = turns.items_of(processes_.rank());
    if (sharers > 1) frames = select_frames(frames, numbers);
    for (std::size_t& number : numbers) number += start;
    if (variances && variances->count() > 1 && numbers.size() < total_)
      variances = select_frames(variances, numbers);

    OrderedGather gather(processes_, turns, [&](Range items, const Arrays& rows) {
      write({start + items.first, items.count}, rows);
    });
    waiting_.clear();
    delivered_ = 0;
    std::size_t done = 0;
    rebinner.run({*frames, variances.get()}, [&](const RebinnedBatch& batch) {
      const auto own = std::span(numbers).subspan(batch.frames.first, batch.frames.count);
      execution_.sink ? deliver(batch, own, gather) : keep(batch, own);
      done += batch.frames.count;
      invalid_pixels_[0] += static_cast<double>(batch.invalid_pixels);
      going_ = going_ && execution_.progress({start + std::min(done * sharers, count), total_});
      return going_ && gather.is_wanted();
    });
    written_ += execution_.sink ? gather.finish() : done;
    return going_ = !processes_.any(!going_);
  }

  Result result(bool is_single_image) {
    processes_.sum(invalid_pixels_);
    Result result{.figures = {{"frames", static_cast<std::int64_t>(written_)},
                              {"bad_frames", static_cast<std::int64_t>(bad_frames_)},
                              {"invalid_pixels", static_cast<std::int64_t>(invalid_pixels_[0])}},
                  .cancelled = !going_};
    if (execution_.sink) {
      if (!going_) log_.warn("stopped after {} of {} frames", written_, total_);
      return result;
    }
    result.arrays = steps_.fixed;
    for (const auto& [name, rows] : results_)
      result.arrays[name] = is_single_image ? slice(rows, 0) : rows_of(rows, {0, written_});
    return result;
  }

 private:
  void keep(const RebinnedBatch& batch, std::span<const std::size_t> numbers) {
    steps_.fill(batch, numbers, results_, numbers[0]);
    report(batch.faults);
  }

  // Batches come in any order.
  void deliver(const RebinnedBatch& batch, std::span<const std::size_t> numbers,
               OrderedGather& gather) {
    Arrays& rows = waiting_[batch.frames.first] = steps_.allocate(numbers.size());
    steps_.fill(batch, numbers, rows, 0);
    rows[faults_name] = as_rows(batch.faults);
    while (const auto next = waiting_.extract(delivered_)) {
      gather.deliver(next.mapped());
      delivered_ += next.mapped().at(faults_name).shape()[0];
    }
  }

  void write(Range frames, Arrays rows) {
    const Array texts = rows.extract(faults_name).mapped();
    std::vector<std::string> faults;
    for (std::size_t i = 0; i < frames.count; ++i)
      faults.emplace_back(static_cast<const char*>(slice(texts, i).data()));
    report(faults);
    execution_.sink->write(frames, rows, faults);
  }

  void report(const std::vector<std::string>& faults) {
    for (const std::string& fault : faults) {
      if (fault.empty()) continue;
      log_.warn("{}", fault);
      ++bad_frames_;
    }
  }

  const RebinSteps& steps_;
  const Communicator& processes_;
  const Log& log_;
  const Execution& execution_;
  std::size_t total_;
  Arrays results_;
  // By their first frame among this process's.
  std::map<std::size_t, Arrays> waiting_;
  std::size_t delivered_ = 0;
  std::size_t written_ = 0;
  std::size_t bad_frames_ = 0;
  Numbers invalid_pixels_{0};
  bool going_ = true;
};

}  // namespace

Result rebin_stack(const FrameStack& stack, const SharedFrames& variances, const RebinSteps& steps,
                   const Runtime& runtime, const Execution& execution) {
  StackRun run(steps, runtime, execution, stack.count());
  for (const SharedFrames& frames : stack.runs) {
    if (!run.add_run(frames, variances)) break;
  }
  Result result = run.result(stack.is_single_image);
  if (!steps.keeps_negative && runtime.processes().is_first_process())
    warn_of_negative_noise(*stack.runs[0], result.figures, runtime.log());
  return result;
}

}  // namespace beamcl
