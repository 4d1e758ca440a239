#include "undistort/known_jobs.hpp"

#include "base/elements.hpp"

namespace beamcl::undistort {
namespace {

KnownJob frames_job(DType dtype) {
  return {"displacements",
          {},
          {{"frames", seeded_values(dtype, {1, 9, 11}, 0, 99)},
           {"displacement_x", seeded_reals({9, 11}, 1, 1.2)},
           {"displacement_y", seeded_reals({9, 11}, 0, 0.2)}}};
}

// Only the pixels' type is compiled in.
std::vector<KnownJob> jobs_like(const Settings& /*settings*/, const Data& inputs) {
  return {frames_job(inputs.frames("frames").runs[0]->dtype())};
}

std::vector<KnownJob> jobs_for_every_kernel() {
  return {frames_job(DType::float32)};
}

}  // namespace

KnownJobs known_jobs() {
  return {jobs_like, jobs_for_every_kernel};
}

}  // namespace beamcl::undistort
