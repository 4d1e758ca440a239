// Whole stacks through a rebinner, with progress.
#pragma once

#include "frame_views.hpp"
#include "rebinner.hpp"
#include "text.hpp"

namespace beamcl {

struct RebinTally {
  // Done so far, bad ones included.
  std::size_t frames = 0;
  std::size_t bad_frames = 0;
  std::size_t invalid_pixels = 0;
  bool cancelled = false;

  void report_in(Result& result) const;
};

// `take` gets the batches in any order.
RebinTally rebin_in_memory(Rebinner& rebinner, const RebinInput& input,
                           const ProgressCallback& progress,
                           const std::function<void(const RebinnedBatch&)>& take);

// The first `done` rows of `results`; without the frames' axis if `frames` is a single image.
Array like_frames(const Array& results, const Array& frames, std::size_t done);

// One run after another of a series of frames from files. A job's processes take them in turns.
class RebinSeries {
 public:
  // `numbers` are those of the batch's frames within the whole series.
  using Convert = std::function<Arrays(const RebinnedBatch&, std::span<const std::size_t> numbers)>;
  using Write =
      std::function<void(const Arrays&, std::size_t first, const std::vector<std::string>& faults)>;

  // Reports a progress of 0.
  RebinSeries(std::size_t frames, Log log, ProgressCallback progress);

  // Converts each batch as it comes. The first process writes them in order, and names bad frames
  // in the log. `variances` may be null; else there is one for all, or one for each of the series.
  void run(Rebinner& rebinner, SharedFrames frames, SharedFrames variances, const Convert& convert,
           const Write& write);
  const RebinTally& tally() const { return tally_; }

 private:
  void write_rows(Arrays rows, std::size_t first, const Write& write);

  std::size_t total_;
  Log log_;
  ProgressCallback progress_;
  RebinTally tally_;
};

}  // namespace beamcl
