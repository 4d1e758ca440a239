// Commands and flags, made from the plugins' field lists.
#include "apps/command_line.hpp"

#include <CLI/CLI.hpp>

#include "apps/interrupt.hpp"
#include "apps/launcher.hpp"
#include "apps/number_lists.hpp"
#include "apps/report.hpp"
#include "apps/run_plugin.hpp"
#include "apps/shell/completion.hpp"
#include "apps/shell/config_file.hpp"
#include "apps/shell/usual_case.hpp"
#include "apps/terminal.hpp"
#include "base/fields.hpp"
#include "device/device_choice.hpp"
#include "extension/loader.hpp"
#include "io/files/output_file.hpp"
#include "io/hdf5/hdf5_writer.hpp"
#include "io/stream/replay.hpp"

namespace beamcl::cli {
namespace {

using Action = std::function<int()>;

std::string flag_of(std::string name) {
  std::ranges::replace(name, '_', '-');
  return "--" + name;
}

void add_fields(CLI::App& command, const std::vector<Field>& fields, Settings& settings,
                const FileInterface& files = {}) {
  static constexpr std::array type_names{"", "N", "X", "TEXT", "X"};
  for (const Field& field : fields) {
    if (std::ranges::count(files.settings_from_input, field.name) > 0) continue;
    const std::string flag = flag_of(field.name);
    const auto common = files.common_names.find(field.name);
    const std::string flags =
        common == files.common_names.end() ? flag : flag + "," + flag_of(common->second);
    std::string help = field.help + (field.unit.empty() ? "" : " [" + field.unit + "]");
    if (field.type == Field::Type::flag) {
      command.add_flag_callback(
          flags, [&] { settings[field.name] = true; }, help);
      continue;
    }
    const std::string usual = field.default_value ? value_text(*field.default_value) : "";
    if (!usual.empty()) help += " (default: " + usual + ")";
    const auto store = [&, flag](const std::vector<std::string>& words) {
      const std::string text = joined(words, " ");
      // An unset shell variable must not pass for "not given".
      if (text.empty()) fail<UsageError>("{}: the value is empty", flag);
      settings[field.name] = parse_value(field, text, flag);
      return true;
    };
    const bool any_count = field.type == Field::Type::numbers && field.count == 0;
    const int count = std::max(1, static_cast<int>(field.count));
    std::vector<std::string> takes = field.choices;
    if (takes.empty() || field.type != Field::Type::text) {
      takes.insert(takes.begin(), type_names.at(static_cast<std::size_t>(field.type)));
    }
    command.add_option(flags, store, help)
        ->expected(count, any_count ? -1 : count)
        ->allow_extra_args(any_count)
        ->type_name(joined(takes, "|"));
  }
}

// The last value of an option holds, but a second mask or geometry looks as if it were added.
void warn_of_repeated_files(const CLI::App& command, const FileInterface& files) {
  for (const Field& field : files.fields) {
    const CLI::Option* option = command.get_option_no_throw(flag_of(field.name));
    if (!option || field.type != Field::Type::text || !field.choices.empty() || option->count() < 2)
      continue;
    log_to_terminal(LogLevel::warning,
                    fmt::format("{} is given {} times, and only {} is used", flag_of(field.name),
                                option->count(), option->results().back()));
  }
}

// Before OpenCL starts. PoCL's name for it depends on its version.
void limit_threads(const std::string& text) {
  const Field count{.lowest = 1, .highest = 65536, .type = Field::Type::integer};
  const std::string number = value_text(parse_value(count, text, "--threads"));
  for (const char* name : {"BEAMCL_THREADS", "POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT"})
    setenv(name, number.c_str(), 1);
}

// The request outlives the command.
void add_common_options(CLI::App& command, Request& request) {
  command.add_option("--device", request.init.device,
                     "auto (or $BEAMCL_DEVICE), gpu, cpu, acc, all-gpus, ids such as 0.0,0.1, or "
                     "reference for the gold code");
  command
      .add_option_function<std::string>(
          "--device-memory",
          [&](const std::string& text) {
            request.init.device_memory = parse_size(text, "--device-memory");
          },
          "The most to use on each device, such as 512M or 8G")
      ->type_name("BYTES");
  command.add_option_function<std::string>("--threads", limit_threads, "The most cores to use")
      ->type_name("N");
  command.add_option("--config", "Options from a TOML file; those typed here override them")
      ->type_name("FILE");
  command.add_option("--png", request.png, "A picture of the result")->type_name("FILE");
  command
      .add_option("--serve", request.serve,
                  "Show the run in a browser, by default to this machine only")
      ->type_name("[ADDRESS:]PORT");
  command.add_flag("--json", request.json, "Print a summary as one JSON object");
  command.add_flag_callback("--quiet", keep_to_warnings, "Print only warnings and errors");
  command.add_flag("--force", request.may_replace, "Replace existing outputs");
  command.add_flag("--verify", request.verify, "Also compare with the gold code");
  command.add_flag("--profile", request.init.profile, "Report each kernel's time");
}

void add_plugin(CLI::App& command, const Definition& definition, Action& action) {
  const auto request = std::make_shared<Request>();
  const FileInterface& files = *definition.files;
  const auto keep_inputs = [request](const std::vector<std::string>& words) {
    request->inputs = words;
    return true;
  };
  const bool takes_several = files.takes_several_inputs;
  command.add_option(files.input_name, keep_inputs, files.input_help)
      ->required()
      ->expected(1, takes_several ? -1 : 1)
      ->allow_extra_args(takes_several);
  command
      .add_option("-o,--output", request->output,
                  fmt::format("The result (default: NAME_{}{} here, with a PNG)", definition.name,
                              files.default_ending))
      ->type_name("FILE");
  command.option_defaults()->group("Settings");
  add_fields(command, definition.fields, request->settings, files);
  command.option_defaults()->group("Reading the input");
  add_fields(command, files.fields, request->file_options, files);
  command.option_defaults()->group("Common options");
  add_common_options(command, *request);
  put_usual_case_first(command, files);
  command.callback([&, request] {
    action = [&, request] {
      if (const CLI::Option* config = command.get_option("--config"); config->count() > 0)
        apply_config_file(config->results().back(), command);
      warn_of_repeated_files(command, *definition.files);
      return run_plugin(definition, *request);
    };
  });
}

void add_simulator(CLI::App& command, const Simulator& simulator, Action& action) {
  const auto request = std::make_shared<Request>();
  command.add_option("-o,--output", request->output, "The file to write")
      ->required()
      ->type_name("FILE");
  add_fields(command, simulator.fields, request->settings);
  command.add_flag("--force", request->may_replace, "Replace an existing file");
  command.add_flag("--json", request->json, "Print the settings as one JSON object");
  command.add_flag_callback("--quiet", keep_to_warnings, "Print only warnings and errors");
  command.callback([&, request] {
    action = [&, request] {
      if (!job_processes().is_first_process()) return done;
      const OutputFile output(request->output, request->may_replace);
      const std::string content = simulator.encode(request->settings);
      const DeferInterrupt while_writing;
      output.write(content);
      inform("wrote " + request->output);
      if (request->json)
        print_simulation(request->output, resolve(simulator.fields, request->settings));
      return done;
    };
  });
}

void add_replay(CLI::App& command, Action& action) {
  const auto replay = std::make_shared<Replay>();
  command.add_option("IMAGE", replay->inputs, "Any frames, such as a simulated scan")
      ->required()
      ->take_all();
  command
      .add_option("-o,--output", replay->address,
                  "Where receivers connect, such as tcp://127.0.0.1:31001")
      ->required()
      ->type_name("ADDRESS");
  command
      .add_option("--rate", replay->rate, "Frames a second (default: as fast as they are taken)")
      ->check(CLI::Range(1e-3, 1e9));
  command.add_option("--repeat", replay->repeats, "Send the frames this many times, as one series")
      ->check(CLI::Range(1, 1'000'000));
  command.callback([&action, replay] {
    action = [replay] {
      say(fmt::format("sent {:.4g} frames a second", send_series(*replay, {log_to_terminal})));
      return done;
    };
  });
}

struct DevicesRequest {
  bool json = false;
  bool check = false;
  std::string device;
  std::vector<std::string> plugins;
};

int show_devices(const DevicesRequest& request) {
  std::vector<DeviceInfo> devices = list_devices();
  for (const std::string& line : broken_drivers()) log_to_terminal(LogLevel::warning, line);
  if (!request.check) {
    print_devices(devices, request.json);
    return done;
  }
  if (!request.device.empty()) devices = infos_of(open_devices({.device = request.device}));
  if (devices.empty()) throw UsageError("--device: the gold code is no device to check");
  std::vector<DeviceCheck> checks;
  checks.reserve(devices.size());
  for (const DeviceInfo& device : devices) checks.push_back(check_device(device, request.plugins));
  print_checks(checks, request.json);
  return std::ranges::all_of(checks, &DeviceCheck::is_right) ? done : failed;
}

void add_devices(CLI::App& command, Action& action) {
  const auto request = std::make_shared<DevicesRequest>();
  command.add_flag("--json", request->json, "Print one JSON object");
  CLI::Option* check = command.add_flag(
      "--check", request->check, "Run known answers on each device, and fail if one is wrong");
  command.add_option("--device", request->device, "Check only this: gpu, cpu, or ids such as 0.0")
      ->needs(check);
  command.add_option("--plugins", request->plugins, "Check only these, such as azint,tomo")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->take_all()
      ->needs(check);
  command.callback([&action, request] { action = [request] { return show_devices(*request); }; });
}

void add_completion(CLI::App& program, Action& action) {
  CLI::App* command =
      program.add_subcommand("completion", "Print a script that completes commands");
  command->footer("Put this line into ~/.bashrc: eval \"$(beamcl completion bash)\"");
  for (const std::string shell : {"bash", "zsh"}) {
    command->add_subcommand(shell, "For " + shell)->callback([&, shell] {
      action = [&, shell] {
        std::cout << completion_script(program, shell);
        return done;
      };
    });
  }
  command->require_subcommand(1);
}

void add_all_commands(CLI::App& program, Action& action) {
  program.description("A portable OpenCL toolbox for X-ray science");
  program.require_subcommand(1);
  for (const std::string& name : plugin_names()) {
    const Definition& definition = find_definition(name);
    add_plugin(*program.add_subcommand(definition.name, definition.summary), definition, action);
  }
  CLI::App* simulate =
      program.add_subcommand("simulate", "Write simulated data with its ground truth");
  simulate->require_subcommand(1);
  for (const std::string& name : plugin_names()) {
    const Definition& definition = find_definition(name);
    if (!definition.simulator) continue;
    add_simulator(*simulate->add_subcommand(definition.name, "Input for beamcl " + definition.name),
                  *definition.simulator, action);
  }
  add_replay(*simulate->add_subcommand("stream", "Send frames as a Dectris detector does"), action);
  add_devices(*program.add_subcommand("devices", "List the OpenCL devices, or check them"), action);
  add_completion(program, action);
}

// Names a misspelt command or flag, which CLI11 would report as something else missing.
std::string usage_message(const CLI::App& program, const CLI::ParseError& error,
                          const std::vector<ListEnd>& list_ends) {
  const CLI::App* command = &program;
  std::string path = program.get_name();
  while (!command->get_subcommands().empty()) {
    command = command->get_subcommands()[0];
    path += " " + command->get_name();
  }
  std::vector<std::string> commands;
  for (const CLI::App* inner : command->get_subcommands({})) commands.push_back(inner->get_name());
  std::vector<std::string> flags;
  for (const CLI::Option* option : command->get_options()) {
    for (const std::string& name : option->get_lnames()) flags.push_back("--" + name);
  }
  std::string message = error.what();
  if (const auto unknown = program.remaining(true); !unknown.empty()) {
    const std::string word = unknown[0].substr(0, unknown[0].find('='));
    if (word.starts_with('-')) {
      message = fmt::format("unknown option {}; {}", word, suggestion(word, flags));
    } else if (!commands.empty()) {
      message = fmt::format("unknown command \"{}\"; {}", word, suggestion(word, commands));
    } else if (!list_ends.empty()) {
      message += list_ends[0].hint();
    }
  } else if (!commands.empty()) {
    message = "name a command: " + joined(commands);
  }
  return fmt::format("{}\nSee `{} --help`.", message, path);
}

int parse_and_run(std::vector<std::string> arguments, const std::string& plugin) {
  CLI::App program("", plugin.empty() ? "beamcl" : plugin);
  program.set_version_flag("--version", "beamcl " + version());
  program.option_defaults()->take_last();
  Action action;
  if (plugin.empty()) {
    load_plugins_from_environment({log_to_terminal});
    add_all_commands(program, action);
  } else {
    program.description(find_definition(plugin).summary);
    add_plugin(program, find_definition(plugin), action);
  }
  spell_out_fractions(arguments);
  const std::vector<ListEnd> list_ends = end_number_lists(program, arguments);
  try {
    std::reverse(arguments.begin(), arguments.end());
    program.parse(arguments);
  } catch (const CLI::Success& request) {
    return program.exit(request);
  } catch (const CLI::ParseError& error) {
    join_job();
    throw UsageError(usage_message(program, error, list_ends));
  }
  join_job();
  try {
    return action();
  } catch (const FileError& error) {
    const std::string message = error.what();
    for (const ListEnd& end : list_ends) {
      if (message.starts_with(end.word)) throw FileError(message + end.hint());
    }
    throw;
  }
}

}  // namespace

int run(std::vector<std::string> arguments, const std::string& plugin) {
  return guarded([&] { return parse_and_run(std::move(arguments), plugin); });
}

int guarded(const std::function<int()>& program) {
  watch_for_interrupts();
  skip_hdf5_exit_cleanup();
  try {
    const int status = program();
    if (!std::cout.flush()) throw FileError("cannot write to standard output");
    leave_job();
    return status;
  } catch (const UsageError& error) {
    fail_job(error.what(), wrong_usage);
    return wrong_usage;
  } catch (const std::bad_alloc&) {
    fail_job("out of host memory", failed);
  } catch (const std::exception& error) {
    fail_job(error.what(), failed);
  }
  return failed;
}

}  // namespace beamcl::cli
