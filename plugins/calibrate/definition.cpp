#include "calibrate/calibration.hpp"
#include "calibrate/files/files.hpp"
#include "calibrate/known_jobs.hpp"

namespace beamcl::calibrate {
namespace {

std::vector<Input> inputs() {
  constexpr auto setup = Input::Role::optional_setup;
  std::vector<Input> all{
      {"frames", Input::Role::data,
       "An image of the calibrant; or several, which are averaged unless each has a distance"},
      {"mask", setup, "Nonzero at the pixels to leave out, beside a named detector's gaps"},
      {"d_spacings", setup, "In angstroms, in place of a calibrant's name"}};
  for (const Input& input : Distortion::inputs()) all.push_back(input);
  return all;
}

// The host's refinement would hide a small fault of the search, so its score counts too.
double difference(const Result& result, const Result& gold) {
  const auto score = [](const Result& own) {
    return std::get<double>(own.figures.at("search_score"));
  };
  const double of_poses = relative_difference(result.arrays.at("poses"), gold.arrays.at("poses"));
  return of_poses / 10 + std::abs(score(result) / score(gold) - 1);
}

}  // namespace

Definition definition() {
  return {.name = "calibrate",
          .summary = "Find a detector's geometry from the rings of a known powder",
          .fields = option_fields().fields(),
          .inputs = inputs(),
          .outputs = {{"poses", "(images, 6): distance, poni1, poni2 and rot1 to rot3"},
                      {"pose_uncertainties", "Their standard deviations"},
                      {"points",
                       "(points, 6): each measured place's image, row, column, ring, the ring's 2 "
                       "theta in degrees, and its offset in pixels"},
                      {"ring_angles", "2 theta of each of the calibrant's rings, in degrees"}},
          .configure = on_arrays(configure),
          .verification = {difference, 1e-4},
          .known_jobs = known_jobs(),
          .files = shared(file_interface())};
}

}  // namespace beamcl::calibrate
