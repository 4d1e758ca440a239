// The command: a run that saves its state as it goes, or one in rounds that take in new frames.
#include <thread>

#include "algorithms.hpp"
#include "array_file.hpp"
#include "elements.hpp"
#include "files.hpp"
#include "load.hpp"
#include "output_file.hpp"
#include "parallel.hpp"

namespace beamcl::ptycho {
namespace {

constexpr auto poll_interval = std::chrono::milliseconds(200);
// Saving takes at most about this share of the time.
constexpr double checkpoint_share = 0.05;
// Of the iterations between two looks at a growing scan. Fewer would leave no room for a
// correction.
constexpr double round_seconds = 1;
constexpr double least_round_iterations = 12;

struct Opened {
  Opened(const std::vector<std::string>& inputs, const Settings& given, const std::string& output,
         const Log& log)
      : options(given) {
    const std::string source = checked_load_options(given).resume;
    std::error_code ignored;
    is_own_output = !source.empty() && std::filesystem::weakly_canonical(source, ignored) ==
                                           std::filesystem::weakly_canonical(output, ignored);
    if (is_own_output && !std::filesystem::exists(source, ignored)) {
      log.warn("{} does not exist yet, so the run starts from the beginning", source);
    } else if (!source.empty()) {
      resumed = read_result(source);
      options.merge(Settings(resumed->file_options));
    }
    loader.emplace(inputs, options);
  }

  Job load(const Log& log) {
    Job job = loader.value().load(log);
    if (!resumed) return job;
    add_resumed(*resumed, loader.value().options().resume, job, log);
    if (!is_own_output) job.sources.emplace_back(loader.value().options().resume);
    return job;
  }

  Settings options;
  bool is_own_output;
  std::optional<Resumed> resumed;
  std::optional<Loader> loader;
};

class Run {
 public:
  explicit Run(const Stream& request)
      : request_(request),
        opened_(request.inputs, request.file_options, request.output, request.log),
        loader_(opened_.loader.value()) {
    may_replace_ = request.may_replace || (opened_.is_own_output && opened_.resumed);
    const Settings& asked = request.settings;
    if (opened_.resumed && asked.contains("algorithm") && asked.at("algorithm") == Value("raar")) {
      for (const char* of_admm : {"final_beta", "likelihood"})
        opened_.resumed->settings.erase(of_admm);
    }
    if (loader_.options().follow && process_place().count > 1)
      throw UsageError("--follow takes one process, which may have several devices");
    require_all_distinct(outputs_here(request.output, "", true), {locate(request.inputs[0]).file});
    outputs();
  }

  RunReport go() {
    Stopwatch watch;
    const bool follows = loader_.options().follow;
    follows ? wait_for_first_frames() : take(opened_.load(request_.log));
    if (job_.inputs.empty()) return {.result = {.cancelled = true}};
    require_all_distinct(outputs(), sources_of_all());
    report_.provenance = provenance_of(request_, settings_);
    report_.provenance.settings.merge(Settings(opened_.options));
    opened_.resumed.reset();
    report_.seconds["read_and_init"] = watch.lap();
    Settings last = settings_;
    if (follows) follow(last);
    if (going_) run_round(last, periodic_saves());
    if (!going_) request_.log.info("interrupted: saving the current state");
    watch.lap();
    save();
    report_.seconds["write"] += watch.lap();
    request_.log.info("wrote {}", request_.output);
    if (!request_.png.empty()) request_.log.info("wrote {}", request_.png);
    job_.inputs.erase("state");
    job_.settings = settings_;
    report_.sample = [job = job_, inputs = request_.inputs, options = opened_.options]() mutable {
      if (job.inputs.contains("held")) job.inputs = Loader(inputs, options).load({}).inputs;
      return job;
    };
    report_.result.arrays.clear();
    return report_;
  }

 private:
  std::vector<OutputFile> outputs() const {
    return outputs_here(request_.output, request_.png, may_replace_);
  }

  // A process knows only of the linked files that it has read.
  std::vector<std::filesystem::path> sources_of_all() const {
    const std::string own = joined({job_.sources.begin(), job_.sources.end()}, "\n");
    std::vector<std::filesystem::path> all = job_.sources;
    for (const Array& theirs : processes().gather(bytes_of(own)))
      std::ranges::copy(split(text_of(theirs), "\n"), std::back_inserter(all));
    return all;
  }

  void take(Job job) {
    if (job_.inputs.contains("state")) job.inputs["state"] = job_.inputs.at("state");
    if (settings_.empty()) {
      settings_ = request_.settings;
      settings_.merge(job.settings);
      settings_ = resolve(option_fields().fields(), settings_);
    }
    job_ = std::move(job);
  }

  std::size_t frames() const { return job_.inputs.at("frames").shape()[0]; }
  std::int64_t done() const {
    return std::get<std::int64_t>(report_.result.figures.at("iterations"));
  }

  // Leaves the state in the job. Gives the seconds spent iterating.
  double run_round(const Settings& settings, const Checkpoints& checkpoints = {}) {
    Stopwatch watch;
    const Log log = rounds_++ == 0 ? request_.log : Log();
    const auto solver =
        make_reconstruction(request_.devices(), settings, job_.inputs, log, checkpoints);
    report_.seconds["configure"] += watch.lap();
    std::optional<Stopwatch> clock;
    double spent = 0;
    report_.result = solver->execute(job_.inputs, [&](const Progress& progress) {
      if (!progress.figures.contains("side_run"))
        spent += clock ? clock->lap() : clock.emplace().lap();
      return going_ = request_.progress(progress);
    });
    going_ = !processes().any(!going_);
    report_.seconds["execute"] += watch.lap();
    job_.inputs["state"] = report_.result.arrays.at("state");
    return spent;
  }

