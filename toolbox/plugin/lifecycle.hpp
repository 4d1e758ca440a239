// Init, Configure, Execute and Clean. The command, Python and the public Plugin all run a plugin
// through this.
#pragma once

#include "base/memory/large_vector.hpp"
#include "plugin/definition.hpp"

namespace beamcl {

// A call out of order throws StateError and changes nothing. See beamcl/plugin.hpp for the steps.
class Lifecycle {
 public:
  explicit Lifecycle(const Definition& definition) : definition_(definition) {}
  Lifecycle(const Lifecycle&) = delete;
  Lifecycle& operator=(const Lifecycle&) = delete;
  ~Lifecycle();

  void init(const InitOptions& options, const Communicator& processes = {},
            Runtime::Start start = Runtime::Start::now);
  void configure(const Settings& settings, const Data& inputs);
  Result execute(const Data& data, Execution execution = {}, Residence* residence = nullptr);
  // The first call after configure() sets it up.
  Result execute_adjoint(const Data& data, Execution execution = {},
                         Residence* residence = nullptr);
  void clean();

  const Definition& definition() const { return definition_; }
  const Runtime& runtime() const;
  const Settings& settings() const;
  // Once it has run.
  const Settings& adjoint_settings() const { return held_->adjoint.settings; }
  // Of the first device; null for the gold code.
  ArrayStore* array_store();

 private:
  struct Configured {
    std::unique_ptr<Computation> computation;
    Settings settings;
    // Each data input's type and shape.
    std::map<std::string, std::string> forms;
  };
  // In the order that they depend on each other.
  struct Held {
    std::unique_ptr<SpareMemoryKeeper> spare_memory;
    std::unique_ptr<Runtime> runtime;
    std::shared_ptr<ArrayStore> array_store;
    PluginCache cache;
    Configured forward, adjoint;
  };

  bool has_devices() const { return held_->runtime && !held_->runtime->is_gold(); }
  void require_idle(const char* call) const;
  void require_init(const char* call) const;
  void require_configure(const char* call) const;
  void check_input_names(const Data& inputs) const;
  void check_data(const Configured& configured, const Data& data) const;
  Configured set_up(Settings settings, const Data& inputs);
  Result run(const Configured& configured, const Data& data, Execution execution,
             Residence* residence);
  std::unique_ptr<Computation> configure_if_right(const Settings& settings, const Data& inputs);

  const Definition& definition_;
  std::unique_ptr<Held> held_ = std::make_unique<Held>();
  bool is_executing_ = false;
};

}  // namespace beamcl
