#include "base/elements.hpp"
#include "tomo/files/files.hpp"
#include "tomo/known_jobs.hpp"
#include "tomo/options.hpp"
#include "tomo/simulate.hpp"
#include "tomo/tomography.hpp"

namespace beamcl::tomo {
namespace {

std::vector<Input> inputs() {
  using Role = Input::Role;
  return {
      {"projections", Role::data, "(angles, rows, columns), or one sinogram"},
      {"angles", Role::required_setup, "One for each projection, in degrees"},
      {"flats", Role::optional_data, "Frames without the sample"},
      {"darks", Role::optional_data, "Frames without the beam"},
      {"second_projections", Role::optional_data,
       "The same views at another distance, for the transport-of-intensity phase"},
      {"second_flats", Role::optional_data, "Their flats"},
      {"second_darks", Role::optional_data, "Their darks"},
      {"flat_times", Role::optional_setup, "For each flat, how many projections came before it"},
      {"absorptions", Role::optional_data,
       "With line_integrals: others of the same views, which are moved as those are"}};
}

std::vector<Output> outputs() {
  return {{"volume",
           "(rows, size, size): attenuation per pixel, with the axis in each slice's middle", true},
          {"sinograms", "In its place if asked for: line integrals, (rows, angles, columns)", true},
          {"transmission",
           "Likewise: (projections - dark) / (flat - dark), (rows, angles, columns)", true},
          {"beta", "The volume of the absorptions", true},
          {"shifts",
           "With align, (views, 2): how far each projection was displaced, in rows and columns"},
          {"centers", "With try_centers: that of each slice"},
          {"fsc",
           "If it is asked for, (shells, 3): cycles a pixel, the correlation, and the threshold"}};
}

const Array& images_of(const Result& result) {
  for (const char* name : {"sinograms", "transmission"}) {
    if (result.arrays.contains(name)) return result.arrays.at(name);
  }
  return result.arrays.at("volume");
}

// On measured scans FBP differs by up to 8e-6, gridding by a third of its own tolerance, and
// sinograms by 3e-7.
double tolerance_of(const Settings& settings, const Result& /*result*/) {
  const Options options = option_fields().parse(settings);
  if (options.align) return 5e-3;
  if (options.stop_at != Stage::volume) return 2e-5;
  if (options.method == Method::fbp || options.lamino_angle != 0) return 1e-4;
  return options.method == Method::tv ? 2e-3 : 2 * std::clamp(options.tolerance, 1e-4, 1e-3);
}

Verification verification() {
  return {.difference =
              [](const Result& result, const Result& gold) {
                return relative_difference(images_of(result), images_of(gold));
              },
          .overrides = [](const Settings& settings) -> Settings {
            return {{"tolerance", std::min(std::get<double>(settings.at("tolerance")), 1e-3)}};
          },
          .tolerance_of = tolerance_of};
}

}  // namespace

Definition definition() {
  return {.name = "tomo",
          .summary = "Parallel-beam tomography, from raw projections to a volume",
          .fields = option_fields().fields(),
          .inputs = inputs(),
          .outputs = outputs(),
          .configure = make_tomography,
          .verification = verification(),
          .known_jobs = known_jobs(),
          .files = shared(file_interface()),
          .simulator = simulator(),
          .uses_processes = true};
}

}  // namespace beamcl::tomo
