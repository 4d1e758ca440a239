#include "azint/files/files.hpp"
#include "azint/integration.hpp"
#include "azint/known_jobs.hpp"
#include "physics/detector/distortion.hpp"

namespace beamcl::azint {
namespace {

std::vector<Input> inputs() {
  constexpr auto data = Input::Role::optional_data;
  constexpr auto setup = Input::Role::optional_setup;
  std::vector<Input> all{
      {"frames", Input::Role::data,
       "Raw values, (rows, columns), after any axes of a series or a map"},
      {"variance", data, "Overrides the error model: one image, or one for each frame"},
      {"monitor", data, "Each frame's incident intensity, which divides it"},
      {"mask", setup, "Nonzero at the pixels to leave out, beside a named detector's gaps"},
      {"dark", setup, "An image to subtract, or a stack to average"},
      {"flat", setup, "Each pixel's efficiency, or a stack to average"},
      {"absorption", setup, "Each pixel's transmission"},
      {"poses", setup,
       "Merges frames from several places: (frames, 6), with distance, poni1, poni2 and rot1 to "
       "rot3"},
      {"two_theta", setup, "Each pixel's scattering angle in radians, in place of a geometry"},
      {"chi", setup, "Each pixel's azimuth in radians"},
      {"two_theta_half_width", setup, "Splits each pixel as a box, in radians"},
      {"chi_half_width", setup, "Likewise in azimuth"}};
  for (const Input& input : Distortion::inputs()) all.push_back(input);
  return all;
}

std::vector<Output> outputs() {
  return {
      {"intensity", "([frames,] [azimuthal bins,] bins)", true},
      {"sigma", "Its standard error, unless there is no error model"},
      {"std", "The pixels' standard deviation, with azimuthal errors or clipping"},
      {"count", "The sum of the fractions of valid pixels"},
      {"normalization", "What the sum of the signal was divided by"},
      {"radial", "The bins' centres"},
      {"radial_edges", "Their edges"},
      {"azimuthal", "A cake's bins' centres, in degrees; for qip or qoop, the other of the two"},
      {"azimuthal_edges", "Their edges"},
      {"pixel_radial", "With pixel_maps: each pixel's centre, in the radial unit"},
      {"pixel_azimuthal", "Likewise, on a cake's second axis"},
      {"pixel_normalization", "Likewise, the product of its corrections"}};
}

// Bins count by their pixels, which also leaves out an `empty` of NaN.
double difference(const Result& result, const Result& gold) {
  const auto counts = gold.arrays.at("count").values<float>();
  double largest = 0;
  for (const char* name : {"intensity", "sigma", "count"}) {
    if (!gold.arrays.contains(name)) continue;
    const double each = relative_difference(result.arrays.at(name), gold.arrays.at(name), counts);
    if (std::isnan(each) || each > largest) largest = each;
  }
  return largest;
}

// A pixel at a clipping limit or a quantile may fall on either side, so the comparison is made
// without.
Settings without_clipping(const Settings& settings) {
  if (settings.contains("quantiles")) return {{"quantiles", Numbers{0, 1}}};
  return {{"clip_iterations", 0}, {"median", false}};
}

}  // namespace

Definition definition() {
  return {.name = "azint",
          .summary = "Integrate diffraction images into curves or cakes",
          .fields = option_fields().fields(),
          .inputs = inputs(),
          .outputs = outputs(),
          .configure = configure,
          .verification = {difference, 1e-5, without_clipping},
          .known_jobs = known_jobs(),
          .files = shared(file_interface()),
          .uses_processes = true,
          .takes_device_arrays = true};
}

}  // namespace beamcl::azint
