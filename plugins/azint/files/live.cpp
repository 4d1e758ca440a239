// Frames that are still arriving.
#include "azint/files/files.hpp"
#include "base/elements.hpp"
#include "base/fields.hpp"
#include "base/frames/frame_views.hpp"
#include "io/hdf5/detector_notes.hpp"
#include "io/series/array_file.hpp"
#include "io/series/followed_files.hpp"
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

double saturation_of(const Job& job) {
  const auto found = job.settings.find("saturation");
  return found == job.settings.end() ? INFINITY
                                     : std::get<double>(checked_value({.type = Field::Type::real},
                                                                      found->second, "saturation"));
}

// A value that the integration leaves out.
double invalid_value(DType dtype, double saturation, const std::string& file) {
  if (dtype >= DType::float32) return NAN;
  if (dtype == DType::uint32) return UINT32_MAX;
  const double top = dtype == DType::uint8 ? UINT8_MAX : UINT16_MAX;
  if (dtype != DType::uint8 && dtype != DType::uint16 && dtype != DType::uint64) return -1;
  if (saturation <= top && dtype != DType::uint64) return top;
  fail<DataError>(
      "{}: has another mask or saturation than the first frames; integrate it on its own, or give "
      "--saturation",
      file);
}

// The integration has the mask and the saturation of the first file. What a later file's master
// rules out besides is marked in its own frames.
class LaterMasters {
 public:
  explicit LaterMasters(FileRunRequest request) : request_(std::move(request)) {
    request_.init.log = [log = request_.log()](LogLevel level, const std::string& text) {
      if (level == LogLevel::warning) log.warn("{}", text);
    };
  }

  void start(const Job& job) {
    mask_ = job.inputs.contains("mask") ? job.inputs.at("mask") : Array();
    saturation_ = saturation_of(job);
  }

  SharedFrames marked(const std::string& file, SharedFrames frames) {
    if (first_file_.empty()) first_file_ = file;
    if (file == first_file_) return frames;
    Job own{.settings = pick(request_.settings, {"saturation"}),
            .stacks = {{"frames", {{frames}}}}};
    use_masters(request_, {{file}}, own, IfCut::follow);
    const Array mask = own.inputs.contains("mask") ? own.inputs.at("mask") : Array();
    if (saturation_of(own) >= saturation_ && is_covered(mask)) return frames;
    const double marker = invalid_value(frames->dtype(), saturation_, file);
    return mark_pixels(std::move(frames), mask, saturation_of(own), marker);
  }

  const std::string& first_file() const { return first_file_; }

 private:
  bool is_covered(const Array& mask) const {
    if (mask.size() == 0) return true;
    const auto known =
        mask_.size() == 0 ? std::vector<float>(mask.size()) : to_vector<float>(mask_);
    return std::ranges::equal(mask.values<std::uint8_t>(), known,
                              [](std::uint8_t own, float all) { return own == 0 || all != 0; });
  }

  FileRunRequest request_;
  std::string first_file_;
  Array mask_;
  double saturation_ = INFINITY;
};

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
  const auto later = std::make_shared<LaterMasters>(request);
  if (!stream)
    job.arriving = follow_files(input, std::get<double>(options.at("follow_timeout")), other_uses,
                                std::bind_front(&LaterMasters::marked, later), request.log());
  job.is_cancelled = !wait_until_begun(*job.arriving, request.progress);
  if (job.is_cancelled) return;
  job.stacks["frames"] = {{job.arriving->example()}};
  if (stream) return add_detectors_settings(stream->start(), options, job, request.log());
  use_masters(request, {{locate(later->first_file()).file}}, job, IfCut::follow);
  later->start(job);
}

}  // namespace beamcl::azint
