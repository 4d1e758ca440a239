#include "mask/files.hpp"
#include "mask/masking.hpp"

namespace beamcl::mask {
namespace {

std::vector<Input> inputs() {
  std::vector<Input> all{
      {"frames", Input::Role::data, "An image, or a stack to average"},
      {"mask", Input::Role::optional_setup, "Nonzero at pixels that are masked already"}};
  for (const Input& input : Distortion::inputs()) all.push_back(input);
  return all;
}

// The share of the pixels that differ.
double difference(const Result& result, const Result& gold) {
  const auto own = result.arrays.at("mask").values<std::uint8_t>();
  double differing = 0;
  for (std::size_t i = 0; i < own.size(); ++i)
    differing += own[i] != gold.arrays.at("mask").values<std::uint8_t>()[i] ? 1 : 0;
  return differing / static_cast<double>(own.size());
}

// Frames always reach the device as one image of floats.
std::vector<KnownJob> one_spot() {
  Array image = seeded_values(DType::float32, {15, 21}, 900, 1000);
  for (const std::size_t pixel : {150, 151, 171, 172}) image.values<float>()[pixel] = 5000;
  return {{"spot", {{"distance", 0.1}, {"pixel1", 1e-4}, {"margin", 0}}, {{"frames", image}}}};
}

}  // namespace

Definition definition() {
  return {
      .name = "mask",
      .summary = "Find a powder image's gaps, hot pixels, beamstop and single-crystal spots",
      .fields = option_fields().fields(),
      .inputs = inputs(),
      .outputs =
          {{"mask", "1 at the pixels to leave out, else 0", true},
           {"reasons",
            "1 if given, 2 in a gap or invalid, 3 hot or dead, 4 in a shadow, and 5 in a spot"}},
      .configure = on_arrays(configure),
      .verification = {difference, 5e-4},
      .known_jobs = {[](const Settings& settings, const Data&) {
                       const bool has_kernels =
                           settings.contains("distance") || settings.contains("fit2d");
                       return has_kernels ? one_spot() : std::vector<KnownJob>();
                     },
                     one_spot},
      .files = shared(file_interface())};
}

}  // namespace beamcl::mask
