#include <numbers>

#include "base/elements.hpp"
#include "jobs/job_files.hpp"
#include "jobs/single_result.hpp"
#include "jobs/stored/stored_result.hpp"
#include "ops/radon/radon.hpp"
#include "plot/plot.hpp"
#include "radon/known_jobs.hpp"
#include "radon/projection.hpp"

namespace beamcl::radon {
namespace {

constexpr std::int64_t format_version = 1;

Array middle_image(const Array& stack) {
  return stack.shape().size() == 2 ? stack : slice(stack, stack.shape()[0] / 2);
}

std::string encode(const Job& job, const Result& result, const Provenance& provenance) {
  const auto angles =
      checked_angles(job.inputs.at("angles"), std::get<bool>(job.settings.at("radians")));
  return encode_single_result("radon", format_version, "sinograms", result, provenance,
                              {{"angle", to_array(angles, {angles.size()}), "rad"}});
}

void read_angles(const Hdf5File& file, Job& job, Result& /*result*/) {
  job.inputs = stored_arrays(file, {{"angles", "sinograms/angle"}});
  if (job.inputs.empty() || job.settings.at("radians") == Value(true)) return;
  for (double& angle : job.inputs.at("angles").values<double>()) angle *= 180 / std::numbers::pi;
}

FileInterface file_interface() {
  const FileFields fields{{"angles", "A text file, .npy or FILE::/path", read_angles_input}};
  return {.input_name = "VOLUME",
          .input_help = "Square slices: .npy, FILE::/path or images",
          .fields = fields_of(fields),
          .open = opens_whole(load_arrays({"volume"}, fields)),
          .make_writer = writes_whole(encode,
                                      [](const Job&, const Result& result) {
                                        Plot plot(1);
                                        plot.add_image("sinogram",
                                                       middle_image(result.arrays.at("sinograms")),
                                                       std::nullopt, Colours::grey);
                                        return plot.png();
                                      }),
          .sample =
              [](Job job, const Result&) {
                job.inputs["volume"] = middle_image(job.inputs.at("volume"));
                return job;
              },
          .other_endings = {{".npy"}},
          .results = {.small_inputs = {"angles"}, .read = read_angles},
          .usual_flags = "angles",
          .example = "slices.npy --angles angles.txt -o views.h5 --png sinogram.png"};
}

}  // namespace

Definition definition() {
  return {.name = "radon",
          .summary = "The parallel-beam projections of slices, by gridding",
          .fields = option_fields(),
          .inputs = {{"volume", Input::Role::data, "(slices, size, size), or one slice"},
                     {"angles", Input::Role::required_setup, "In degrees"}},
          .outputs = {{"sinograms", "Line integrals in pixels, (slices, angles, columns)", true}},
          .configure = configure,
          .verification = {
              .difference =
                  [](const Result& result, const Result& gold) {
                    return relative_difference(result.arrays.at("sinograms"),
                                               gold.arrays.at("sinograms"));
                  },
              .tolerance = 2e-4,
              .overrides = [](const Settings& settings) -> Settings {
                return {{"tolerance", std::min(std::get<double>(settings.at("tolerance")), 1e-4)}};
              }},
          .known_jobs = known_jobs(),
          .files = shared(file_interface()),
          .takes_device_arrays = true};
}

}  // namespace beamcl::radon
