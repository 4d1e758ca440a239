// The public face of a Lifecycle.
#include "beamcl/plugin.hpp"
#include "plugin/lifecycle.hpp"

namespace beamcl {

struct Plugin::State : Lifecycle {
  using Lifecycle::Lifecycle;
};

Plugin::Plugin(const std::string& name) : state_(std::make_unique<State>(find_definition(name))) {}

Plugin::~Plugin() = default;

const std::vector<Field>& Plugin::fields() const {
  return state_->definition().fields;
}

void Plugin::init(const InitOptions& options) {
  state_->init(options);
}

void Plugin::configure(const Settings& settings, const Arrays& inputs) {
  state_->configure(settings, {inputs});
}

Result Plugin::execute(const Arrays& data, const ProgressCallback& progress) {
  return state_->execute({data}, {progress});
}

void Plugin::clean() {
  state_->clean();
}

std::vector<DeviceInfo> Plugin::devices() const {
  return infos_of(state_->runtime().devices());
}

Settings Plugin::settings() const {
  return state_->settings();
}

}  // namespace beamcl
