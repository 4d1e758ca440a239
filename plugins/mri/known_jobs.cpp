#include "mri/known_jobs.hpp"

#include "base/cached.hpp"
#include "base/elements.hpp"
#include "mri/cartesian.hpp"
#include "mri/problem.hpp"

namespace beamcl::mri {
namespace {

constexpr std::size_t most_pixels = 1 << 19;
constexpr std::size_t samples = 33;

KnownJob kspace_job(std::string name, const Settings& settings, const Shape& shape,
                    std::size_t coils) {
  return {std::move(name),
          changed(settings, {{"shape", Numbers(shape.begin(), shape.end())},
                             {"iterations", 2},
                             {"cg_steps", 1},
                             {"trajectory_units", "radians"}}),
          {{"kspace", seeded_values(DType::complex64, {coils, samples}, -1, 1)},
           {"trajectory", seeded_reals({samples, shape.size()}, -3, 3, 2)},
           {"weights", seeded_reals({samples}, 1, 2)}}};
}

// Of a grid only the form is known, so its corner stands for the measured points.
Problem problem_like(Settings settings, Arrays inputs) {
  if (is_cartesian(settings)) {
    Array& kspace = inputs.at("kspace") = Array(DType::uint8, inputs.at("kspace").shape());
    kspace.values<std::uint8_t>()[0] = 1;
    take_measured_samples(settings, inputs);
  }
  return {settings, inputs, {}};
}

std::vector<KnownJob> jobs_like(const Settings& settings, const Data& inputs) {
  const Problem problem = problem_like(settings, inputs.as_arrays());
  Settings own = pick(settings, {"method", "transform"});
  if (problem.options.tv > 0) own["tv"] = 0.1;
  // A wide centre gives maps from all the few samples.
  own["calibration"] = 4 * static_cast<double>(std::ranges::max(problem.shape));
  const std::size_t coils = std::min<std::size_t>(problem.coils, 2);
  std::vector<KnownJob> jobs;
  for (const Shape& shape : shapes_like(problem.shape, most_pixels)) {
    jobs.push_back(kspace_job("kspace", own, shape, coils));
    if (problem.density_weights.empty()) jobs.back().inputs.erase("weights");
    if (problem.estimates_sensitivities()) continue;
    jobs.back().inputs["sensitivities"] =
        seeded_values(DType::complex64, stacked(coils, shape), 0.5, 1, 3);
  }
  return jobs;
}

std::vector<KnownJob> jobs_for_every_kernel() {
  return {kspace_job("tv", {{"tv", 0.1}}, {9, 12}, 2),
          kspace_job("dft", {{"transform", "dft"}}, {9, 12}, 2)};
}

}  // namespace

KnownJobs known_jobs() {
  return {jobs_like, jobs_for_every_kernel};
}

}  // namespace beamcl::mri
