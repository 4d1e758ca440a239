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
  if (held_->forward.computation) return;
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

void Lifecycle::check_data(const Configured& configured, const Data& data) const {
  const auto forms = forms_of(data);
  for (const auto& [name, form] : forms) {
    if (!configured.forms.contains(name) &&
        std::ranges::count(definition_.renewable_inputs, name) == 0)
      fail<UsageError>("execute() takes no \"{}\"; give it to configure()", name);
  }
  for (const auto& [name, form] : configured.forms) {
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
  held_->forward = {};
  held_->adjoint = {};
  held_->cache.on_devices.reset();
  held_->array_store.reset();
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

Lifecycle::Configured Lifecycle::set_up(Settings settings, const Data& inputs) {
  std::unique_ptr<Computation> computation;
  while (!computation) computation = configure_if_right(settings, inputs);
  return {std::move(computation), std::move(settings), forms_of(data_among(definition_, inputs))};
}

void Lifecycle::configure(const Settings& settings, const Data& inputs) {
  require_idle("configure");
  require_init("configure");
  Settings resolved = resolve(definition_.fields, settings);
  if (definition_.complete_settings) definition_.complete_settings(resolved);
  check_input_names(inputs);
  // The device may not hold two configurations.
  held_->forward = {};
  held_->adjoint = {};
  held_->forward = set_up(std::move(resolved), inputs);
}

Result Lifecycle::execute(const Data& data, Execution execution, Residence* residence) {
  require_idle("execute");
  require_configure("execute");
  return run(held_->forward, data, std::move(execution), residence);
}

Result Lifecycle::execute_adjoint(const Data& data, Execution execution, Residence* residence) {
  require_idle("adjoint");
  require_configure("adjoint");
  if (!held_->adjoint.computation) {
    auto [own, inputs] = held_->forward.computation->adjoint_setup(settings());
    held_->adjoint = set_up(resolve(definition_.fields, own), inputs);
  }
  // Its form follows from the plugin's result, so only the type is the caller's to choose.
  Configured& adjoint = held_->adjoint;
  for (const auto& [name, form] : forms_of(data)) {
    if (!adjoint.forms.contains(name)) continue;
    const auto shape_in = [](const std::string& text) { return text.substr(text.find(' ') + 1); };
    if (shape_in(form) != shape_in(adjoint.forms.at(name)))
      fail<DataError>("{}: is {}, but the adjoint takes the shape of a result, {}", name,
                      shape_in(form), shape_in(adjoint.forms.at(name)));
    adjoint.forms[name] = form;
  }
  return run(adjoint, data, std::move(execution), residence);
}

Result Lifecycle::run(const Configured& configured, const Data& data, Execution execution,
                      Residence* residence) {
  check_data(configured, data);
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
  Result result = residence ? execute_resident(definition_, *configured.computation, devices,
                                               array_store(), data, execution, *residence)
                            : configured.computation->execute(data, execution);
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
  return held_->forward.settings;
}

ArrayStore* Lifecycle::array_store() {
  if (!held_->array_store && !runtime().devices().empty())
    held_->array_store = ArrayStore::of(*runtime().devices()[0]);
  return held_->array_store.get();
}

}  // namespace beamcl