  void save() {
    Result& result = report_.result;
    if (result.figures.contains("resolution_pixels")) {
      result.figures["resolution_m"] =
          std::get<double>(result.figures.at("resolution_pixels")) *
          std::ranges::max(job_.metadata.at("pixel_size").values<double>());
    }
    const auto files = outputs();
    const std::string digest = first_frame_digest(job_);
    if (!files.empty()) files[0].write(encode_result(job_, result, report_.provenance, digest));
    if (files.size() > 1) files[1].write(draw_result(job_, result));
    may_replace_ = true;
  }

  // The first process's clock decides, since only it knows how long a save takes.
  Checkpoints periodic_saves() {
    const double every = loader_.options().checkpoint_every;
    return {.is_due =
                [this, every] {
                  if (!since_due_) until_due_ = every;
                  until_due_ -= since_due_ ? since_due_->lap() : since_due_.emplace().lap();
                  return every > 0 && until_due_ <= 0 && is_first_process();
                },
            .save =
                [this, every](Result result) {
                  report_.result = std::move(result);
                  save();
                  report_.result = {};
                  const double taken = since_due_.value().lap();
                  report_.seconds["write"] += taken;
                  report_.seconds["execute"] -= taken;
                  until_due_ = std::max(every, taken / checkpoint_share);
                }};
  }

  // A file that is being written may be missing, locked or incomplete for a while.
  std::optional<Job> try_load(const Log& log) {
    try {
      Job job = opened_.load(log);
      is_unreadable_ = false;
      return job;
    } catch (const UsageError&) {
      throw;
    } catch (const Error&) {
      is_unreadable_ = true;
      return std::nullopt;
    }
  }

  bool wait_and_go_on() {
    std::this_thread::sleep_for(poll_interval);
    return going_ = request_.progress({job_.inputs.empty() ? 0 : frames(), 0});
  }

  void wait_for_first_frames() {
    request_.log.info("following {}", request_.inputs[0]);
    Stopwatch watch;
    double waited = 0;
    while (waited <= loader_.options().follow_timeout) {
      // Neighbours are needed to find a defocus.
      auto job = try_load({});
      if (job && (job->inputs.at("frames").shape()[0] >= 16 || !loader_.is_being_written())) break;
      if (job && seen_ != job->inputs.at("frames").shape()[0])
        std::tie(seen_, waited) = std::pair(job->inputs.at("frames").shape()[0], 0);
      if (!wait_and_go_on()) return;
      waited += watch.lap();
    }
    take(opened_.load(request_.log));
  }

  // Until the writer closes the file, or nothing new comes. `last` gets the iterations that remain.
  void follow(Settings& last) {
    Settings live = settings_;
    for (const auto& [name, value] :
         Settings{{"tolerance", 0.0}, {"frc", false}, {"keep_state", false}})
      live[name] = value;
    live.erase("final_beta");
    auto reached = static_cast<std::int64_t>(
        job_.inputs.contains("state") ? Checkpoint::from(job_.inputs.at("state")).residuals.size()
                                      : 0);
    bool was_open = loader_.is_being_written();
    Stopwatch since_growth;
    double idle = 0;
    for (double iterations = 2 * least_round_iterations;;) {
      live["iterations"] = reached += static_cast<std::int64_t>(iterations);
      const double spent = run_round(live);
      if (!going_) return;
      save();
      const std::size_t before = frames();
      if (auto job = try_load({})) take(std::move(*job));
      idle += since_growth.lap();
      if (frames() > before) {
        idle = 0;
        request_.log.info("{} frames; the residual was {:.4g}", frames(),
                          std::get<double>(report_.result.figures.at("residual")));
      }
      if ((was_open && !is_unreadable_ && !loader_.is_being_written()) ||
          idle > loader_.options().follow_timeout)
        break;
      was_open |= loader_.is_being_written();
      const double slowing = static_cast<double>(frames()) / static_cast<double>(before);
      iterations =
          std::clamp(iterations * round_seconds / (spent * slowing), least_round_iterations, 1e4);
    }
    if (loader_.is_being_written() || is_unreadable_)
      request_.log.warn("the writer has not closed the file, but nothing new has come for {:.0f} s",
                        idle);
    loader_.expect_no_more();
    if (auto job = try_load({})) take(std::move(*job));
    request_.log.info("the scan has ended, with {} frames", frames());
    last["iterations"] = done() + std::get<std::int64_t>(settings_.at("iterations"));
  }

  const Stream& request_;
  Opened opened_;
  Loader& loader_;
  bool may_replace_;
  Job job_;
  Settings settings_;
  RunReport report_;
  std::optional<Stopwatch> since_due_;
  double until_due_ = 0;
  std::size_t rounds_ = 0;
  std::size_t seen_ = 0;
  bool going_ = true;
  bool is_unreadable_ = false;
};

}  // namespace

Job load(const std::string& input, const Settings& settings, const Log& log) {
  return Opened({input}, settings, "", log).load(log);
}

RunReport stream(const Stream& request) {
  return Run(request).go();
}

}  // namespace beamcl::ptycho
