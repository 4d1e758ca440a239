#include "propagate1d/known_jobs.hpp"

#include "base/elements.hpp"
#include "ops/optics/wave_sum_runner.hpp"

namespace beamcl::propagate1d {
namespace {

constexpr std::size_t most_points = 200;

// Some of the points, with those that reach farthest.
Array some_of(const Array& points) {
  const std::size_t count = points.shape()[0];
  const std::size_t axes = points.size() / count;
  const auto values = to_vector<double>(points);
  const std::vector<std::size_t> all = indices_in({0, count});
  std::vector<std::size_t> kept = sample_of(count, most_points);
  for (std::size_t axis = 0; axis < axes; ++axis) {
    const auto ends =
        std::ranges::minmax(all, {}, [&](std::size_t i) { return values[i * axes + axis]; });
    kept.insert(kept.end(), {ends.min, ends.max});
  }
  return take(points, kept);
}

KnownJob wave_job(std::string name, Settings settings, const Array& sources, const Array& targets) {
  const std::size_t count = sources.shape()[0];
  return {std::move(name),
          std::move(settings),
          {{"field", seeded_values(DType::complex128, {count}, -1, 1)},
           {"widths", seeded_reals({count}, 1e-7, 2e-7)},
           {"sources", sources},
           {"targets", targets}}};
}

// The geometry decides the programs, so the points are some of the user's.
std::vector<KnownJob> jobs_like(const Settings& settings, const Data& inputs) {
  return {wave_job("points", settings, some_of(inputs.arrays.at("sources")),
                   some_of(inputs.arrays.at("targets")))};
}

std::vector<KnownJob> jobs_for_every_kernel() {
  const auto job = [](const char* method) {
    return wave_job(method, {{"method", method}, {"energy", 8.0}, {"distance", 0.7}},
                    seeded_reals({21}, 0, 1e-5, 2), seeded_reals({19}, 0, 1e-5, 3));
  };
  return {job("direct"), job("fast")};
}

}  // namespace

KnownJobs known_jobs() {
  return {jobs_like, jobs_for_every_kernel};
}

}  // namespace beamcl::propagate1d
