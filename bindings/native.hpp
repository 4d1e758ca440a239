// What SWIG wraps. Nothing here knows of Python, or of any one plugin.
#pragma once

#include "jobs/file_interface.hpp"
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
};

struct FileResult {
  beamcl::python::TimedResult timed;
  beamcl::Settings settings;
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
  void configure(const beamcl::Settings& settings, const beamcl::Arrays& inputs);
  // Calls `progress` at most once in `interval` seconds, since each call must wait for the GIL.
  beamcl::python::TimedResult execute(const beamcl::Arrays& data,
                                      const beamcl::ProgressCallback& progress, double interval);
  // Configures and executes, on inputs that grow. settings() are then the latest round's.
  beamcl::python::TimedResult follow(const beamcl::Settings& settings,
                                     const beamcl::python::Look& first,
                                     unsigned long long round_iterations,
                                     const beamcl::python::NextLook& next,
                                     const beamcl::ProgressCallback& progress, double interval);
  void clean();
  std::vector<beamcl::DeviceInfo> devices() const;
  beamcl::Settings settings() const;

 private:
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
