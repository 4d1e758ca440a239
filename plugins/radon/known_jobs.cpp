#include "radon/known_jobs.hpp"

#include "base/cached.hpp"
#include "base/elements.hpp"

namespace beamcl::radon {
namespace {

constexpr std::size_t largest_slice = 4096;

KnownJob slices_job(const Settings& settings, std::size_t slices, std::size_t size) {
  return {.name = "slices",
          .settings = changed(settings, {{"radians", false}}),
          .inputs = {{"volume", seeded_values(DType::float32, {slices, size, size}, 0, 1)},
                     {"angles", seeded_reals({2}, 0, 180)}},
          .tolerance = std::get<double>(settings.at("tolerance"))};
}

std::vector<KnownJob> jobs_like(const Settings& settings, const Data& inputs) {
  const FrameStack volume = inputs.frames("volume");
  const std::size_t size = volume.runs[0]->shape()[0];
  // Slices go in pairs, and more than one pair takes another program.
  const std::size_t slices = std::min<std::size_t>(volume.count(), 3);
  if (size <= largest_slice) return {slices_job(settings, slices, size)};
  return {slices_job(pick(settings, {"tolerance"}), slices, 64)};
}

std::vector<KnownJob> jobs_for_every_kernel() {
  return {slices_job({{"tolerance", 1e-4}}, 2, 13)};
}

}  // namespace

KnownJobs known_jobs() {
  return {jobs_like, jobs_for_every_kernel};
}

}  // namespace beamcl::radon
