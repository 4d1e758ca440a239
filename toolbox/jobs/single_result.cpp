#include "jobs/single_result.hpp"

#include "io/formats/npy.hpp"
#include "jobs/nexus.hpp"

namespace beamcl {

std::string encode_single_result(const std::string& plugin, std::int64_t format_version,
                                 const std::string& array, const Result& result,
                                 const Provenance& provenance,
                                 const std::vector<Companion>& companions) {
  const Array& values = result.arrays.at(array);
  if (lower_case(provenance.output.extension()) == ".npy")
    return encode_npy(values, provenance.note());
  NexusWriter file(plugin, format_version, array);
  const std::string group = "/entry/" + array;
  std::vector<std::string> axes(values.shape().size(), ".");
  for (const Companion& each : companions) {
    if (each.is_last_axis) axes.back() = each.name;
  }
  file.add_data(group, values, axes);
  for (const Companion& each : companions)
    file.write(group + "/" + each.name, each.values, each.units);
  file.add_process(provenance, result.figures);
  return file.bytes();
}

Encode single_result(const std::string& plugin, std::int64_t format_version,
                     const std::string& array) {
  return [=](const Job&, const Result& result, const Provenance& provenance) {
    return encode_single_result(plugin, format_version, array, result, provenance, {});
  };
}

}  // namespace beamcl
