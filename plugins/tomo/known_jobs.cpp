#include "tomo/known_jobs.hpp"

#include <cmath>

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

Settings views_settings() {
  return {{"zingers", true}, {"tilt", 3.0}, {"stop_at", "sinograms"}};
}

// Smooth views, since the match of random ones is too weak to repeat.
KnownJob alignment_job(std::size_t columns) {
  const Shape shape{9, 8, columns};
  const Numbers shifts = to_vector<double>(seeded_reals({shape[0], 2}, -0.05, 0.05));
  Numbers views(element_count(shape));
  for (std::size_t i = 0; i < views.size(); ++i) {
    const std::size_t view = i / columns / shape[1], row = i / columns % shape[1];
    const double v = static_cast<double>(row) / 7 - 0.5 - shifts[2 * view];
    const double u = static_cast<double>(i % columns) / static_cast<double>(columns - 1) - 0.5 -
                     shifts[2 * view + 1];
    views[i] = 1 + std::exp(-20 * (u * u + v * v));
  }
  Numbers angles(shape[0]);
  for (std::size_t i = 0; i < angles.size(); ++i) angles[i] = 20 * static_cast<double>(i);
  return {"align",
          {{"align", true},
           {"align_rounds", 1},
           {"line_integrals", true},
           {"stop_at", "sinograms"},
           {"center", 0.5 * static_cast<double>(columns - 1)}},
          {{"projections", to_array(views, shape)}, {"angles", to_array(angles, {shape[0]})}}};
}

// Each stage has a job of its own, which keeps only the sizes that its programs are compiled for.
std::vector<KnownJob> jobs_like(const Settings& settings, const Data& inputs) {
  const Problem problem(settings, scan_among(inputs, std::get<bool>(settings.at("sinogram_order"))),
                        {});
  const Options& options = problem.options;
  const auto stage = [&](const std::vector<std::string>& names) {
    return changed(pick(settings, names), {{"stop_at", "sinograms"}});
  };
  const bool moves_views = options.zingers || options.align || options.tilt.value_or(0) != 0;
  const DType normalised = problem.phase || moves_views ? DType::float32 : problem.dtype;
  std::vector<KnownJob> jobs;
  if (moves_views) jobs.push_back(scan_job("views", views_settings(), problem.dtype, {3, 9, 13}));
  if (options.align) jobs.push_back(alignment_job(std::min<std::size_t>(problem.columns(), 128)));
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
  Settings slices = changed(
      pick(settings, {"method", "filter", "padding", "circle", "tolerance", "lamino_angle"}),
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
          job("views", views_settings()),
          job("laminography", {{"lamino_angle", 25.0}}),
          alignment_job(13),
          rings("vo"),
          rings("wavelet"),
          rings("titarenko")};
}

}  // namespace

KnownJobs known_jobs() {
  return {jobs_like, jobs_for_every_kernel};
}

}  // namespace beamcl::tomo
