#include "bindings/native.hpp"

#include <pthread.h>

#include <mutex>
#include <utility>

#include "base/cached.hpp"
#include "base/fields.hpp"
#include "base/parallel.hpp"
#include "extension/loader.hpp"
#include "io/formats/poni.hpp"
#include "io/series/array_file.hpp"
#include "jobs/run_files.hpp"
#include "plugin/detector_options.hpp"

namespace beamcl::python {
namespace {

// Messages wait here, so that no device's thread ever calls into Python.
std::mutex messages_mutex;
std::vector<Message> messages;

// A fork must not catch the mutex locked.
[[maybe_unused]] const int fork_guard =
    pthread_atfork([] { messages_mutex.lock(); }, [] { messages_mutex.unlock(); },
                   [] { messages_mutex.unlock(); });

void keep_message(LogLevel level, const std::string& text) {
  const std::lock_guard lock(messages_mutex);
  messages.push_back({level, text});
}

ProgressCallback now_and_then(const ProgressCallback& progress, double interval) {
  return [=, between_reports = Stopwatch(), waited = 0.0](const Progress& state) mutable {
    waited += between_reports.lap();
    if (waited < interval) return true;
    waited = 0;
    return progress(state);
  };
}

// Where this thread's innermost run offers its result so far.
class CurrentResult {
 public:
  CurrentResult() : outer_(std::exchange(innermost, this)) {}
  CurrentResult(const CurrentResult&) = delete;
  CurrentResult& operator=(const CurrentResult&) = delete;
  ~CurrentResult() { innermost = outer_; }

  static inline thread_local CurrentResult* innermost = nullptr;
  std::function<Result()> offered;
  std::function<FileResult(Result)> with_origin;

 private:
  CurrentResult* outer_;
};

FileResult with_origin_in_files(const Definition& definition, const Job& job,
                                const Provenance& provenance, Result result) {
  const Origin origin(*definition.files, job, provenance);
  return {{std::move(result), 0, origin.arrays}, job.settings, origin.settings};
}

class PythonScan final : public GrowingInputs {
 public:
  PythonScan(Look first, std::size_t round_iterations, NextLook next, Settings& in_use)
      : look_(std::move(first)),
        round_iterations_(round_iterations),
        next_(std::move(next)),
        in_use_(in_use) {}

  Growth growth() const override { return static_cast<Growth>(look_.growth); }
  Arrays so_far() const override { return look_.inputs; }
  std::optional<std::size_t> iterations_in_a_round() const override { return round_iterations_; }
  void round_starts(const Settings& settings) override { in_use_ = settings; }
  void look_again(const Result& latest) override {
    look_ = next_({latest, watch_.lap()});
    watch_.lap();
  }

