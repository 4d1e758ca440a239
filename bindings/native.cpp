#include "native.hpp"

#include <pthread.h>

#include <mutex>
#include <utility>

#include "array_file.hpp"
#include "fields.hpp"
#include "loader.hpp"
#include "parallel.hpp"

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

}  // namespace

Handle::Handle(const std::string& name) : plugin_(name) {}

Handle::~Handle() = default;

void Handle::init(const std::string& device, unsigned long long device_memory, bool profile) {
  plugin_.init({device, device_memory, profile, keep_message});
}

void Handle::configure(const Settings& settings, const Arrays& inputs) {
  plugin_.configure(settings, inputs);
}

TimedResult Handle::execute(const Arrays& data, const ProgressCallback& progress, double interval) {
  Stopwatch between_reports;
  double waited = 0;
  const ProgressCallback now_and_then = [&](const Progress& state) {
    waited += between_reports.lap();
    if (waited < interval) return true;
    waited = 0;
    return progress(state);
  };
  Stopwatch watch;
  return {plugin_.execute(data, now_and_then), watch.lap()};
}

void Handle::clean() {
  plugin_.clean();
}

std::vector<DeviceInfo> Handle::devices() const {
  return plugin_.devices();
}

Settings Handle::settings() const {
  return plugin_.settings();
}

std::string library_version() {
  return version();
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
  return find_definition(plugin).files.load(source, options, {keep_message});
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
