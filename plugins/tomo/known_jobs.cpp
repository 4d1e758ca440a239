#include "tomo/known_jobs.hpp"

#include "base/cached.hpp"
#include "base/elements.hpp"
#include "tomo/problem.hpp"

namespace beamcl::tomo {
namespace {

constexpr std::size_t most_frame_pixels = 1 << 20;
constexpr std::size_t widest_slice = 4096;

KnownJob scan_job(std::string name, const Settings& settings, DType dtype, const Shape& shape) {
  const Shape frame(shape.begin() + 1, shape.end());
  KnownJob job{std::move(name),
               changed(settings, {{"center", 0.49 * static_cast<double>(shape[2] - 1)}}),
               {{"projections", seeded_values(dtype, shape, 30, 99)},
                {"flats", seeded_reals(frame, 110, 120)},
                {"darks", seeded_reals(frame, 1, 5)},
                {"angles", seeded_reals({shape[0]}, 0, 180)}}};
  if (settings.contains("second_distance")) {
    job.inputs["second_projections"] = seeded_values(dtype, shape, 30, 99, 2);
    job.inputs["second_flats"] = job.inputs.at("flats");
  }
  return job;
}

// Each stage has a job of its own, which keeps only the sizes that its programs are compiled for.
std::vector<KnownJob> jobs_like(const Settings& settings, const Data& inputs) {
  const Problem problem(settings, scan_among(inputs, std::get<bool>(settings.at("sinogram_order"))),
                        {});
  const Options& options = problem.options;
  const auto stage = [&](const std::vector<std::string>& names) {
    return changed(pick(settings, names), {{"stop_at", "sinograms"}});
  };
  const DType normalised = problem.phase ? DType::float32 : problem.dtype;
  std::vector<KnownJob> jobs;
  if (problem.phase) {
    const Settings phase = stage({"paganin", "energy", "distance", "pixel_size", "magnification",
                                  problem.phase->is_tie ? "second_distance" : "", "tie_period"});
    for (const Shape& frame : shapes_like(problem.frame, most_frame_pixels))
      jobs.push_back(scan_job("phase", phase, problem.dtype, stacked(2, frame)));
  }
  if (options.rings != Rings::none || !problem.makes_slices()) {
    jobs.push_back(scan_job("rings", stage({"rings", "ring_size", "ring_wide_size", "ring_levels"}),
                            normalised,
                            {problem.views(), 2, std::min<std::size_t>(problem.columns(), 131)}));
  }
  if (!problem.makes_slices()) return jobs;
  Settings slices = changed(pick(settings, {"method", "filter", "padding", "circle", "tolerance"}),
                            {{"iterations", 1}, {"cg_steps", 1}});
  const std::size_t size = problem.slice_size(options.center.value_or(0));
  if (size <= widest_slice) slices["size"] = static_cast<std::int64_t>(size);
  jobs.push_back(scan_job("slices", slices, normalised,
                          {3, std::min<std::size_t>(problem.rows.count, 3),
                           std::min(problem.columns(), widest_slice)}));
  jobs.back().tolerance = options.method == Method::fbp ? 0 : options.tolerance;
  return jobs;
}

std::vector<KnownJob> jobs_for_every_kernel() {
  const auto job = [](const char* name, const Settings& settings) {
    return scan_job(name, settings, DType::float32, {11, 3, 13});
  };
  const auto rings = [&](const char* name) {
    return job(name, {{"rings", name},
                      {"stop_at", "sinograms"},
                      {"ring_size", 3},
                      {"ring_wide_size", 5},
                      {"ring_levels", 1}});
  };
  return {job("fourier", {{"circle", true}}),
          job("fbp", {{"method", "fbp"}, {"center_slope", 0.1}}),
          job("tv", {{"method", "tv"}, {"iterations", 1}, {"cg_steps", 1}}),
          job("paganin", {{"paganin", 30.0},
                          {"energy", 20.0},
                          {"distance", 0.1},
                          {"pixel_size", 2e-6},
                          {"stop_at", "sinograms"}}),
          rings("vo"),
          rings("wavelet"),
          rings("titarenko")};
}

}  // namespace

KnownJobs known_jobs() {
  return {jobs_like, jobs_for_every_kernel};
}

}  // namespace beamcl::tomo
