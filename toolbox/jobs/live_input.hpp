// A detector's stream, or files that are followed, as a job's input.
#pragma once

#include "io/stream/detector_stream.hpp"
#include "jobs/file_interface.hpp"

namespace beamcl {

// The options follow_timeout and channel.
constexpr double usual_follow_timeout = 15;
Field follow_timeout_field();
Field channel_field();

// Throws UsageError unless the request is a run, of one input, on one process.
void require_live_run(const FileRunRequest& request);
std::shared_ptr<DetectorStream> open_stream(const FileRunRequest& request);
// False if the user gives up first.
bool wait_until_begun(ArrivingFrames& frames, const ProgressCallback& progress);

}  // namespace beamcl
