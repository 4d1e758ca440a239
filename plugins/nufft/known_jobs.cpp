#include "nufft/known_jobs.hpp"

#include "base/elements.hpp"
#include "nufft/problem.hpp"

namespace beamcl::nufft {
namespace {

constexpr std::size_t most_modes = 1 << 20;

KnownJob points_job(std::string name, Settings settings, const Shape& modes, std::size_t batch) {
  constexpr std::size_t points = 33;
  settings["shape"] = Numbers(modes.begin(), modes.end());
  const bool is_type1 = std::get<std::int64_t>(settings.at("type")) == 1;
  return {std::move(name),
          std::move(settings),
          {{"points", seeded_reals({points, modes.size()}, -3, 3)},
           {"data", seeded_values(DType::complex128,
                                  stacked(batch, is_type1 ? Shape{points} : modes), -1, 1, 2)}}};
}

std::vector<KnownJob> jobs_like(const Settings& settings, const Data& inputs) {
  const NufftDesign design = Problem(settings, inputs.as_arrays(), {}).design;
  const Settings own =
      changed(settings, {{"precision", design.dtype == DType::complex64 ? "single" : "double"}});
  std::vector<KnownJob> jobs;
  for (const Shape& modes : shapes_like(design.modes.shape, most_modes))
    jobs.push_back(points_job("points", own, modes, std::min<std::size_t>(design.batch, 2)));
  return jobs;
}

std::vector<KnownJob> jobs_for_every_kernel() {
  const Settings single{{"precision", "single"}, {"tolerance", 1e-3}};
  return {points_job("type1", changed(single, {{"type", 1}}), {9, 12}, 3),
          points_job("type2", changed(single, {{"type", 2}}), {9, 12}, 1)};
}

}  // namespace

KnownJobs known_jobs() {
  return {jobs_like, jobs_for_every_kernel};
}

}  // namespace beamcl::nufft
