#include "extension/loader.hpp"

#include <dlfcn.h>

#include <mutex>
#include <set>

#include "extension/plain_files.hpp"
#include "io/series/array_file.hpp"

namespace beamcl {
namespace {

namespace fs = std::filesystem;

// Names become flags, Python keywords and HDF5 paths.
void check_names(const std::vector<std::string>& names, std::set<std::string> taken) {
  for (const std::string& name : names) {
    if (name.empty() || name[0] < 'a' ||
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
      fail<UsageError>("\"{}\" is no valid name: use lower case, digits and underscores", name);
    }
    if (!taken.insert(name).second) fail<UsageError>("the name \"{}\" is taken", name);
  }
}

void check_description(const PluginDescription& plugin) {
  if (!plugin.configure || plugin.outputs.empty() || plugin.inputs.empty() ||
      plugin.inputs[0].role != Input::Role::data) {
    throw UsageError("a plugin needs configure, an output, and data as its first input");
  }
  std::vector<std::string> options;
  std::vector<std::string> outputs;
  for (const Field& field : plugin.fields) options.push_back(field.name);
  for (const Input& input : plugin.inputs) options.push_back(input.name);
  for (const Output& output : plugin.outputs) outputs.push_back(output.name);
  check_names({plugin.name}, {"devices", "io", "load_plugin", "plugin", "plugin_names", "result",
                              "run_files", "simulate"});
  check_names(options, {"device", "device_memory", "force", "help", "json", "output", "png",
                        "profile", "progress", "self", "verify"});
  check_names(outputs, {"arrays", "cancelled", "figures", "plot", "process", "profile",
                        "program_name", "seconds", "settings"});
}

Definition definition_of(const PluginDescription& plugin) {
  check_description(plugin);
  const auto configure = [make = plugin.configure](const Runtime& runtime, const Settings& settings,
                                                   const Arrays& inputs, PluginCache&) {
    const Logger& log = runtime.log().sink;
    Setup setup{{}, settings, inputs, log ? log : [](LogLevel, const std::string&) {}};
    for (const auto& device : runtime.devices()) setup.devices.emplace_back(*device);
    return make(setup);
  };
  const auto difference = [](const Result& result, const Result& gold) {
    double largest = 0;
    for (const auto& [name, array] : gold.arrays) {
      const double each = relative_difference(result.arrays.at(name), array);
      if (std::isnan(each) || each > largest) largest = each;
    }
    return largest;
  };
  return {plugin.name,
          plugin.summary,
          plugin.fields,
          plugin.inputs,
          plugin.outputs,
          on_arrays(configure),
          {difference, plugin.tolerance, [](const Settings&) { return Settings(); }},
          {},
          shared(plain_files(plugin))};
}

template <class Function>
Function* entry_point(void* handle, const char* name) {
  void* symbol = dlsym(handle, name);
  if (!symbol) throw FileError("not a beamcl plugin: it has no BEAMCL_PLUGIN");
  return reinterpret_cast<Function*>(symbol);
}

std::string register_library(void* handle) {
  const int built_for = entry_point<int()>(handle, "beamcl_plugin_interface")();
  if (built_for != plugin_interface_version) {
    fail<FileError>("built for plugin interface {}, but beamcl {} has {}; compile it again",
                    built_for, version(), plugin_interface_version);
  }
  PluginDescription plugin;
  entry_point<void(PluginDescription*)>(handle, "beamcl_describe_plugin")(&plugin);
  register_definition(definition_of(plugin));
  return plugin.name;
}

std::set<fs::path> libraries_at(const fs::path& path) {
  std::error_code failure;
  const fs::directory_iterator folder(path, failure);
  if (failure) return {path};
  std::set<fs::path> libraries;
  for (const auto& entry : folder) {
    if (entry.path().extension() == ".so") libraries.insert(entry.path());
  }
  return libraries;
}

}  // namespace

// Libraries are never closed: results and exceptions may still need their code.
std::string load_plugin(const fs::path& library) {
  static std::mutex mutex;
  static std::map<void*, std::string> loaded;
  require_readable_file(library);
  const std::lock_guard lock(mutex);
  // Lazily, so that the version is checked before another version's symbols are missed.
  void* handle = dlopen(fs::absolute(library).c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (!handle) fail<FileError>("cannot load a plugin: {}", dlerror());
  try {
    if (!loaded.contains(handle)) loaded.emplace(handle, register_library(handle));
  } catch (const std::exception& error) {
    fail<FileError>("{}: {}", library.string(), error.what());
  }
  return loaded.at(handle);
}

void load_plugins_from_environment(const Log& log) {
  const char* variable = std::getenv("BEAMCL_PLUGIN_PATH");
  for (const std::string& entry : split(variable ? variable : "", ":")) {
    for (const fs::path& library : libraries_at(entry)) {
      try {
        load_plugin(library);
      } catch (const Error& error) {
        log.warn("BEAMCL_PLUGIN_PATH: {}", error.what());
      }
    }
  }
}

}  // namespace beamcl
