#include "base/cached.hpp"
#include "base/elements.hpp"
#include "io/hdf5/quantities.hpp"
#include "jobs/job_files.hpp"
#include "physics/constants.hpp"
#include "ptycho/files/open.hpp"
#include "ptycho/series/series_file.hpp"

namespace beamcl::ptycho {
namespace {

// fold_slice's frames may come with one file of parameters.
enum class Holds { part, fold_slice_frames, whole_scan };

Holds content_of(const std::string& input, bool has_list) {
  const Location location = locate(input);
  if (lower_case(location.file.extension()) == ".npz")
    return has_list ? Holds::part : Holds::whole_scan;
  try {
    const Hdf5File file(location.file);
    if (is_cxi(file) || file.has("/chunks") || (file.has("/ptychogram") && !has_list))
      return Holds::whole_scan;
    return file.has("/dp") && !has_list ? Holds::fold_slice_frames : Holds::part;
  } catch (const Error&) {
    return Holds::part;
  }
}

// In degrees; NaN if the file states none.
double stated_angle(const std::string& input) {
  const Location location = locate(input);
  try {
    const std::string entry = location.path.substr(0, location.path.find('/', 1));
    const auto stored = Hdf5File(location.file)
                            .find({entry + "/sample/rotation_angle", "/entry/sample/rotation_angle",
                                   "/entry_1/sample_1/rotation_angle"});
    return stored ? stored->read_number() *
                        (unit_of_angles(*stored) == AngleUnit::radians ? degrees_per_radian : 1)
                  : NAN;
  } catch (const Error&) {
    return NAN;
  }
}

Numbers read_angles(const std::string& source, std::size_t scans, Job& job, const Log& log) {
  Numbers angles = to_vector<double>(read_angles_input(source, job, log));
  const Location location = locate(source);
  const bool in_radians =
      job.settings.erase("radians") > 0 ||
      (!location.path.empty() && is_hdf5_name(location.file) &&
       unit_of_angles(Hdf5File(location.file).dataset(location.path)) == AngleUnit::radians);
  if (angles.size() != scans)
    fail<DataError>("{}: has {} angles for {} scans", source, angles.size(), scans);
  for (double& angle : angles) {
    if (!std::isfinite(angle)) fail<DataError>("{}: an angle is {}", source, angle);
    angle *= in_radians ? degrees_per_radian : 1;
  }
  return angles;
}

void resume(const std::string& source, Series& series, Job& job) {
  const Log log = series.request.log();
  const bool is_own = resumes_own_output(series.request);
  if (std::error_code ignored; is_own && !std::filesystem::exists(source, ignored))
    return log.warn("{} does not exist yet, so the run starts from the beginning", source);
  const Hdf5File file(source);
  if (!file.has("/entry/scans"))
    fail<DataError>("{}: expected the output of a series, to resume from", source);
  if (!is_own) job.sources.emplace_back(source);
  read_solved_scans(file, series);
  series.request.settings.merge(resumed_settings(file, option_fields().fields()));
  series.request.file_options.merge(resumed_settings(file, load_option_fields().fields()));
  log.info("{} of the {} scans are solved already",
           std::ranges::count_if(series.projections, &Projection::is_solved),
           series.projections.size());
}

// A fault of the options would stop every scan, and so stops the series.
Job first_readable(const Series& series) {
  std::string first_fault;
  for (std::size_t number = 0; number < series.projections.size(); ++number) {
    try {
      return series.load(number).job;
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      if (number == 0) first_fault = error.what();
    }
  }
  fail<DataError>("no scan of the series can be read; the first fault is: {}", first_fault);
}

}  // namespace

bool is_series(const FileRunRequest& request) {
  const LoadOptions options = checked_load_options(request.file_options);
  if (options.series || !options.angles.empty()) return true;
  if (request.inputs.size() < 2 || request.settings.contains("scan_step")) return false;
  std::size_t frame_files = 0;
  for (const std::string& input :
       std::span(request.inputs).first(std::min<std::size_t>(request.inputs.size(), 8))) {
    const Holds holds = content_of(input, !options.positions.empty() || !options.start.empty());
    if (holds == Holds::whole_scan || (holds == Holds::fold_slice_frames && ++frame_files > 1))
      return true;
  }
  return false;
}

Series::Scan Series::load(std::size_t number) const {
  Scan scan{.angle = stated_angle(request.inputs[number])};
  FileRunRequest own = request;
  own.inputs = {request.inputs[number]};
  own.processes = {};
  own.file_options.erase("resume");
  const Log log{[&](LogLevel level, const std::string& text) {
    if (level == LogLevel::warning) scan.warnings.push_back(text);
  }};
  scan.job = OpenScan(own).load(log);
  scan.job.settings = resolve(option_fields().fields(), scan.job.settings);
  complete_settings(scan.job.settings);
  return scan;
}

Job open_series(const FileRunRequest& request) {
  const auto series = std::make_shared<Series>();
  series->request = request;
  series->projections.resize(request.inputs.size());
  Job side;
  if (const std::string source = checked_load_options(request.file_options).resume; !source.empty())
    resume(source, *series, side);
  const LoadOptions options = checked_load_options(series->request.file_options);
  const Options solving = option_fields().parse(series->request.settings);
  if (options.follow || !options.start.empty() || solving.preview || solving.frc)
    throw UsageError("--follow, --start, --preview and --frc take one scan, not a series");
  if (!options.angles.empty())
    series->angles = read_angles(options.angles, request.inputs.size(), side, request.log());
  Job job = first_readable(*series);
  job.sources.insert(job.sources.end(), side.sources.begin(), side.sources.end());
  for (const std::string& input : request.inputs) job.sources.push_back(locate(input).file);
  job.series = series;
  job.metadata.merge(scan_names(request.inputs));
  request.log().info("a series of {} scans", request.inputs.size());
  return job;
}

}  // namespace beamcl::ptycho
