// Frames that are still arriving.
#include "azint/files/files.hpp"
#include "base/fields.hpp"
#include "io/hdf5/detector_notes.hpp"
#include "io/series/array_file.hpp"
#include "io/series/followed_files.hpp"
#include "io/series/image_folder.hpp"
#include "jobs/job_files.hpp"
#include "jobs/live_input.hpp"

namespace beamcl::azint {
namespace {

std::optional<std::array<double, 2>> pixel_among(const Settings& settings,
                                                 const SeriesStart& start) {
  if (!settings.contains("pixel1")) return start.pixel;
  const auto size = [&](const char* name) {
    const Value& value = settings.at(settings.contains(name) ? name : "pixel1");
    return std::get<double>(checked_value({.type = Field::Type::real}, value, name));
  };
  return std::array{size("pixel1"), size("pixel2")};
}

// What the user gives comes first.
void add_detectors_settings(const SeriesStart& start, const Settings& options, Job& job,
                            const Log& log) {
  Settings& settings = job.settings;
  if (start.wavelength) settings.emplace("wavelength", *start.wavelength);
  if (start.pixel && !settings.contains("pixel1") && !settings.contains("detector"))
    settings.insert({{"pixel1", (*start.pixel)[0]}, {"pixel2", (*start.pixel)[1]}});
  if (value_text(options.at("poni")).empty() && !settings.contains("fit2d")) {
    if (start.distance) settings.emplace("distance", *start.distance);
    if (const auto pixel = pixel_among(settings, start); pixel && start.beam_centre)
      settings.insert({{"poni1", (*start.beam_centre)[0] * (*pixel)[0]},
                       {"poni2", (*start.beam_centre)[1] * (*pixel)[1]}});
    else if (!settings.contains("poni1") && !settings.contains("poni2"))
      throw UsageError("the stream does not say where the beam is; give a .poni file");
    log.info("without a .poni file, the geometry is the detector's own, with no tilt");
  }
  if (options.at(ignore_file_mask_field().name) == Value(true)) return;
  if (start.mask) add_to_mask(*start.mask, job.inputs);
  if (!job.inputs.contains("mask"))
    log.warn(
        "the stream has no pixel mask; set the detector's header_detail to all, or give --mask");
  // Gaps and faults are sent as the type's two highest values.
  double limit = start.saturation.value_or(INFINITY);
  if (start.dtype == DType::uint8) limit = std::min<double>(limit, UINT8_MAX - 1);
  if (start.dtype == DType::uint16) limit = std::min<double>(limit, UINT16_MAX - 1);
  if (std::isfinite(limit)) settings.emplace("saturation", limit);
}

std::vector<std::filesystem::path> masters_of(const std::filesystem::path& input) {
  if (!std::filesystem::is_directory(input)) return {input};
  std::vector<std::filesystem::path> files = list_possible_images(input);
  std::erase_if(files, [](const auto& file) { return !file.stem().string().ends_with("_master"); });
  return files;
}

}  // namespace

void open_live_frames(const FileRunRequest& request, const Settings& options, Job& job) {
  require_live_run(request);
  if (job.inputs.contains("monitor") || job.settings.contains("scan_shape") ||
      !value_text(options.at("variance")).empty())
    throw UsageError(
        "--monitor, --variance and --scan-shape need the whole series, not one that is still "
        "arriving");
  if (is_text_output(request.output))
    throw UsageError("frames that are still arriving need an HDF5 output, such as OUT.h5");
  const std::string& input = request.inputs[0];
  const auto stream = is_stream_address(input) ? open_stream(request) : nullptr;
  std::vector<std::filesystem::path> other_uses = job.sources;
  other_uses.emplace_back(request.output);
  job.arriving = stream;
  if (!stream)
    job.arriving = follow_files(input, std::get<double>(options.at("follow_timeout")), other_uses,
                                request.log());
  job.is_cancelled = !wait_until_begun(*job.arriving, request.progress);
  if (job.is_cancelled) return;
  job.stacks["frames"] = {{job.arriving->example()}};
  if (stream) return add_detectors_settings(stream->start(), options, job, request.log());
  use_masters(request, masters_of(locate(input).file), job);
}

}  // namespace beamcl::azint
