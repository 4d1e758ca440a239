#include "jobs/run_files.hpp"

#include <algorithm>
#include <utility>

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "io/series/array_file.hpp"
#include "jobs/output_names.hpp"
#include "plugin/lifecycle.hpp"

namespace beamcl {
namespace {

// Saving checkpoints, and likewise showing the run, takes at most about this share of a run's time.
constexpr double checkpoint_share = 0.05;
constexpr double least_view_seconds = 0.3;

// Whether a partial result would do harm in its place.
bool may_be_complete_result(const std::filesystem::path& output) {
  if (std::error_code ignored; !std::filesystem::exists(output, ignored)) return false;
  try {
    return Hdf5File(output).text_attribute("/", "partial").empty();
  } catch (const Error&) {
    return true;
  }
}

class FileDriver {
 public:
  FileDriver(const Definition& definition, FileRunRequest request)
      : files_(*definition.files), run_{std::move(request)}, plugin_(definition) {
    run_.request.init.log = [warnings = run_.provenance.warnings, log = run_.request.init.log](
                                LogLevel level, const std::string& text) {
      if (level == LogLevel::warning) warnings->add(text);
      if (log) log(level, text);
    };
  }

  RunReport go() {
    if (processes_.is_first_process()) reserve_outputs();
    plugin_.init(request_.init, processes_, Runtime::Start::in_background);
    run_.job = files_.open(request_);
    if (run_.job.is_cancelled) return {.result = {.cancelled = true}};
    growing_ = std::dynamic_pointer_cast<GrowingJob>(run_.job.growing);
    require_outputs_are_no_inputs();
    seconds_["read_and_init"] = watch_.lap();
    configure();

    if (request_.on_configured) request_.on_configured(run_);
    if (request_.on_start) request_.on_start();
    Sink discard;
    Sink* const sink = request_.output.empty() ? nullptr : writer_ ? writer_.get() : &discard;
    Result result = plugin_.execute(data_among(plugin_.definition(), run_.job.data()),
                                    {request_.progress, sink, checkpoints()});
    seconds_["execute"] += watch_.lap();

    const Log log = request_.log();
    if (writer_ && result.cancelled && !result.arrays.empty())
      log.info("interrupted: saving the current state");
    if (const std::string written = save(result, result.cancelled); !written.empty()) {
      log.info("wrote {}", written);
      if (request_.show_picture && !writer_->shows_itself() && (!files_.panels || run_.job.series))
        request_.show_picture(writer_->picture(result));
      if (picture_) log.info("wrote {}", picture_->path().string());
    }
    show(result);
    return {std::move(result), run_.provenance, seconds_, run_.job};
  }

 private:
  void reserve_outputs() {
    check_output_names(files_, request_);
    if (request_.output.empty()) return;
    require_all_distinct({{request_.output, true}}, {locate(request_.inputs[0]).file});
    const bool resumes = files_.resumes_output && files_.resumes_output(request_);
    run_.request.may_replace |= resumes;
    writer_ = files_.make_writer(run_);
    spares_earlier_ = !resumes && may_be_complete_result(request_.output);
    if (!request_.png.empty()) picture_.emplace(request_.png, request_.may_replace);
  }

  // A process knows only of the linked files that it has read.
  void require_outputs_are_no_inputs() {
    std::vector<std::filesystem::path> sources = run_.job.sources;
    const auto all = processes_.gather(bytes_of(joined({sources.begin(), sources.end()}, "\n")));
    if (!writer_) return;
    for (const Array& theirs : std::span(all).subspan(1))
      std::ranges::copy(split(text_of(theirs), "\n"), std::back_inserter(sources));
    std::vector<OutputFile> outputs = writer_->claim_files();
    if (picture_) outputs.push_back(*picture_);
    require_all_distinct(outputs, sources);
    outputs[0].clear_old_drafts(request_.log());
  }

  void configure() {
    Job& job = run_.job;
    Data inputs = job.data();
    if (!request_.output.empty())
      inputs.scratch_folder = std::filesystem::absolute(request_.output).parent_path();
    plugin_.configure(job.settings, inputs);
    job.settings = plugin_.settings();
    Settings stored = job.recorded;
    stored.merge(Settings(job.settings));
    stored.merge(Settings(request_.file_options));
    const std::size_t more = request_.inputs.size() - 1;
    stored.emplace("input",
                   request_.inputs[0] + (more > 0 ? fmt::format(" and {} more", more) : ""));
    run_.provenance = {stored, plugin_.runtime().devices_of_all_processes(), request_.output,
                       run_.provenance.warnings};
    seconds_["read_and_init"] += plugin_.runtime().seconds_waited();
    seconds_["configure"] = watch_.lap() - plugin_.runtime().seconds_waited();
  }

