#include "plugin/lifecycle.hpp"

#include <algorithm>

#include "base/elements.hpp"
#include "base/fields.hpp"
#include "base/memory/host_memory.hpp"
#include "plugin/driver_check.hpp"

namespace beamcl {
namespace {

// Each input's type and shape.
std::map<std::string, std::string> forms_of(const Data& data) {
  const auto form = [](DType dtype, const Shape& shape) {
    return fmt::format("{} {}", dtype_name(dtype), shape_text(shape));
  };
  std::map<std::string, std::string> forms;
  for (const auto& [name, array] : data.arrays) forms[name] = form(array.dtype(), array.shape());
  for (const auto& [name, stack] : data.stacks)
    forms[name] =
        form(stack.runs[0]->dtype(), stacked(stack.count(), stack.runs[0]->shape())) + " in files";
  return forms;
}

}  // namespace

Lifecycle::~Lifecycle() {
  // In a forked child, releasing the parent's OpenCL objects would hang.
  if (has_devices() && forked_since_opencl_started()) {
    [[maybe_unused]] const Held* abandoned = held_.release();
  }
}

void Lifecycle::require_idle(const char* call) const {
  if (has_devices()) require_unforked();
  if (is_executing_) fail<StateError>("{}() cannot be called while execute() runs", call);
}

void Lifecycle::require_init(const char* call) const {
  if (!held_->runtime) fail<StateError>("call init() before {}()", call);
}

void Lifecycle::require_configure(const char* call) const {
  if (held_->computation) return;
  fail<StateError>("call {}configure() before {}()", held_->runtime ? "" : "init() and ", call);
}

void Lifecycle::check_input_names(const Data& inputs) const {
  std::vector<std::string> names;
  if (runtime().processes().size() > 1) names = definition_.inputs_of_a_share;
  for (const Input& input : definition_.inputs) names.push_back(input.name);
  for (const auto& [name, form] : forms_of(inputs)) {
    if (std::ranges::count(names, name) == 0)
      fail<UsageError>("unknown input \"{}\"; {}", name, suggestion(name, names));
  }
  for (const Input& input : definition_.inputs) {
    if (input.is_required() && !inputs.contains(input.name))
      fail<UsageError>("{} needs the input \"{}\"", definition_.name, input.name);
  }
}

void Lifecycle::check_data(const Data& data) const {
  const auto forms = forms_of(data);
  for (const auto& [name, form] : forms) {
    if (!data_forms_.contains(name) && std::ranges::count(definition_.renewable_inputs, name) == 0)
      fail<UsageError>("execute() takes no \"{}\"; give it to configure()", name);
  }
  for (const auto& [name, form] : data_forms_) {
    if (!forms.contains(name)) fail<UsageError>("execute() needs the input \"{}\"", name);
    if (forms.at(name) != form) {
      fail<DataError>("\"{}\" is {}, but was configured as {}; call configure() again", name,
                      forms.at(name), form);
    }
  }
}

void Lifecycle::init(const InitOptions& options, const Communicator& processes,
                     Runtime::Start start) {
  require_idle("init");
  auto opened = std::make_unique<Runtime>(options, processes, start);
  held_->computation.reset();
  held_->cache.on_devices.reset();
  held_->runtime = std::move(opened);
  static const std::size_t most_spare =
      std::min<std::uint64_t>(usable_memory(processes.place().local_count) / 16, 2ULL << 30);
  held_->spare_memory.reset();
  if (has_devices()) held_->spare_memory = std::make_unique<SpareMemoryKeeper>(most_spare);
}

// Null if a driver has failed its check. The processes configure together, so then all do it again.
std::unique_ptr<Computation> Lifecycle::configure_if_right(const Settings& settings,
                                                           const Data& inputs) {
  auto computation = definition_.configure(runtime(), settings, inputs, held_->cache);
  const auto forget = [&](Lifecycle*) {
    computation.reset();
    held_->cache.on_devices.reset();
  };
  std::unique_ptr<Lifecycle, decltype(forget)> unless_right(this, forget);
  if (runtime().processes().any(!drivers_are_right(definition_, runtime(), settings, inputs)))
    return nullptr;
  std::ignore = unless_right.release();
  return computation;
}

void Lifecycle::configure(const Settings& settings, const Data& inputs) {
  require_idle("configure");
  require_init("configure");
  Settings resolved = resolve(definition_.fields, settings);
  if (definition_.complete_settings) definition_.complete_settings(resolved);
  check_input_names(inputs);
  held_->computation.reset();  // The device may not hold two configurations.
  while (!held_->computation) held_->computation = configure_if_right(resolved, inputs);
  settings_ = std::move(resolved);
  data_forms_ = forms_of(data_among(definition_, inputs));
}

Result Lifecycle::execute(const Data& data, Execution execution) {
  require_idle("execute");
  require_configure("execute");
  check_data(data);
  const Devices& devices = runtime().devices();
  const auto become_idle = [&](Lifecycle*) {
    // After an exception, commands may still be using the buffers.
    for (const auto& device : devices) clFinish(device->queue());
    is_executing_ = false;
  };
  const std::unique_ptr<Lifecycle, decltype(become_idle)> busy(this, become_idle);
  is_executing_ = true;
  if (!execution.progress) execution.progress = [](const Progress&) { return true; };
  take_profile(devices);
  Result result = held_->computation->execute(data, execution);
  for (const auto& device : devices) device->take_new_programs();
  result.profile = take_profile(devices);
  return result;
}

void Lifecycle::clean() {
  require_idle("clean");
  held_ = std::make_unique<Held>();
}

const Runtime& Lifecycle::runtime() const {
  require_init("devices");
  return *held_->runtime;
}

const Settings& Lifecycle::settings() const {
  require_configure("settings");
  return settings_;
}

}  // namespace beamcl
