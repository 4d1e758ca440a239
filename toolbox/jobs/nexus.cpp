#include "jobs/nexus.hpp"

#include "base/elements.hpp"
#include "base/text.hpp"

namespace beamcl {

NexusWriter::NexusWriter(const std::string& plugin, std::int64_t format_version,
                         const std::string& default_data) {
  add_entry(plugin, format_version, default_data);
}

NexusWriter::NexusWriter(const Draft& draft, const std::string& plugin, std::int64_t format_version,
                         const std::string& default_data)
    : Hdf5Writer(draft) {
  add_entry(plugin, format_version, default_data);
}

void NexusWriter::add_entry(const std::string& plugin, std::int64_t format_version,
                            const std::string& default_data) {
  set_attribute("/", "NX_class", "NXroot");
  set_attribute("/", "default", "entry");
  set_attribute("/", "creator", "beamcl");
  set_attribute("/", "creator_version", version());
  set_attribute("/", "format_version", format_version);
  add_class("/entry", "NXentry");
  set_attribute("/entry", "default", default_data);
  write("/entry/program_name", "beamcl " + plugin);
  set_attribute("/entry/program_name", "version", version());
}

void NexusWriter::add_class(const std::string& group, const std::string& nexus_class) {
  add_group(group);
  set_attribute(group, "NX_class", nexus_class);
}

void NexusWriter::add_data(const std::string& group, const Array& signal,
                           const std::vector<std::string>& axes, const std::string& units) {
  add_class(group, "NXdata");
  set_attribute(group, "signal", "data");
  set_text_list(group, "axes", axes);
  write(group + "/data", signal, units);
}

void NexusWriter::add_correlation(const std::string& group, const Array& table) {
  const Array columns = with_axes_reversed(table, 2);
  add_data(group, slice(columns, 1), {"frequency"});
  write(group + "/frequency", slice(columns, 0), "1/pixel");
  write(group + "/threshold", slice(columns, 2));
}

void NexusWriter::add_process(const Provenance& provenance, const Settings& figures) {
  std::vector<std::string> names;
  for (const DeviceInfo& device : provenance.devices) names.push_back(device.name);
  if (provenance.is_partial) set_attribute("/", "partial", partial_note);
  add_class("/entry/process", "NXprocess");
  write("/entry/process/program", "beamcl");
  write("/entry/process/version", version());
  write("/entry/process/devices", names.empty() ? "reference" : joined(names));
  write("/entry/process/warnings", provenance.warnings->texts());
  add_class("/entry/process/settings", "NXcollection");
  for (const auto& [name, value] : provenance.settings)
    write("/entry/process/settings/" + name, value);
  add_class("/entry/process/figures", "NXcollection");
  for (const auto& [name, value] : figures) write("/entry/process/figures/" + name, value);
}

}  // namespace beamcl
