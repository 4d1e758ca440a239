#include "cdi/known_jobs.hpp"

#include "base/cached.hpp"
#include "base/elements.hpp"
#include "cdi/problem.hpp"

namespace beamcl::cdi {
namespace {

constexpr std::size_t most_pixels = 1 << 19;

KnownJob pattern_job(const Settings& settings, const Shape& shape, std::int64_t starts) {
  return {"pattern",
          changed(settings,
                  {{"iterations", 1}, {"polish", 1}, {"starts", starts}, {"shrink_every", 1}}),
          {{"pattern", seeded_reals(shape, 1, 9)},
           {"support", seeded_values(DType::uint8, shape, 0, 2, 2)}}};
}

std::vector<KnownJob> jobs_like(const Settings& settings, const Data& inputs) {
  std::vector<KnownJob> jobs;
  for (const Shape& shape : shapes_like(Problem(settings, inputs.as_arrays()).shape, most_pixels))
    jobs.push_back(pattern_job(pick(settings, {"algorithm", "positive"}), shape, 1));
  return jobs;
}

std::vector<KnownJob> jobs_for_every_kernel() {
  return {pattern_job({}, {32, 32}, 2)};
}

}  // namespace

KnownJobs known_jobs() {
  return {jobs_like, jobs_for_every_kernel};
}

}  // namespace beamcl::cdi
