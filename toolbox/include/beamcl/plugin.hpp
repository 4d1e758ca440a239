#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "beamcl/array.hpp"
#include "beamcl/devices.hpp"
#include "beamcl/error.hpp"
#include "beamcl/settings.hpp"

namespace beamcl {

enum class LogLevel { info, warning };
using Logger = std::function<void(LogLevel, const std::string&)>;

struct InitOptions {
  // "auto", "gpu", "cpu", "acc", "all-gpus", ids such as "0.1" or "0.0,0.1", or "reference" for
  // the gold code. Empty means $BEAMCL_DEVICE, else "auto".
  std::string device;
  // Bytes on each device; 0 means all that it has.
  std::uint64_t device_memory = 0;
  // Fills Result::profile.
  bool profile = false;
  Logger log;
};

struct Progress {
  std::size_t done = 0;
  std::size_t total = 0;
  std::map<std::string, double> figures;
};

// Called on the thread that called execute(). Returning false cancels the run.
using ProgressCallback = std::function<bool(const Progress&)>;

struct KernelTime {
  std::string device;
  std::string kernel;
  std::size_t launches = 0;
  double seconds = 0;
};

struct Result {
  Arrays arrays;
  std::map<std::string, Value> figures;
  // The arrays then hold the state that was reached.
  bool cancelled = false;
  std::vector<KernelTime> profile;
};

// One application, such as "ptycho". A call out of order throws StateError and changes nothing.
// Use each object from one thread at a time.
class Plugin {
 public:
  explicit Plugin(const std::string& name);
  Plugin(const Plugin&) = delete;
  Plugin& operator=(const Plugin&) = delete;
  ~Plugin();

  const std::vector<Field>& fields() const;

  // Picks the devices. Call it again to change them, then configure() again.
  void init(const InitOptions& options = {});
  // Validates, compiles and allocates. Of the arrays that execute() takes, it reads only shape
  // and type; of the others it keeps what it needs. Plugins with a costly set-up rebuild only what
  // has changed since the last call.
  void configure(const Settings& settings, const Arrays& inputs);
  // May be repeated with new data of the configured shape and type.
  Result execute(const Arrays& data, const ProgressCallback& progress = {});
  // Frees everything, devices included. May be repeated.
  void clean();

  // Empty for the gold code.
  std::vector<DeviceInfo> devices() const;
  // As configured, with the defaults filled in.
  Settings settings() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

std::vector<std::string> plugin_names();
std::string version();

}  // namespace beamcl
