// What SWIG wraps. Nothing here calls Python, or knows of any one plugin.
#pragma once

#include "bindings/device_arrays.hpp"
#include "jobs/stored/stored_result.hpp"
#include "plugin/lifecycle.hpp"

namespace beamcl {
namespace python {

struct Message {
  beamcl::LogLevel level;
  std::string text;
};

struct TimedResult {
  beamcl::Result result;
  double seconds;
  // Arrays of its Origin that Python does not have yet.
  beamcl::Arrays origin;
  // The first output, if it has stayed on the device.
  std::optional<beamcl::DeviceArray> kept;
  std::string kept_name;
};

struct FileResult {
  beamcl::python::TimedResult timed;
  beamcl::Settings settings;
  // All that an output records.
  beamcl::Settings recorded;
};

struct Placement {
  beamcl::Residence residence;
  bool is_adjoint;
};

// What a live scan has now: its arrays, and a GrowingInputs::Growth.
struct Look {
  beamcl::Arrays inputs;
  int growth;
};
// It gets the result of each round.
typedef std::function<beamcl::python::Look(const beamcl::python::TimedResult&)> NextLook;

class Handle {
 public:
  explicit Handle(const std::string& name);
  ~Handle();

  void init(const std::string& device, unsigned long long device_memory, bool profile);
  // Gives the arrays of its results' Origin.
  beamcl::Arrays configure(const beamcl::Settings& settings, const beamcl::Arrays& inputs);
  // Calls `progress` at most once in `interval` seconds, since each call must wait for the GIL.
  beamcl::python::TimedResult execute(const beamcl::Arrays& data,
                                      const beamcl::python::Placement& placement,
                                      const beamcl::ProgressCallback& progress, double interval);
  // Configures and executes, on inputs that grow. settings() are then the latest round's.
  beamcl::python::TimedResult follow(const beamcl::Settings& settings,
                                     const beamcl::python::Look& first,
                                     unsigned long long round_iterations,
                                     const beamcl::python::NextLook& next,
                                     const beamcl::ProgressCallback& progress, double interval);
  beamcl::DeviceArray upload(const beamcl::Array& values);
  // The CUDA array at this address, which has the type and shape of `form`. See ArrayStore.
  std::optional<beamcl::DeviceArray> take_cuda(unsigned long long address,
                                               const beamcl::Array& form);
  void clean();
  std::vector<beamcl::DeviceInfo> devices() const;
  beamcl::Settings settings() const;
  beamcl::Settings adjoint_settings() const;

 private:
  beamcl::Arrays origin_of(const beamcl::Arrays& inputs);

  std::shared_ptr<beamcl::Warnings> warnings_ = std::make_shared<beamcl::Warnings>();
  std::vector<std::string> setup_warnings_;
  beamcl::Lifecycle plugin_;
  beamcl::Settings round_settings_;
};

std::string library_version();
std::vector<beamcl::DeviceInfo> all_devices();
std::vector<std::string> all_plugins();
beamcl::Definition describe(const std::string& plugin);
std::string load_library(const std::string& path);
void load_libraries_from_environment();
// `how` has output, png, force, device, device_memory and profile.
beamcl::python::FileResult run_from_files(
    const std::string& plugin, const std::vector<std::string>& inputs, const beamcl::Settings& how,
    const beamcl::Settings& settings, const beamcl::Settings& file_options,
    const beamcl::ProgressCallback& progress, double interval);
// From within a progress callback: the result so far, if its plugin has one.
std::optional<beamcl::python::FileResult> current_result();
void save(const std::string& path, bool force, const std::string& plugin,
          const beamcl::Arrays& arrays, const beamcl::Settings& figures, bool cancelled,
          const beamcl::Arrays& origin, const beamcl::Settings& settings);
beamcl::StoredResult load(const std::string& path);
beamcl::Array download(const beamcl::DeviceArray& array);
// These two are for an array that CUDA sees.
beamcl::python::SharedTensor share(const beamcl::DeviceArray& array);
void copy_to_cuda(const beamcl::DeviceArray& array, unsigned long long address);
beamcl::Job read_inputs(const std::string& plugin, const std::string& source,
                        const beamcl::Settings& options);
beamcl::Array read_array(const std::string& source);
beamcl::Settings complete_geometry(const beamcl::Settings& given);
// The spline's file may be empty.
void write_poni(const std::string& path, const beamcl::Settings& geometry,
                const std::string& spline_file);
unsigned long long device_memory_bytes(const std::string& text);
// What was logged since the last call.
std::vector<beamcl::python::Message> take_messages();

}  // namespace python
}  // namespace beamcl
