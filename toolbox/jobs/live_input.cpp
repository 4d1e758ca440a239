#include "jobs/live_input.hpp"

#include "base/cached.hpp"
#include "base/fields.hpp"

namespace beamcl {

Field follow_timeout_field() {
  return {.name = "follow_timeout",
          .help =
              "The input has ended if it does not grow for this long. Unless this is given, a "
              "stream's sender may pause for ever",
          .unit = "s",
          .lowest = 0,
          .type = Field::Type::real,
          .default_value = usual_follow_timeout};
}

Field channel_field() {
  return {.name = "channel",
          .help = "Of a stream with several, such as threshold_2; by default the first",
          .default_value = ""};
}

void require_live_run(const FileRunRequest& request) {
  if (!request.progress)
    throw UsageError("a stream can only be run, as by beamcl.run_files, and not read");
  if (request.processes.size() > 1)
    throw UsageError("--follow and streams take one process, which may have several devices");
  if (request.inputs.size() > 1)
    fail<UsageError>("found {} inputs; expected one stream, file or folder to follow",
                     request.inputs.size());
}

std::shared_ptr<DetectorStream> open_stream(const FileRunRequest& request) {
  require_live_run(request);
  const Settings own = resolve({follow_timeout_field(), channel_field()},
                               pick(request.file_options, {"follow_timeout", "channel"}));
  const DetectorStream::Options options{value_text(own.at("channel")),
                                        std::get<double>(own.at("follow_timeout")),
                                        request.file_options.contains("follow_timeout")};
  return std::make_shared<DetectorStream>(request.inputs[0], options, request.log());
}

bool wait_until_begun(ArrivingFrames& frames, const ProgressCallback& progress) {
  while (!frames.has_begun()) {
    if (!progress({})) return false;
  }
  return true;
}

}  // namespace beamcl