 private:
  Look look_;
  std::size_t round_iterations_;
  NextLook next_;
  Settings& in_use_;
  Stopwatch watch_;
};

}  // namespace

Handle::Handle(const std::string& name) : plugin_(find_definition(name)) {}

Handle::~Handle() = default;

void Handle::init(const std::string& device, unsigned long long device_memory, bool profile) {
  plugin_.init({device, device_memory, profile,
                [warnings = warnings_](LogLevel level, const std::string& text) {
                  if (level == LogLevel::warning) warnings->add(text);
                  keep_message(level, text);
                }});
}

Arrays Handle::origin_of(const Arrays& inputs) {
  const Provenance provenance{.devices = devices()};
  for (const auto& texts : {setup_warnings_, warnings_->texts()}) {
    for (const std::string& text : texts) provenance.warnings->add(text);
  }
  return Origin(*plugin_.definition().files, {inputs}, provenance).arrays;
}

Arrays Handle::configure(const Settings& settings, const Arrays& inputs) {
  warnings_->take();
  plugin_.configure(settings, {inputs});
  setup_warnings_ = warnings_->take();
  return origin_of(inputs);
}

TimedResult Handle::execute(const Arrays& data, const Placement& placement,
                            const ProgressCallback& progress, double interval) {
  Stopwatch watch;
  const Arrays small = pick(data, plugin_.definition().files->results.small_inputs);
  CurrentResult current;
  current.with_origin = [&](Result so_far) {
    return FileResult{{std::move(so_far), 0, origin_of(small)}, settings()};
  };
  warnings_->take();
  const Execution execution{.progress = now_and_then(progress, interval),
                            .checkpoints = {.current = &current.offered}};
  Residence residence = placement.residence;
  Residence* const used = residence.input || residence.keeps_output ? &residence : nullptr;
  TimedResult timed{placement.is_adjoint ? plugin_.execute_adjoint({data}, execution, used)
                                         : plugin_.execute({data}, execution, used),
                    watch.lap()};
  timed.kept = residence.output;
  timed.kept_name = residence.output_name;
  if (!small.empty() || !warnings_->texts().empty()) timed.origin = origin_of(small);
  return timed;
}

TimedResult Handle::follow(const Settings& settings, const Look& first,
                           unsigned long long round_iterations, const NextLook& next,
                           const ProgressCallback& progress, double interval) {
  Stopwatch watch;
  warnings_->take();
  Arrays latest_inputs = first.inputs;
  const auto next_with_origin = [&](TimedResult round) {
    round.origin = origin_of(latest_inputs);
    Look look = next(round);
    if (!look.inputs.empty()) latest_inputs = look.inputs;
    return look;
  };
  const Data inputs{.arrays = first.inputs,
                    .growing = std::make_shared<PythonScan>(first, round_iterations,
                                                            next_with_origin, round_settings_)};
  plugin_.configure(settings, inputs);
  return {
      plugin_.execute(data_among(plugin_.definition(), inputs), {now_and_then(progress, interval)}),
      watch.lap(), origin_of(latest_inputs)};
}

DeviceArray Handle::upload(const Array& values) {
  ArrayStore* const store = plugin_.array_store();
  DeviceArray array = store ? store->allocate(values.dtype(), values.shape())
                            : DeviceArray(Array(values.dtype(), values.shape()));
  array.upload(values);
  return array;
}

std::optional<DeviceArray> Handle::take_cuda(unsigned long long address, const Array& form) {
  ArrayStore* const store = plugin_.array_store();
  return store ? store->from_cuda(address, form.dtype(), form.shape()) : std::nullopt;
}

void Handle::clean() {
  plugin_.clean();
}

std::vector<DeviceInfo> Handle::devices() const {
  return infos_of(plugin_.runtime().devices());
}

Settings Handle::settings() const {
  return round_settings_.empty() ? plugin_.settings() : round_settings_;
}

Settings Handle::adjoint_settings() const {
  return plugin_.adjoint_settings();
}

std::string library_version() {
  return version();
}

Settings complete_geometry(const Settings& given) {
  return completed_geometry(given);
}

void write_poni(const std::string& path, const Settings& geometry, const std::string& spline_file) {
  Poni poni{completed_geometry(geometry)};
  if (!spline_file.empty()) poni.files["splinefile"] = std::filesystem::absolute(spline_file);
  OutputFile(path, true).write(encode_poni(poni, {fmt::format("beamcl {}", version())}));
}

std::vector<DeviceInfo> all_devices() {
  return list_devices();
}

std::vector<std::string> all_plugins() {
  return plugin_names();
}

Definition describe(const std::string& plugin) {
  return find_definition(plugin);
}

std::string load_library(const std::string& path) {
  return load_plugin(path);
}

void load_libraries_from_environment() {
  load_plugins_from_environment({keep_message});
}

Job read_inputs(const std::string& plugin, const std::string& source, const Settings& options) {
  const FileInterface& files = *find_definition(plugin).files;
  FileRunRequest request{.inputs = {source},
                         .settings = pick(options, files.settings_for_reading),
                         .file_options = options,
                         .init = {.log = keep_message}};
  for (const auto& setting : request.settings) request.file_options.erase(setting.first);
  request.settings =
      pick(resolve(find_definition(plugin).fields, request.settings), files.settings_for_reading);
  Job job = files.open(request);
  job.inputs = job.data().as_arrays();
  return job;
}

FileResult run_from_files(const std::string& plugin, const std::vector<std::string>& inputs,
                          const Settings& how, const Settings& settings,
                          const Settings& file_options, const ProgressCallback& progress,
                          double interval) {
  // An exception in the callback, such as Ctrl-C's, waits until the state is saved.
  std::exception_ptr raised;
  const auto deferring = [&, report = now_and_then(progress, interval)](const Progress& state) {
    try {
      return !raised && report(state);
    } catch (...) {
      raised = std::current_exception();
      return false;
    }
  };
  const auto text = [&](const char* name) { return std::get<std::string>(how.at(name)); };
  Stopwatch watch;
  CurrentResult current;
  const Definition& definition = find_definition(plugin);
  RunReport report = run_files(
      definition,
      {.inputs = inputs,
       .output = text("output"),
       .png = text("png"),
       .settings = settings,
       .file_options = file_options,
       .init = {text("device"),
                static_cast<std::uint64_t>(std::get<std::int64_t>(how.at("device_memory"))),
                std::get<bool>(how.at("profile")), keep_message},
       .may_replace = std::get<bool>(how.at("force")),
       .progress = deferring,
       .on_configured =
           [&](const FileRun& run) {
             current.with_origin = std::bind_front(with_origin_in_files, std::cref(definition),
                                                   std::cref(run.job), std::cref(run.provenance));
           },
       .current = &current.offered});
  if (raised) std::rethrow_exception(raised);
  FileResult done =
      with_origin_in_files(definition, report.job, report.provenance, std::move(report.result));
  done.timed.seconds = watch.lap();
  return done;
}

std::optional<FileResult> current_result() {
  const CurrentResult* const run = CurrentResult::innermost;
  if (!run) throw StateError("current() must be called on the progress callback's own thread");
  if (!run->offered) return std::nullopt;
  Result so_far = run->offered();
  so_far.cancelled = true;
  return run->with_origin(std::move(so_far));
}

void save(const std::string& path, bool force, const std::string& plugin, const Arrays& arrays,
          const Settings& figures, bool cancelled, const Arrays& origin, const Settings& settings) {
  StoredResult stored{plugin, {arrays, figures, cancelled}};
  stored.origin.arrays = origin;
  stored.origin.settings = settings;
  save_result(stored, {.output = path, .init = {.log = keep_message}, .may_replace = force});
}

StoredResult load(const std::string& path) {
  return load_result(path);
}

Array download(const DeviceArray& array) {
  return array.download();
}

SharedTensor share(const DeviceArray& array) {
  return {array};
}

void copy_to_cuda(const DeviceArray& array, unsigned long long address) {
  array.cuda()->copy_to(address, array.bytes());
}

Array read_array(const std::string& source) {
  return read_array_file(source).array;
}

unsigned long long device_memory_bytes(const std::string& text) {
  return parse_size(text, "device_memory");
}

std::vector<Message> take_messages() {
  const std::lock_guard lock(messages_mutex);
  return std::exchange(messages, {});
}

}  // namespace beamcl::python
