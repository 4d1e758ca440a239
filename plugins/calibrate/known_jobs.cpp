#include "calibrate/known_jobs.hpp"

#include "calibrate/calibrants.hpp"
#include "calibrate/pose.hpp"

namespace beamcl::calibrate {

KnownJob rings_job(const Shape& shape) {
  constexpr double pixel = 1e-4, wavelength = 1e-10;
  const Pose pose{{0.4 * static_cast<double>(shape[0]), 9.3}, {0.1, -0.05}, 130};
  const Cones cones(pose);
  const Numbers angles = calibrant_named("LaB6").angles(wavelength);
  Array image = seeded_values(DType::float32, shape, 99, 101);
  float* next = image.values<float>().data();
  for (std::size_t row = 0; row < shape[0]; ++row) {
    for (std::size_t column = 0; column < shape[1]; ++column, ++next) {
      const Scattering seen =
          cones.at({static_cast<double>(row) + 0.5, static_cast<double>(column) + 0.5});
      for (const double angle : std::span(angles).first(14))
        *next += static_cast<float>(900 * std::exp(-std::pow(seen.offset_from(angle) / 0.9, 2)));
    }
  }
  const DetectorPose guess = pose.to_poni(pixel);
  return {"rings",
          {{"calibrant", "LaB6"},
           {"wavelength", wavelength},
           {"pixel1", pixel},
           {"distance", guess.distance},
           {"poni1", guess.poni1},
           {"poni2", guess.poni2},
           {"rot1", guess.rot1},
           {"rot2", guess.rot2}},
          {{"frames", image}}};
}

// Nothing of a job is compiled in.
KnownJobs known_jobs() {
  const auto one = [] { return std::vector{rings_job({83, 101})}; };
  return {[=](const Settings&, const Data&) { return one(); }, one};
}

}  // namespace beamcl::calibrate
