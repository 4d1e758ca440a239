#include "apps/run_plugin.hpp"

#include "apps/command_line.hpp"
#include "apps/interrupt.hpp"
#include "apps/launcher.hpp"
#include "apps/report.hpp"
#include "apps/serve/page_server.hpp"
#include "apps/terminal.hpp"
#include "base/parallel.hpp"
#include "device/device_choice.hpp"
#include "io/series/array_file.hpp"
#include "io/stream/message_socket.hpp"
#include "jobs/run_files.hpp"
#include "plugin/lifecycle.hpp"

namespace beamcl::cli {
namespace {

void name_default_outputs(const Definition& definition, Request& request) {
  if (!request.output.empty()) return;
  auto first = std::filesystem::absolute(locate(request.inputs[0]).file).lexically_normal();
  if (!first.has_filename()) first = first.parent_path();
  const std::string stem =
      (is_stream_address(request.inputs[0]) ? "stream" : first.stem().string()) + "_" +
      definition.name;
  request.output = stem + definition.files->default_ending;
  if (request.png.empty()) request.png = stem + ".png";
}

// Ranks may differ in their devices, but in nothing that decides what they do together.
std::string work_of(const Definition& definition, const Request& request) {
  std::string work = fmt::format("{} {} {} {}", definition.name, joined(request.inputs),
                                 request.output, requested_device(request.init) == "reference");
  for (const Settings& settings : {request.settings, request.file_options}) {
    for (const auto& [name, value] : settings) work += " " + name + " " + value_text(value);
  }
  return work;
}

// On the first process alone.
double difference_from_gold(const Definition& definition, const RunReport& report,
                            FileRunRequest request) {
  request.init.log = {};
  Job whole = report.job;
  if (!pick(whole.inputs, definition.inputs_of_a_share).empty()) {
    request.processes = {};
    whole.inputs = definition.files->open(request).inputs;
  }
  const auto& sample = definition.files->sample;
  const Job job = sample ? sample(whole, report.result) : whole;
  Settings settings = definition.verification.overrides(job.settings);
  settings.merge(Settings(job.settings));
  const auto result_on = [&](const InitOptions& options) {
    Lifecycle plugin(definition);
    plugin.init(options);
    plugin.configure(settings, job.data());
    return plugin.execute(data_among(definition, job.data()));
  };
  return definition.verification.difference(result_on(request.init),
                                            result_on({.device = "reference"}));
}

// Ctrl-C ends the program at once until there is something to save.
RunReport run_and_show(const Definition& definition, FileRunRequest request) {
  std::optional<DeferInterrupt> until_saved;
  request.on_start = [&] {
    if (!until_saved) until_saved.emplace();
  };
  request.progress = [defer = request.on_start, also = request.progress](const Progress& progress) {
    defer();
    show_progress(progress);
    if (also) also(progress);
    return !was_interrupted();
  };
  return run_files(definition, request);
}

int run_and_report(const Definition& definition, const Request& request,
                   const std::function<void(const RunReport&)>& take) {
  Stopwatch whole;
  RunReport report = run_and_show(definition, request);
  Settings& figures = report.result.figures;
  if (request.processes.size() > 1)
    figures["ranks"] = static_cast<std::int64_t>(request.processes.size());
  take(report);
  const bool was_stopped = request.processes.any(was_interrupted());
  if (!request.processes.is_first_process()) return done;

  double difference = 0;
  double tolerance = 0;
  if (request.verify && !was_stopped) {
    inform("comparing with the gold code");
    Stopwatch watch;
    figures["difference_from_gold"] = difference =
        difference_from_gold(definition, report, request);
    tolerance = definition.verification.tolerance_for(report.job.settings, report.result);
    report.seconds["verify"] = watch.lap();
  }
  report.seconds["total"] = whole.lap();
  print_run(definition.name,
            report.provenance.output.empty() ? request.output : report.provenance.output.string(),
            report, request.json);
  if (!(difference <= tolerance)) {
    fail<NumericalError>("the result differs from the gold code's by {:.3g}, more than {:g}",
                         difference, tolerance);
  }
  if (was_stopped || was_interrupted()) return interrupted;
  for (const std::string kind : {"frames", "scans"}) {
    if (const auto bad = figures.find("bad_" + kind);
        bad != figures.end() && bad->second != Value(std::int64_t{0}))
      fail<DataError>("{} of the {} could not be used; the others are saved",
                      value_text(bad->second), kind);
  }
  return done;
}

int run_and_serve(const Definition& definition, Request request) {
  RunView view(definition.name, joined(request.inputs));
  BeamlineEditor editor(view);
  const PageServer server(request.serve, view, editor);
  say("showing the run at " + server.link());
  request.display = &view;
  request.show_picture = std::bind_front(&RunView::show_picture, &view);
  request.progress = [&](const Progress& progress) {
    view.show_progress(progress);
    return true;
  };
  request.init.log = [&](LogLevel level, const std::string& text) {
    if (level == LogLevel::warning) view.add_warning(text);
    log_to_terminal(level, text);
  };
  Job job;
  int status = done;
  try {
    status = run_and_report(definition, request, [&](const RunReport& report) {
      view.set("figures", json_of(report.result.figures));
      if (definition.files->is_beamline) job = report.job;
    });
  } catch (const Error& error) {
    view.set("error", error.what());
    view.set("state", "failed");
    view.wait_until_seen();
    throw;
  }
  const DeferInterrupt until_seen;
  view.set("state", status == done ? "finished" : "stopped");
  if (status == done && definition.files->is_beamline && request.processes.size() == 1) {
    std::fflush(stdout);
    say("the page can now change the beamline; Ctrl-C ends it");
    editor.run(definition, request, job);
  }
  view.wait_until_seen();
  return status;
}

}  // namespace

int run_plugin(const Definition& definition, Request request) {
  name_default_outputs(definition, request);
  require_same_work(work_of(definition, request));
  request.init.log = log_to_terminal;
  request.processes = job_processes();
  const bool is_first = request.processes.is_first_process();
  const bool is_gold = requested_device(request.init) == "reference";
  if (request.processes.size() > 1 && (is_gold || !definition.uses_processes)) {
    if (!is_first) return done;
    log_to_terminal(LogLevel::warning, (is_gold ? "the gold code" : definition.name) +
                                           " runs on rank 0 alone; the others wait");
    request.processes = {};
  }

  if (!is_first || request.serve.empty())
    return run_and_report(definition, request, [](const RunReport&) {});
  return run_and_serve(definition, request);
}

}  // namespace beamcl::cli
