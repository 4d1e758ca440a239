// A scan whose file is still being written, or that a detector is sending.
#include <mutex>
#include <thread>
#include <utility>

#include "base/parallel.hpp"
#include "ptycho/files/open.hpp"

namespace beamcl::ptycho {
namespace {

constexpr auto poll_interval = std::chrono::milliseconds(50);
// Neighbours are needed to find a defocus.
constexpr std::size_t enough_first_frames = 16;

std::size_t frames_in(const Job& job) {
  return job.inputs.at("frames").shape()[0];
}

class GrowingScan final : public GrowingJob {
 public:
  GrowingScan(std::unique_ptr<OpenScan> scan, Log log)
      : scan_(std::move(scan)), loader_(scan_->loader()), log_(std::move(log)) {}

  // False if the user gives up.
  bool wait_for_first_frames(const ProgressCallback& progress) {
    Stopwatch watch;
    std::size_t seen = 0;
    double waited = 0;
    // A detector may be armed long before it starts.
    for (StreamedFrames* const stream = loader_.stream(); stream && !stream->receive();
         watch.lap()) {
      if (stream->has_ended()) throw DataError("the stream ended without a frame");
      if (!progress({})) return false;
    }
    while (waited <= loader_.options().follow_timeout) {
      if (try_load()) {
        if (frames_in(job_) >= enough_first_frames || !is_open()) break;
        if (std::exchange(seen, frames_in(job_)) != frames_in(job_)) waited = 0;
      }
      std::this_thread::sleep_for(poll_interval);
      if (!progress({})) return false;
      waited += watch.lap();
    }
    job_ = scan_->load(log_);
    scan_->forget_resumed();
    was_open_ = loader_.is_being_written();
    since_look_.lap();
    return true;
  }

  Job job() const override {
    const std::lock_guard lock(mutex_);
    return job_;
  }
  bool wants_previews() const override { return true; }
  Growth growth() const override { return growth_; }

  // It has ended when the writer closes the file, or nothing new comes.
  void look_again(const Result& latest) override {
    const std::size_t before = frames_in(job_);
    const bool is_readable = try_load();
    const double lap = since_look_.lap();
    idle_seconds_ += lap;
    if (frames_in(job_) > before) idle_seconds_ = 0;
    until_told_ -= lap;
    if (until_told_ <= 0 && std::exchange(told_frames_, frames_in(job_)) != frames_in(job_)) {
      log_.info("{} frames; the residual was {:.4g}", frames_in(job_),
                std::get<double>(latest.figures.at("residual")));
      until_told_ = 1;
    }
    loader_.stream() ? end_if_stream_has() : end_if_file_has(is_readable);
    const std::lock_guard lock(mutex_);
    if (latest.arrays.contains("state")) job_.inputs["state"] = latest.arrays.at("state");
  }

 private:
  bool is_open() {
    return loader_.stream() ? !loader_.stream()->has_ended() : loader_.is_being_written();
  }

  // Positions may come later than their frames. The last may only lack the end of its line.
  void end_if_stream_has() {
    const StreamedFrames& stream = *loader_.stream();
    const std::size_t unplaced = stream.waiting().size();
    if (!stream.has_ended() ||
        (unplaced > 0 && idle_seconds_ < (unplaced == 1 ? 1 : loader_.options().follow_timeout)))
      return;
    end(true);
    if (const auto left = stream.waiting(); !left.empty())
      log_.warn("{} frames are left out, since the list has no position for them, from frame {} on",
                left.size(), left[0]);
  }

  void end_if_file_has(bool is_readable) {
    const bool is_closed = is_readable && !loader_.is_being_written();
    const bool has_ended =
        (was_open_ && is_closed) || idle_seconds_ > loader_.options().follow_timeout;
    was_open_ |= loader_.is_being_written();
    if (!has_ended) return;
    end(is_closed);
    if (const auto [frames, positions] = loader_.counts(); frames != positions)
      log_.warn("there are {} frames but {} positions, so only the first {} are used", frames,
                positions, std::min(frames, positions));
  }

  void load() {
    Job now = scan_->load({});
    const std::lock_guard lock(mutex_);
    job_ = std::move(now);
  }

  // What is wrong with the file by now will not mend, so it is an error.
  void end(bool is_closed) {
    loader_.expect_no_more();
    load();
    if (!is_closed)
      log_.warn("the writer has not closed the file, but nothing new has come for {:.0f} s",
                idle_seconds_);
    log_.info("the scan has ended, with {} frames", frames_in(job_));
    growth_ = Growth::ended;
  }

  // A file that is being written may be missing, locked or incomplete for a while.
  bool try_load() {
    if (loader_.stream()) loader_.stream()->receive();
    try {
      load();
      return true;
    } catch (const UsageError&) {
      throw;
    } catch (const Error&) {
      return false;
    }
  }

  std::unique_ptr<OpenScan> scan_;
  Loader& loader_;
  Log log_;
  mutable std::mutex mutex_;
  Job job_;
  Growth growth_ = Growth::growing;
  bool was_open_ = false;
  Stopwatch since_look_;
  double idle_seconds_ = 0;
  double until_told_ = 0;
  std::size_t told_frames_ = 0;
};

}  // namespace

Job follow(const FileRunRequest& request, std::unique_ptr<OpenScan> scan) {
  if (request.processes.size() > 1)
    throw UsageError("--follow takes one process, which may have several devices");
  if (!scan->loader().stream()) request.log().info("following {}", request.inputs[0]);
  const auto growing = std::make_shared<GrowingScan>(std::move(scan), request.log());
  if (!growing->wait_for_first_frames(request.progress)) return {.is_cancelled = true};
  Job job = growing->job();
  job.growing = growing;
  return job;
}

}  // namespace beamcl::ptycho
