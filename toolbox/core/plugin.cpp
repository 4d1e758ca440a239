#include "beamcl/plugin.hpp"

#include <utility>

#include "definition.hpp"
#include "device_choice.hpp"
#include "elements.hpp"
#include "fields.hpp"
#include "host_memory.hpp"
#include "large_vector.hpp"

namespace beamcl {
namespace {

std::string form_of(const Array& array) {
  return fmt::format("{} {}", dtype_name(array.dtype()), shape_text(array.shape()));
}

void check_input_names(const Definition& definition, const Arrays& inputs) {
  std::vector<std::string> names;
  for (const Input& input : definition.inputs) names.push_back(input.name);
  for (const auto& [name, array] : inputs) {
    if (std::find(names.begin(), names.end(), name) == names.end()) {
      fail<UsageError>("unknown input \"{}\"; {}", name, suggestion(name, names));
    }
  }
  for (const Input& input : definition.inputs) {
    if (input.is_required() && !inputs.contains(input.name)) {
      fail<UsageError>("{} needs the input \"{}\"", definition.name, input.name);
    }
  }
}

}  // namespace

struct Plugin::State {
  const Definition& definition;
  Log log;
  std::optional<SpareMemoryKeeper> spare_memory;
  std::optional<Devices> devices;
  Kept kept;
  std::unique_ptr<Algorithm> algorithm;
  Settings settings;
  std::map<std::string, std::string> data_forms;
  bool executing = false;

  void require_idle(const char* call) const {
    if (devices && !devices->empty()) require_unforked();
    if (executing) fail<StateError>("{}() cannot be called while execute() runs", call);
  }
  void require_init(const char* call) const {
    if (!devices) fail<StateError>("call init() before {}()", call);
  }
  void require_configure(const char* call) const {
    if (algorithm) return;
    fail<StateError>("call {}configure() before {}()", devices ? "" : "init() and ", call);
  }

  void check_data(const Arrays& data) const {
    for (const auto& [name, array] : data) {
      if (!data_forms.contains(name)) {
        fail<UsageError>("execute() takes no \"{}\"; give it to configure()", name);
      }
    }
    for (const auto& [name, form] : data_forms) {
      if (!data.contains(name)) fail<UsageError>("execute() needs the input \"{}\"", name);
      if (form_of(data.at(name)) != form) {
        fail<DataError>("\"{}\" is {}, but was configured as {}; call configure() again", name,
                        form_of(data.at(name)), form);
      }
    }
  }
};

Plugin::Plugin(const std::string& name) : state_(new State{find_definition(name)}) {}

Plugin::~Plugin() {
  // In a forked child, releasing the parent's OpenCL objects would hang.
  if (state_->devices && !state_->devices->empty() && forked_since_opencl_started()) {
    [[maybe_unused]] const State* abandoned = state_.release();
  }
}

const std::vector<Field>& Plugin::fields() const {
  return state_->definition.fields;
}

void Plugin::init(const InitOptions& options) {
  state_->require_idle("init");
  Devices opened = open_devices(options);
  state_->algorithm.reset();
  state_->kept.on_devices.reset();
  state_->devices = std::move(opened);
  state_->log = {options.log};
  static const std::size_t most_spare = std::min<std::uint64_t>(usable_memory() / 16, 2ULL << 30);
  state_->spare_memory.reset();
  if (!state_->devices->empty()) state_->spare_memory.emplace(most_spare);
}

void Plugin::configure(const Settings& settings, const Arrays& inputs) {
  State& state = *state_;
  state.require_idle("configure");
  state.require_init("configure");
  Settings resolved = resolve(fields(), settings);
  check_input_names(state.definition, inputs);

  state.algorithm.reset();  // The device may not hold two configurations.
  state.algorithm =
      state.definition.configure(*state.devices, resolved, inputs, state.log, state.kept);
  state.settings = std::move(resolved);
  state.data_forms.clear();
  for (const auto& [name, array] : data_among(state.definition, inputs)) {
    state.data_forms[name] = form_of(array);
  }
}

Result Plugin::execute(const Arrays& data, const ProgressCallback& progress) {
  State& state = *state_;
  state.require_idle("execute");
  state.require_configure("execute");
  state.check_data(data);

  const auto become_idle = [](State* busy) {
    // After an exception, commands may still be using the buffers.
    for (const auto& device : *busy->devices) clFinish(device->queue());
    busy->executing = false;
  };
  const std::unique_ptr<State, decltype(become_idle)> busy(&state, become_idle);
  state.executing = true;
  take_profile(*state.devices);
  Result result = state.algorithm->execute(
      data, progress ? progress : [](const Progress&) { return true; });
  result.profile = take_profile(*state.devices);
  return result;
}

void Plugin::clean() {
  state_->require_idle("clean");
  state_->algorithm.reset();
  state_->kept = {};
  state_->devices.reset();
  state_->spare_memory.reset();
  state_->log = {};
}

std::vector<DeviceInfo> Plugin::devices() const {
  state_->require_init("devices");
  return infos_of(*state_->devices);
}

Settings Plugin::settings() const {
  state_->require_configure("settings");
  return state_->settings;
}

std::string version() {
  return BEAMCL_VERSION;
}

}  // namespace beamcl
