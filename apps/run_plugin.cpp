#include "run_plugin.hpp"

#include <future>

#include "array_file.hpp"
#include "command_line.hpp"
#include "communicator.hpp"
#include "device_choice.hpp"
#include "interrupt.hpp"
#include "launcher.hpp"
#include "output_file.hpp"
#include "output_names.hpp"
#include "parallel.hpp"
#include "report.hpp"
#include "terminal.hpp"

namespace beamcl::cli {
namespace {

// Drivers take about as long to start as a large file takes to read.
Job init_while_loading(Plugin& plugin, const Definition& definition, const Request& request) {
  std::future<void> started = std::async(std::launch::async, [&] { plugin.init(request.init); });
  const FileFront& files = definition.files;
  const Log log{log_to_terminal};
  Job job = files.load_all ? files.load_all(request.inputs, request.file_options, log)
                           : files.load(request.inputs[0], request.file_options, log);
  started.get();
  return job;
}

bool show_and_go_on(const Progress& progress) {
  show_progress(progress);
  return !was_interrupted();
}

// The job holds the settings that were used.
double difference_from_gold(const Definition& definition, const Job& job, InitOptions init) {
  Settings settings = definition.verification.overrides(job.settings);
  settings.merge(Settings(job.settings));
  const auto result_on = [&](const InitOptions& options) {
    Plugin plugin(definition.name);
    plugin.init(options);
    plugin.configure(settings, job.inputs);
    return plugin.execute(data_among(definition, job.inputs));
  };
  init.log = {};
  return definition.verification.difference(result_on(init), result_on({.device = "reference"}));
}

RunReport run_in_memory(const Definition& definition, const Request& request) {
  require_all_distinct(outputs_here(request.output, "", true), {locate(request.inputs[0]).file});
  std::vector<OutputFile> outputs = outputs_here(request.output, request.png, request.force);
  const std::size_t named = outputs.size();
  if (named > 0 && definition.files.beside_output) {
    for (const auto& path : definition.files.beside_output(request.output))
      outputs.emplace_back(path, request.force);
  }
  RunReport report;
  Stopwatch watch;
  Plugin plugin(definition.name);
  Job job = init_while_loading(plugin, definition, request);
  require_all_distinct(outputs, job.sources);
  report.seconds["read_and_init"] = watch.lap();

  Settings settings = request.settings;
  settings.merge(job.settings);
  plugin.configure(settings, job.inputs);
  job.settings = plugin.settings();
  report.provenance = {job.settings, devices_of_job(plugin.devices()), request.output};
  report.provenance.settings.merge(Settings(request.file_options));
  report.provenance.settings["input"] = joined(request.inputs);
  report.seconds["configure"] = watch.lap();

  const DeferInterrupt until_saved;
  report.result = plugin.execute(data_among(definition, job.inputs), show_and_go_on);
  report.seconds["execute"] = watch.lap();
  if (outputs.empty()) return report;
  if (report.result.cancelled) say("interrupted: saving the current state");
  std::vector<std::pair<OutputFile, std::string>> parts;
  parts.emplace_back(outputs[0], definition.files.encode(job, report.result, report.provenance));
  for (const OutputFile& beside : std::span(outputs).subspan(named))
    parts.emplace_back(beside,
                       definition.files.encode(job, report.result, {.output = beside.path()}));
  write_together(parts);
  say("wrote " + request.output);
  if (!request.png.empty()) {
    outputs[1].write(definition.files.draw(job, report.result));
    say("wrote " + request.png);
  }
  report.seconds["write"] = watch.lap();
  report.sample = [job, result = report.result, part = definition.files.sample] {
    return part ? part(job, result) : job;
  };
  return report;
}

RunReport run_stream(const Definition& definition, const Request& request) {
  const std::shared_future<Devices> devices =
      std::async(std::launch::async, open_devices, request.init).share();
  // The first progress comes before any output is begun.
  std::optional<DeferInterrupt> until_saved;
  const auto progress = [&](const Progress& state) {
    if (!until_saved) until_saved.emplace();
    return show_and_go_on(state);
  };
  RunReport report = definition.files.stream({request.inputs,
                                              request.output,
                                              request.png,
                                              request.force,
                                              request.settings,
                                              request.file_options,
                                              [&]() -> const Devices& { return devices.get(); },
                                              {log_to_terminal},
                                              progress});
  report.result.profile = take_profile(devices.get());
  return report;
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

}  // namespace

int run_plugin(const Definition& definition, Request request) {
  settle_output_names(definition, request);
  require_same_work(work_of(definition, request));
  request.init.log = log_to_terminal;
  const bool is_first = is_first_process();
  const bool is_gold = requested_device(request.init) == "reference";
  std::optional<WorkAlone> alone;
  if (process_place().count > 1 && (is_gold || !definition.uses_processes)) {
    if (!is_first) return done;
    log_to_terminal(LogLevel::warning, (is_gold ? "the gold code" : definition.name) +
                                           " runs on rank 0 alone; the others wait");
    alone.emplace();
  }
  Stopwatch whole;
  RunReport report = (definition.files.stream ? run_stream : run_in_memory)(definition, request);
  if (process_place().count > 1)
    report.result.figures["ranks"] = static_cast<std::int64_t>(process_place().count);
  const bool was_stopped = processes().any(was_interrupted());
  if (!is_first) return done;
  alone.emplace();

  double difference = 0;
  if (request.verify && !was_stopped) {
    say("comparing with the gold code");
    Stopwatch watch;
    difference = difference_from_gold(definition, report.sample(), request.init);
    report.result.figures["difference_from_gold"] = difference;
    report.seconds["verify"] = watch.lap();
  }
  report.seconds["total"] = whole.lap();
  print_run(definition.name, request.output, report, request.json);
  const Verification& check = definition.verification;
  const double tolerance = check.tolerance_of ? check.tolerance_of(report.result) : check.tolerance;
  if (!(difference <= tolerance)) {
    fail<NumericalError>("the result differs from the gold code's by {:.3g}, more than {:g}",
                         difference, tolerance);
  }
  if (was_stopped || was_interrupted()) return interrupted;
  if (report.bad_frames > 0) {
    fail<DataError>("{} of the frames could not be used; the others are saved", report.bad_frames);
  }
  return done;
}

}  // namespace beamcl::cli
