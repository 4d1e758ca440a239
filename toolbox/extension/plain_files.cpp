#include "plain_files.hpp"

#include "elements.hpp"
#include "figure.hpp"
#include "job_files.hpp"
#include "nexus.hpp"

namespace beamcl {
namespace {

constexpr std::int64_t format_version = 1;

std::string encode(const PluginDescription& plugin, const Result& result,
                   const Provenance& provenance) {
  NexusWriter file(plugin.name, format_version, plugin.outputs[0].name);
  for (const auto& [name, array] : result.arrays) {
    file.add_data("/entry/" + name, array, std::vector<std::string>(array.shape().size(), "."));
  }
  file.add_process(provenance.settings, result.figures, provenance.devices);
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
  Figure figure(static_cast<int>(names.size()));
  for (const std::string& name : names) {
    figure.add_image(name, real_image(result.arrays.at(name)), std::nullopt, Colours::grey);
  }
  return figure.png();
}

}  // namespace

FileFront plain_files(const PluginDescription& plugin) {
  const std::string formats = ": .npy or FILE::/path";
  std::vector<Field> fields;
  for (std::size_t i = 1; i < plugin.inputs.size(); ++i) {
    fields.push_back(file_field(plugin.inputs[i].name, plugin.inputs[i].help + formats));
  }
  return {.input_name = "INPUT",
          .input_help = plugin.inputs[0].help + formats,
          .fields = fields,
          .load = load_arrays(plugin.inputs[0].name, fields),
          .encode =
              [plugin](const Job&, const Result& result, const Provenance& provenance) {
                return encode(plugin, result, provenance);
              },
          .draw = [plugin](const Job&, const Result& result) { return draw(plugin, result); }};
}

}  // namespace beamcl
