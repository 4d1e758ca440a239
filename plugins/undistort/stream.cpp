// The command: frames from files, through the devices, to one file of corrected frames.
#include "correction.hpp"
#include "elements.hpp"
#include "fields.hpp"
#include "figure.hpp"
#include "files.hpp"
#include "job_files.hpp"
#include "parallel.hpp"
#include "rebin_runs.hpp"
#include "series_arrays.hpp"
#include "stack_file.hpp"

namespace beamcl::undistort {
namespace {

constexpr std::int64_t format_version = 1;

void describe(const Correction& correction, const Log& log, Result& result) {
  const auto origin = to_vector<double>(correction.origin());
  result.figures = {{"outside", correction.outside()}, {"origin", origin}};
  if (correction.outside() == 0) return;
  log.warn("{:.2g}% of the pixels are displaced out of the frame; --expand keeps their counts",
           100 * correction.outside());
}

// Returns the first good frame.
Array correct_all(const Stream& request, const Job& job, const ImageSeries& images,
                  const OutputFile& output, RunReport& report) {
  Stopwatch watch;
  Kept kept;
  std::optional<RebinSeries> series;
  std::optional<StackFile> file;
  Array shown;
  for (const auto& frames : images.runs) {
    const Correction correction(request.devices(), job.settings, job.inputs, *frames, request.log,
                                kept);
    if (!series) {
      describe(correction, request.log, report.result);
      series.emplace(images.count(), request.log, request.progress);
      file.emplace(output, StackFile::Layout{"undistort", format_version, "data", "counts",
                                             images.count(), correction.shape()});
      file->add("origin", correction.origin(), "pixel");
    }
    report.seconds["configure"] += watch.lap();
    const auto convert = [&](const RebinnedBatch& batch, std::span<const std::size_t>) {
      Array corrected = correction.allocate(batch.frames.count);
      correction.fill(batch, corrected, 0);
      return Arrays{{"corrected", corrected}};
    };
    const auto write = [&](const Arrays& arrays, std::size_t,
                           const std::vector<std::string>& faults) {
      const auto good = std::find(faults.begin(), faults.end(), "");
      if (shown.size() == 0 && good != faults.end())
        shown = slice(arrays.at("corrected"), good - faults.begin());
      file->append(arrays.at("corrected"));
    };
    series->run(correction.rebinner(), frames, nullptr, convert, write);
    report.seconds["execute"] += watch.lap();
    if (series->tally().cancelled) break;
  }
  if (shown.size() == 0) throw DataError("no frame could be used");
  series->tally().report_in(report.result);
  report.bad_frames = series->tally().bad_frames;
  file->finish(report);
  report.seconds["write"] = watch.lap();
  return shown;
}

Job load_setup(const Settings& options) {
  Job job;
  read_input_files(resolve(file_fields(), options), job);
  return job;
}

}  // namespace

std::vector<Field> file_fields() {
  std::vector<Field> fields = distortion_file_fields();
  fields.push_back(file_field("mask", "An image that is not zero at the pixels to leave out"));
  return fields;
}

Job load(const std::string& input, const Settings& options, const Log& log) {
  Job job = load_setup(options);
  if (!input.empty()) job.inputs["frames"] = read_whole_series(open_images({input}, log));
  return job;
}

RunReport stream(const Stream& request) {
  Stopwatch watch;
  Job job = load_setup(request.file_options);
  job.settings = resolve(option_fields().fields(), request.settings);
  const ImageSeries images = open_images(request.inputs, request.log, job.sources);
  job.sources.insert(job.sources.end(), images.files.begin(), images.files.end());
  std::vector<OutputFile> outputs{{request.output, request.may_replace}};
  if (!request.png.empty()) outputs.emplace_back(request.png, request.may_replace);
  require_all_distinct(outputs, job.sources);

  RunReport report{.provenance = provenance_of(request, job.settings)};
  report.seconds["read_and_init"] = watch.lap();
  const Array shown = correct_all(request, job, images, outputs[0], report);
  request.log.info("wrote {}", request.output);
  if (!request.png.empty()) {
    Figure figure(1);
    figure.add_image("corrected", shown, std::nullopt, Colours::blue_to_yellow);
    outputs[1].write(figure.png());
    request.log.info("wrote {}", request.png);
  }
  report.sample = [job, images]() mutable {
    job.inputs["frames"] = first_good_frame(images).image;
    return job;
  };
  return report;
}

}  // namespace beamcl::undistort
