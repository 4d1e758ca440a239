// The command: frames from files, through the devices, to curves in files.
#include "elements.hpp"
#include "fields.hpp"
#include "figure.hpp"
#include "files.hpp"
#include "integration.hpp"
#include "network.hpp"
#include "parallel.hpp"
#include "rebin_runs.hpp"
#include "series_arrays.hpp"

namespace beamcl::azint {
namespace {

// All that is read, opened and checked against each other.
struct Sources {
  explicit Sources(const Stream& request) : job(load_setup(request.file_options)) {
    Settings given = request.settings;
    given.merge(job.settings);
    job.settings = resolve(option_fields().fields(), given);
    images = open_images(request.inputs, request.log, job.sources);
    job.sources.insert(job.sources.end(), images.files.begin(), images.files.end());
    if (job.inputs.contains("monitor")) {
      monitor = monitor_values(job.inputs.extract("monitor").mapped(), images.count(), request.log);
    }
    if (!request.file_options.contains("variance")) return;
    const ImageSeries series =
        open_images({value_text(request.file_options.at("variance"))}, request.log);
    if (series.runs.size() > 1) throw DataError("variance: expected images of one type");
    variances = series.runs[0];
    check_variances(*variances, images.count(), images.runs[0]->shape());
    job.sources.insert(job.sources.end(), series.files.begin(), series.files.end());
  }

  Job sample() const {
    Job one = job;
    const SeriesFrame frame = first_good_frame(images);
    one.inputs["frames"] = frame.image;
    if (variances)
      one.inputs["variance"] = read_frame(*variances, variances->count() > 1 ? frame.index : 0);
    return one;
  }

  Job job;
  ImageSeries images;
  std::vector<double> monitor;
  std::shared_ptr<FrameSource> variances;
};

std::vector<OutputFile> result_files(const Stream& request, const Options& options,
                                     std::size_t frames) {
  std::vector<std::filesystem::path> names{request.output};
  if (is_text_output(request.output)) {
    if (options.is_cake())
      fail<UsageError>("{}: a cake needs an HDF5 output, such as OUT.h5", request.output);
    names = text_output_names(request.output, frames);
  } else if (!is_hdf5_name(request.output)) {
    fail<UsageError>("{}: expected an output that ends in .dat, .xy, .chi or .h5", request.output);
  }
  if (!is_first_process()) return {};
  std::vector<OutputFile> files;
  files.reserve(names.size());
  for (const auto& name : names) files.emplace_back(name, request.may_replace);
  return files;
}

std::string draw(const Record& record, const Arrays& row, const std::string& name) {
  const auto span_of = [&](const std::string& axis, const std::string& label) {
    const auto edges = record.axes.at(axis + "_edges").values<double>();
    return Figure::Axis{label, edges.front(), edges.back()};
  };
  Array values = row.at("intensity").converted(DType::float64);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (row.at("count").values<float>()[i] == 0) values.values<double>()[i] = NAN;
  }
  const std::string title = "intensity of " + std::filesystem::path(name).filename().string();
  const Figure::Axis radial = span_of("radial", record.options.unit().label);
  Figure figure(2);
  if (record.options.is_cake()) {
    figure.add_wide_map(title, values, radial, span_of("azimuthal", "chi (deg)"));
  } else {
    figure.add_wide_curve(title, to_vector<double>(values), radial);
  }
  return figure.png();
}

class Run {
 public:
  Run(const Stream& request, const Sources& sources, const std::vector<OutputFile>& outputs)
      : request_(request), sources_(sources), outputs_(outputs) {}

