#include "extension/plain_files.hpp"

#include "base/elements.hpp"
#include "jobs/job_files.hpp"
#include "jobs/nexus.hpp"
#include "plot/plot.hpp"

namespace beamcl {
namespace {

constexpr std::int64_t format_version = 1;

std::string encode(const PluginDescription& plugin, const Result& result,
                   const Provenance& provenance) {
  NexusWriter file(plugin.name, format_version, plugin.outputs[0].name);
  for (const auto& [name, array] : result.arrays) {
    file.add_data("/entry/" + name, array, std::vector<std::string>(array.shape().size(), "."));
  }
  file.add_process(provenance, result.figures);
  return file.bytes();
}

// Of a stack, the first image; of complex numbers, the modulus.
Array real_image(Array array) {
  while (array.shape().size() > 2) array = slice(array, 0);
  if (!is_complex(array.dtype())) return array;
  std::vector<double> moduli;
  for (const auto& value : to_vector<std::complex<double>>(array))
    moduli.push_back(std::abs(value));
  return to_array(moduli, array.shape());
}

std::string draw(const PluginDescription& plugin, const Result& result) {
  std::vector<std::string> names;
  for (const Output& output : plugin.outputs) {
    const auto found = result.arrays.find(output.name);
    if (output.plotted && found != result.arrays.end() && found->second.shape().size() >= 2) {
      names.push_back(output.name);
    }
  }
  if (names.empty()) fail<UsageError>("--png: {} has no image to draw", plugin.name);
  Plot plot(static_cast<int>(names.size()));
  for (const std::string& name : names) {
    plot.add_image(name, real_image(result.arrays.at(name)), std::nullopt, Colours::grey);
  }
  return plot.png();
}

// An outside plugin names no reader, so it gets the one that built-in inputs of that name have.
FileField file_for(const Input& input) {
  static const std::map<std::string, InputReader> readers{{"angles", read_plain_angles_input},
                                                          {"mask", read_mask_input},
                                                          {"spline", read_spline_input}};
  return {input.name, input.help + ": .npy or FILE::/path",
          readers.contains(input.name) ? readers.at(input.name) : read_array_input};
}

}  // namespace

FileInterface plain_files(const PluginDescription& plugin) {
  FileFields others;
  for (const Input& input : std::span(plugin.inputs).subspan(1)) others.push_back(file_for(input));
  const FileField first = file_for(plugin.inputs[0]);
  return {.input_name = "INPUT",
          .input_help = first.help,
          .fields = fields_of(others),
          .open = opens_whole(load_arrays(first, others)),
          .make_writer = writes_whole(
              [plugin](const Job&, const Result& result, const Provenance& provenance) {
                return encode(plugin, result, provenance);
              },
              [plugin](const Job&, const Result& result) { return draw(plugin, result); })};
}

}  // namespace beamcl
