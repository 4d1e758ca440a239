#include "physics/detector/distortion.hpp"
#include "undistort/correction.hpp"
#include "undistort/files.hpp"
#include "undistort/known_jobs.hpp"

namespace beamcl::undistort {
namespace {

std::vector<Input> inputs() {
  std::vector<Input> all{
      {"frames", Input::Role::data, "Raw values, (rows, columns) or (frames, rows, columns)"}};
  for (const Input& input : Distortion::inputs()) all.push_back(input);
  all.push_back({"mask", Input::Role::optional_setup, "Nonzero at the pixels to leave out"});
  return all;
}

Verification verification() {
  return {.difference =
              [](const Result& result, const Result& gold) {
                return relative_difference(result.arrays.at("corrected"),
                                           gold.arrays.at("corrected"));
              },
          .tolerance = 1e-6,
          .overrides = [](const Settings&) -> Settings {
            return {{"empty", 0.0}};
          }};
}

}  // namespace

Definition definition() {
  return {.name = "undistort",
          .summary = "Correct images for a detector's spatial distortion, conserving flux",
          .fields = option_fields().fields(),
          .inputs = inputs(),
          .outputs = {{"corrected", "The frames on an even grid of pixels", true},
                      {"origin", "The row and column of its first pixel; 0 unless expanded"}},
          .configure = configure,
          .verification = verification(),
          .known_jobs = known_jobs(),
          .files = shared(file_interface()),
          .takes_device_arrays = true};
}

}  // namespace beamcl::undistort