  // A series has a new run wherever the pixels' type changes.
  RunReport integrate_all() {
    for (const auto& frames : sources_.images.runs) {
      const RebinInput input{*frames, sources_.variances.get()};
      const Devices& devices = request_.devices();
      report_.seconds["read_and_init"] += watch_.lap();
      const Integration integration(devices, sources_.job.settings, sources_.job.inputs, input,
                                    request_.log, kept_);
      if (!series_) begin(integration);
      report_.seconds["configure"] += watch_.lap();
      integrate(integration, frames);
      report_.seconds["execute"] += watch_.lap();
      if (series_->tally().cancelled) break;
    }
    series_->tally().report_in(report_.result);
    report_.bad_frames = series_->tally().bad_frames;
    report_.provenance = record_.provenance;
    if (!writer_) return report_;
    if (shown_.empty()) throw DataError("no frame could be used");
    if (std::ranges::max(shown_.at("count").values<float>()) == 0) {
      request_.log.warn("no valid pixel of {} is in any bin; check the ranges and their unit",
                        shown_name_);
    }
    writer_->finish(report_.result.figures);
    report_.seconds["write"] = watch_.lap();
    return report_;
  }

  // Of the first good frame.
  std::string picture() const { return draw(record_, shown_, shown_name_); }

 private:
  void begin(const Integration& integration) {
    const Options& options = integration.options();
    record_ = {options, provenance_of(request_, sources_.job.settings), integration.curves().axes(),
               !options.no_solid_angle,
               !sources_.monitor.empty() || options.normalization_factor != 1};
    series_.emplace(sources_.images.count(), request_.log, request_.progress);
    if (outputs_.empty()) return;
    writer_ = is_text_output(request_.output) ? make_text_writer(outputs_, record_)
                                              : make_nxazint_writer(outputs_[0], record_);
  }

  void integrate(const Integration& integration, const SharedFrames& frames) {
    const std::size_t start = series_->tally().frames;
    const auto convert = [&](const RebinnedBatch& batch, std::span<const std::size_t> numbers) {
      Arrays arrays = integration.curves().allocate(batch.frames.count);
      Numbers monitor;
      for (const std::size_t number : numbers) {
        if (!sources_.monitor.empty()) monitor.push_back(sources_.monitor[number]);
      }
      integration.curves().fill(batch, monitor, arrays, 0);
      return arrays;
    };
    const auto write = [&](const Arrays& arrays, std::size_t first,
                           const std::vector<std::string>& faults) {
      std::vector<std::string> names;
      for (std::size_t row = 0; row < faults.size(); ++row) {
        names.push_back(frames->name(first - start + row));
        if (!shown_.empty() || !faults[row].empty()) continue;
        for (const auto& [name, rows] : arrays) shown_[name] = slice(rows, row);
        shown_name_ = names.back();
      }
      writer_->append(arrays, names, faults);
    };
    series_->run(integration.rebinner(), frames, sources_.variances, convert, write);
  }

  const Stream& request_;
  const Sources& sources_;
  const std::vector<OutputFile>& outputs_;
  Stopwatch watch_;
  Kept kept_;
  Record record_;
  RunReport report_;
  std::optional<RebinSeries> series_;
  std::unique_ptr<CurveWriter> writer_;
  Arrays shown_;
  std::string shown_name_;
};

}  // namespace

RunReport stream(const Stream& request) {
  Stopwatch watch;
  const Sources sources(request);
  std::vector<OutputFile> outputs =
      result_files(request, option_fields().parse(sources.job.settings), sources.images.count());
  const std::string written = outputs.size() <= 1
                                  ? request.output
                                  : fmt::format("{} to {}", outputs.front().path().string(),
                                                outputs.back().path().string());
  if (!request.png.empty() && !outputs.empty())
    outputs.emplace_back(request.png, request.may_replace);
  require_all_distinct(outputs, sources.job.sources);
  const double opening = watch.lap();

  Run run(request, sources, outputs);
  RunReport report = run.integrate_all();
  report.seconds["read_and_init"] += opening;
  if (outputs.empty()) return report;
  request.log.info("wrote {}", written);
  if (!request.png.empty()) {
    outputs.back().write(run.picture());
    request.log.info("wrote {}", request.png);
  }
  report.sample = [sources] { return sources.sample(); };
  return report;
}

}  // namespace beamcl::azint
