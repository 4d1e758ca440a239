// A whole stack through a rebinner: what azint and undistort share.
#pragma once

#include <span>

#include "ops/rebin/rebinner.hpp"
#include "plugin/data.hpp"
#include "plugin/runtime.hpp"

namespace beamcl {

// A rebinner, and how its sums become a plugin's results.
struct RebinSteps {
  // Called for each run of the stack.
  std::function<Rebinner&(const RebinInput& run)> rebinner_for;
  // The results with a row for each frame.
  std::function<Arrays(std::size_t frames)> allocate;
  // Fills the rows from `first_row` on. `numbers` are the batch's frames within the whole stack.
  std::function<void(const RebinnedBatch&, std::span<const std::size_t> numbers, Arrays& results,
                     std::size_t first_row)>
      fill;
  // The other results.
  Arrays fixed;
  bool keeps_negative = false;
};

// The processes take the frames in turns, which needs a sink. Bad frames are named in the log.
// `variances` may be null; else there is one for all frames, or one for each.
Result rebin_stack(const FrameStack& stack, const SharedFrames& variances, const RebinSteps& steps,
                   const Runtime& runtime, const Execution& execution);

// On one process. Each frame's row is its number, and a missing frame's is NaN.
Result rebin_arriving(ArrivingFrames& frames, const RebinSteps& steps, const Runtime& runtime,
                      const Execution& execution);

}  // namespace beamcl
