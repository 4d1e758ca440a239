#include "azint/known_jobs.hpp"

#include <set>

#include "base/elements.hpp"

namespace beamcl::azint {
namespace {

KnownJob powder_job(std::string name, DType dtype, Settings settings) {
  settings.merge(Settings{
      {"distance", 0.01}, {"pixel1", 1e-4}, {"poni1", 5e-4}, {"poni2", 9e-4}, {"bins", 7}});
  return {std::move(name), settings, {{"frames", seeded_values(dtype, {2, 19, 67}, 0, 99)}}};
}

std::vector<KnownJob> jobs_of_type(DType dtype) {
  std::vector<KnownJob> jobs{
      powder_job("poisson", dtype, {}),
      powder_job("clipping", dtype, {{"error_model", "azimuthal"}, {"sigma_clip", 1.5}}),
      powder_job("quantiles", dtype, {{"quantiles", Numbers{0.3, 0.6}}})};
  jobs.back().inputs["frames"] = seeded_values(dtype, {1, 7, 11}, 0, 99);
  // A GPU sums a bin of many tiles in another way.
  jobs.push_back(powder_job("wide_bins", dtype, {{"bins", 1}}));
  jobs.back().inputs["frames"] = seeded_values(dtype, {1, 1100, 3}, 0, 99);
  return jobs;
}

// Only the pixels' type is compiled in.
std::vector<KnownJob> jobs_like(const Settings& /*settings*/, const Data& inputs) {
  std::set<DType> types;
  for (const SharedFrames& run : inputs.frames("frames").runs) types.insert(run->dtype());
  std::vector<KnownJob> jobs;
  for (const DType dtype : types) std::ranges::move(jobs_of_type(dtype), std::back_inserter(jobs));
  return jobs;
}

std::vector<KnownJob> jobs_for_every_kernel() {
  return jobs_of_type(DType::uint16);
}

}  // namespace

KnownJobs known_jobs() {
  return {jobs_like, jobs_for_every_kernel};
}

}  // namespace beamcl::azint
