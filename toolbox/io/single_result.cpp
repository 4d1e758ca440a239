#include "single_result.hpp"

#include "nexus.hpp"
#include "npy.hpp"

namespace beamcl {

decltype(FileFront::encode) single_result(const std::string& plugin, std::int64_t format_version,
                                          const std::string& array) {
  return [=](const Job&, const Result& result, const Provenance& provenance) {
    const Array& values = result.arrays.at(array);
    if (lower_case(provenance.output.extension()) == ".npy") return encode_npy(values);
    NexusWriter file(plugin, format_version, array);
    file.add_data("/entry/" + array, values, std::vector<std::string>(values.shape().size(), "."));
    file.add_process(provenance.settings, result.figures, provenance.devices);
    return file.bytes();
  };
}

}  // namespace beamcl
