#include "run_plugin.hpp"

#include <future>

#include "array_file.hpp"
#include "command_line.hpp"
#include "interrupt.hpp"
#include "output_file.hpp"
#include "parallel.hpp"
#include "report.hpp"
#include "terminal.hpp"

namespace beamcl::cli {
namespace {

struct Outputs {
  explicit Outputs(const Request& request) : result(request.output, request.force) {
    if (request.png.empty()) return;
    picture.emplace(request.png, request.force);
    picture->require_distinct_from({result.path()});
  }

  void require_distinct_from(const std::vector<std::filesystem::path>& inputs) const {
    result.require_distinct_from(inputs);
    if (picture) picture->require_distinct_from(inputs);
  }

  OutputFile result;
  std::optional<OutputFile> picture;
};

void name_default_outputs(const Definition& definition, Request& request) {
  if (!request.output.empty()) return;
  const std::string stem = locate(request.input).file.stem().string() + "_" + definition.name;
  request.output = stem + ".h5";
  if (request.png.empty()) request.png = stem + ".png";
}

// Drivers take about as long to start as a large file takes to read.
Job init_while_loading(Plugin& plugin, const Definition& definition, const Request& request) {
  std::future<void> started = std::async(std::launch::async, [&] { plugin.init(request.init); });
  Job job = definition.files.load(request.input, request.file_options, {log_to_terminal});
  started.get();
  return job;
}

double difference_from_gold(Plugin& plugin, const Definition& definition, const Job& job) {
  Settings settings = plugin.settings();
  for (const auto& [name, value] : definition.verification.overrides(settings)) {
    settings[name] = value;
  }
  Plugin gold(definition.name);
  gold.init({.device = "reference"});
  const auto result_of = [&](Plugin& candidate) {
    candidate.configure(settings, job.inputs);
    return candidate.execute(data_among(definition, job.inputs));
  };
  return definition.verification.difference(result_of(plugin), result_of(gold));
}

}  // namespace

int run_plugin(const Definition& definition, Request request) {
  name_default_outputs(definition, request);
  OutputFile(request.output, true).require_distinct_from({locate(request.input).file});
  const Outputs outputs(request);
  request.init.log = log_to_terminal;

  RunReport report{definition.name, request.output};
  Stopwatch whole;
  Stopwatch watch;
  Plugin plugin(definition.name);
  const Job job = init_while_loading(plugin, definition, request);
  outputs.require_distinct_from(job.sources);
  report.seconds["read_and_init"] = watch.lap();

  plugin.configure(request.settings, job.inputs);
  report.provenance = {plugin.settings(), plugin.devices()};
  report.provenance.settings.merge(request.file_options);
  report.provenance.settings["input"] = request.input;
  report.seconds["configure"] = watch.lap();
  {
    const DeferInterrupt until_saved;
    report.result =
        plugin.execute(data_among(definition, job.inputs), [](const Progress& progress) {
          show_progress(progress);
          return !was_interrupted();
        });
    report.seconds["execute"] = watch.lap();
    if (report.result.cancelled) say("interrupted: saving the current state");
    outputs.result.write(definition.files.encode(job, report.result, report.provenance));
    say("wrote " + request.output);
    if (outputs.picture) {
      outputs.picture->write(definition.files.draw(job, report.result));
      say("wrote " + request.png);
    }
    report.seconds["write"] = watch.lap();
  }

  double difference = 0;
  if (request.verify && !was_interrupted()) {
    say("comparing with the gold code");
    difference = difference_from_gold(plugin, definition, job);
    report.result.figures["difference_from_gold"] = difference;
    report.seconds["verify"] = watch.lap();
  }
  report.seconds["total"] = whole.lap();
  print_run(report, request.json);
  if (!(difference <= definition.verification.tolerance)) {
    fail<NumericalError>("the result differs from the gold code's by {:.3g}, more than {:g}",
                         difference, definition.verification.tolerance);
  }
  return was_interrupted() ? interrupted : done;
}

}  // namespace beamcl::cli
