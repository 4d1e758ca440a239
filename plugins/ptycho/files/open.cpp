#include "ptycho/files/open.hpp"

#include <algorithm>

#include "base/cached.hpp"
#include "jobs/live_input.hpp"
#include "ptycho/series/series_file.hpp"
#include "ptycho/solvers/solver.hpp"

namespace beamcl::ptycho {
namespace {

std::optional<Resumed> read_resumed(const FileRunRequest& request) {
  const std::string source = checked_load_options(request.file_options).resume;
  if (source.empty()) return std::nullopt;
  if (std::error_code ignored;
      resumes_own_output(request) && !std::filesystem::exists(source, ignored)) {
    request.log().warn("{} does not exist yet, so the run starts from the beginning", source);
    return std::nullopt;
  }
  Resumed resumed = read_result(source);
  // Another solver may have had settings that the one now asked for cannot take.
  Settings asked = request.settings;
  asked.merge(pick(resumed.settings, {"algorithm"}));
  asked = resolve(option_fields().fields(), asked);
  complete_settings(asked);
  const Options options = option_fields().parse(asked);
  // ADMM's limit would leave L-BFGS nothing to do.
  if (!options.is_projection() && resumed.settings.contains("sync_every"))
    resumed.settings.erase("iterations");
  for (const std::string& name : solver_for(options).unsupported_settings)
    resumed.settings.erase(name);
  return resumed;
}

Settings options_with(Settings given, const std::optional<Resumed>& resumed) {
  if (resumed) given.merge(Settings(resumed->file_options));
  return given;
}

Settings asked_settings(const FileRunRequest& request, const std::optional<Resumed>& resumed) {
  return resumed ? changed(resumed->settings, request.settings) : request.settings;
}

Job open(const FileRunRequest& request) {
  if (is_stream_address(request.inputs[0])) {
    if (!request.file_options.contains("positions"))
      throw UsageError("a stream holds no positions; give them with --positions");
    FileRunRequest live = request;
    live.file_options["follow"] = true;
    auto scan = std::make_unique<OpenScan>(live);
    scan->loader().take_frames_from(open_stream(request), request.log());
    return follow(live, std::move(scan));
  }
  if (is_series(request)) return open_series(request);
  auto scan = std::make_unique<OpenScan>(request);
  const bool is_run = request.progress != nullptr;
  return scan->loader().options().follow && is_run ? follow(request, std::move(scan))
                                                   : scan->load(request.log());
}

void add_resolution_in_metres(const Job& job, Result& result) {
  const auto pixel = pixel_size_of(job, result);
  if (!pixel || !result.figures.contains("resolution_pixels")) return;
  result.figures["resolution_m"] = std::get<double>(result.figures.at("resolution_pixels")) *
                                   std::ranges::max(pixel->values<double>());
}

// From the beginning, and as it is now.
Job sample(Job job, const Result& /*result*/) {
  job.inputs.erase("state");
  job.growing = nullptr;
  job.series = nullptr;
  return job;
}

}  // namespace

bool resumes_own_output(const FileRunRequest& request) {
  const std::string source = checked_load_options(request.file_options).resume;
  std::error_code ignored;
  return !source.empty() && std::filesystem::weakly_canonical(source, ignored) ==
                                std::filesystem::weakly_canonical(request.output, ignored);
}

OpenScan::OpenScan(const FileRunRequest& request)
    : request_(request),
      resumed_(read_resumed(request)),
      options_(options_with(request.file_options, resumed_)),
      loader_(request.inputs, options_, asked_settings(request, resumed_), request.processes) {}

Job OpenScan::load(const Log& log) {
  Job job = loader_.load(log);
  job.digest = first_frame_digest(job.inputs, request_.processes);
  job.recorded = options_;
  job.checkpoint_every = loader_.options().checkpoint_every;
  if (resumed_) {
    require_same_beam(resumed_->settings, request_.settings, loader_.options().resume);
    add_resumed(*resumed_, loader_.options().resume, job, log);
    if (!resumes_own_output(request_)) job.sources.emplace_back(loader_.options().resume);
  }
  job = with_settings(std::move(job), request_.settings);
  // The reader has applied it, before binning.
  if (loader_.options().bin > 1) job.recorded.insert(job.settings.extract("saturation"));
  return job;
}

FileInterface file_interface() {
  return {.input_name = "SCAN",
          .input_help =
              "A scan of CXI, NeXus, PtyPy, fold_slice, ptychodus or PtyLab, or an .npz file; or "
              "frames, or a stream as tcp://HOST:PORT, with --positions or --voltage. Several "
              "scans make a series",
          .takes_several_inputs = true,
          .fields = load_option_fields().fields(),
          .settings_from_input = {"propagation", "pixel_aspect", "wavelength", "object_pixel"},
          .settings_for_reading = {"voltage", "convergence", "scan_step", "scan_shape"},
          .common_names = {{"detector_pixel", "pixel_size"}},
          .open = open,
          .make_writer = writes_whole(write_result, draw_result),
          .sample = sample,
          .other_endings = {{".tif", ".tiff"}},
          .is_always_hdf5 = true,
          .resumes_output =
              [](const FileRunRequest& request) {
                std::error_code ignored;
                return resumes_own_output(request) &&
                       std::filesystem::exists(request.output, ignored);
              },
          .add_figures = add_resolution_in_metres,
          .panels = panels_of,
          .results = result_files(),
          .usual_flags =
              "iterations modes probe mask positions energy distance detector-pixel crop bin",
          .example = "scan.cxi --probe probe.npy -o object.h5 --png object.png"};
}

}  // namespace beamcl::ptycho