  // The first process's clock decides, since only it knows how long a save takes.
  Checkpoints checkpoints() {
    const double every = run_.job.checkpoint_every;
    until_due_ = every;
    return {.is_due =
                [this, every] {
                  until_due_ -= since_asked_ ? since_asked_->lap() : since_asked_.emplace().lap();
                  return writer_ && every > 0 && until_due_ <= 0;
                },
            .save =
                [this, every](Result result) {
                  seconds_["execute"] += watch_.lap();
                  const double before = seconds_["write"];
                  save(result, true);
                  since_asked_.reset();
                  until_due_ = std::max(every, (seconds_["write"] - before) / checkpoint_share);
                },
            .is_view_due = [this] { return is_view_due(); },
            .show = [this](const Result& result) { show(result); },
            .current = request_.current};
  }

  bool is_view_due() {
    until_view_ -= since_view_.lap();
    is_view_asked_ =
        request_.display && files_.panels && until_view_ <= 0 && request_.display->is_watched();
    return is_view_asked_;
  }

  void show(const Result& result) {
    if (!request_.display) return;
    if (std::exchange(is_view_asked_, false))
      until_view_ = std::max(least_view_seconds, since_view_.lap() / checkpoint_share);
    if (!files_.panels || result.arrays.empty()) return;
    // Without its frames, which the display must not keep alive.
    const Job job{.metadata = growing_ ? growing_->job().metadata : run_.job.metadata,
                  .series = run_.job.series};
    request_.display->show(std::bind_front(files_.panels, job, result), result.figures);
  }

  std::string save(Result& result, bool is_partial) {
    if (growing_) {
      const Job now = growing_->job();
      run_.job.inputs = now.inputs;
      run_.job.metadata = now.metadata;
      run_.job.digest = now.digest;
    }
    if (files_.add_figures) files_.add_figures(run_.job, result);
    if (!writer_) return "";
    Provenance& provenance = run_.provenance;
    provenance.is_partial = is_partial;
    provenance.placing =
        is_partial && spares_earlier_ ? Placing::beside_the_earlier : Placing::under_its_name;
    std::string written = writer_->save(result);
    track_partial_file(written, result);
    if (picture_ && !written.empty()) {
      picture_->write(writer_->picture(result));
      picture_->allow_replacing();
    }
    seconds_["write"] += watch_.lap();
    return written;
  }

  void track_partial_file(const std::string& written, const Result& result) {
    if (!spares_earlier_) return;
    const OutputFile beside = OutputFile(request_.output, true).placed(Placing::beside_the_earlier);
    if (has_partial_file_ && !run_.provenance.is_partial) beside.remove_if_replacing();
    if (written != beside.path()) return;
    if (!std::exchange(has_partial_file_, true))
      request_.log().info("the earlier {} is kept until a run finishes; this one saves to {}",
                          request_.output, written);
    if (!result.cancelled) return;
    run_.provenance.output = written;
    if (picture_) picture_ = picture_->placed(Placing::beside_the_earlier);
  }

  const FileInterface& files_;
  FileRun run_;
  const FileRunRequest& request_ = run_.request;
  const Communicator& processes_ = request_.processes;
  Stopwatch watch_;
  std::map<std::string, double> seconds_;
  // These two on the first process alone.
  std::unique_ptr<ResultWriter> writer_;
  std::optional<OutputFile> picture_;
  // A complete result is under the output's name, and no partial one may replace it.
  bool spares_earlier_ = false;
  bool has_partial_file_ = false;
  std::shared_ptr<GrowingJob> growing_;
  Lifecycle plugin_;
  std::optional<Stopwatch> since_asked_;
  double until_due_ = 0;
  Stopwatch since_view_;
  double until_view_ = 0;
  bool is_view_asked_ = false;
};

}  // namespace

RunReport run_files(const Definition& definition, FileRunRequest request) {
  if (request.inputs.empty() ||
      (request.inputs.size() > 1 && !definition.files->takes_several_inputs))
    fail<UsageError>("found {} inputs; expected {}", request.inputs.size(),
                     definition.files->input_name);
  return FileDriver(definition, std::move(request)).go();
}

}  // namespace beamcl
