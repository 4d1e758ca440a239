// For writing a plugin outside beamcl's tree. See docs/developing/writing-a-plugin.md.
#pragma once

#include <filesystem>

#include "beamcl/field_list.hpp"
#include "beamcl/plugin.hpp"

namespace beamcl {

class Buffer;
class Device;
class Kernel;

// Memory on one device. Copies share it.
using DeviceBuffer = std::shared_ptr<Buffer>;

class DeviceKernel {
 public:
  // These reach the kernel as a global pointer, an int and a float.
  using Argument = std::variant<DeviceBuffer, std::int32_t, float>;

  // Enqueues at least `items` work-items along one axis. The kernel must ignore the surplus.
  void operator()(std::size_t items, const std::vector<Argument>& arguments) const;

 private:
  friend class ComputeDevice;
  std::shared_ptr<Kernel> kernel_;
  std::size_t group_size_ = 1;
};

// One device with its in-order queue. It, and what it makes, are valid while the Algorithm lives.
class ComputeDevice {
 public:
  explicit ComputeDevice(Device& device) : device_(&device) {}

  const DeviceInfo& info() const;
  // Compiles OpenCL C 1.2, through the binary cache. `file` names the source in errors.
  DeviceKernel build(const std::string& file, const std::string& source, const std::string& kernel,
                     const std::map<std::string, Value>& macros = {}) const;
  DeviceBuffer allocate(std::size_t bytes) const;
  // These two wait for the commands before them, and for the transfer.
  void upload(const Array& source, const DeviceBuffer& target) const;
  void download(const DeviceBuffer& source, Array& target) const;

 private:
  Device* device_;
};

// A configured plugin. Destroying it frees what it holds on the devices.
class Algorithm {
 public:
  virtual ~Algorithm() = default;
  // `data` has the configured shapes and types. `progress` is never empty: call it on this thread
  // every second or more often, and stop if it returns false. Results must not share the inputs'
  // memory.
  virtual Result execute(const Arrays& data, const ProgressCallback& progress) = 0;
};

struct Input {
  // execute() takes the data; configure() takes everything.
  enum class Role { data, required_setup, optional_setup, optional_data };

  std::string name;
  Role role;
  std::string help;

  bool is_data() const { return role == Role::data || role == Role::optional_data; }
  bool is_required() const { return role == Role::data || role == Role::required_setup; }
};

struct Output {
  std::string name;
  std::string help;
  bool plotted = false;
  // Another output, if any: where that is small, plots leave this one blank.
  std::string weights;
};

struct Setup {
  // Empty when the gold code is asked for.
  std::vector<ComputeDevice> devices;
  const Settings& settings;
  const Arrays& inputs;
  // Never empty.
  Logger log;
};

// Names are lower case, with digits and underscores. The first input must be data.
struct PluginDescription {
  std::string name;
  std::string summary;
  std::vector<Field> fields;
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  std::function<std::unique_ptr<Algorithm>(const Setup&)> configure;
  // How far each output may be from the gold code's, relative to its norm.
  double tolerance = 1e-5;
};

// Adds the plugin in a shared library, and returns its name. Loading it again changes nothing.
std::string load_plugin(const std::filesystem::path& library);

// Rises when plugins must be compiled again.
inline constexpr int plugin_interface_version = 1;

}  // namespace beamcl

// Once in a plugin's library, with a function that returns its PluginDescription.
#define BEAMCL_PLUGIN(describe)                                                     \
  extern "C" __attribute__((visibility("default"))) int beamcl_plugin_interface() { \
    return beamcl::plugin_interface_version;                                        \
  }                                                                                 \
  extern "C" __attribute__((visibility("default"))) void beamcl_describe_plugin(    \
      beamcl::PluginDescription* description) {                                     \
    *description = (describe)();                                                    \
  }
