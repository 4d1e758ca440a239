#include "fresnel2d/known_jobs.hpp"

#include "base/elements.hpp"
#include "io/formats/ray_file.hpp"
#include "ops/optics/wave_sum_runner.hpp"

namespace beamcl::fresnel2d {
namespace {

constexpr std::size_t most_rays = 64;

// The geometry decides the programs, so the rays are some of the user's: those that reach farthest
// in each column, and a few more. The gold code has the same, so odd rays do not count against a
// driver.
std::vector<KnownJob> jobs_like(const Settings& settings, const Data& inputs) {
  constexpr std::size_t flag_column = 9;
  const Array& rays = inputs.arrays.at("rays");
  const std::size_t count = rays.shape()[0];
  const std::size_t columns = rays.shape()[1];
  const auto table = rays.values<double>();
  std::vector<std::size_t> good;
  for (std::size_t ray = 0; ray < count; ++ray) {
    if (table[ray * columns + flag_column] > 0) good.push_back(ray);
  }
  std::vector<std::size_t> kept;
  for (const std::size_t i : sample_of(good.size(), most_rays)) kept.push_back(good[i]);
  for (const std::size_t column : {0, 1, 2, 4, 10}) {
    const auto ends = std::ranges::minmax(
        good, {}, [&](std::size_t ray) { return table[ray * columns + column]; });
    kept.insert(kept.end(), {ends.min, ends.max});
  }
  Numbers pixels = std::get<Numbers>(settings.at("pixels"));
  for (double& length : pixels) length = std::min(length, 97.0);
  return {{"rays", changed(settings, {{"pixels", pixels}}), {{"rays", take(rays, kept)}}}};
}

KnownJob rays_job(const char* name, const char* method, double distance, double reach) {
  constexpr std::size_t count = 9;
  Array rays = seeded_reals({count, ray_columns}, 0, 1e-3);
  for (std::size_t ray = 0; ray < count; ++ray) {
    const auto columns = rays.values<double>().subspan(ray_columns * ray);
    std::tie(columns[1], columns[4], columns[10], columns[12]) = std::tuple(0, 1, 5e7, 3000);
  }
  return {name,
          {{"method", method},
           {"distance", distance},
           {"pixels", Numbers{7, 5}},
           {"window", Numbers{-reach, reach, 0, reach}}},
          {{"rays", rays}}};
}

std::vector<KnownJob> jobs_for_every_kernel() {
  return {rays_job("separable", "direct", 1e4, 0.1), rays_job("pairs", "direct", 1, 0.5),
          rays_job("fast", "fast", 1e4, 0.1)};
}

}  // namespace

KnownJobs known_jobs() {
  return {jobs_like, jobs_for_every_kernel};
}

}  // namespace beamcl::fresnel2d
