#include "fft/known_jobs.hpp"

#include "base/elements.hpp"
#include "fft/problem.hpp"
#include "ops/fft/host_fft.hpp"

namespace beamcl::fft {
namespace {

constexpr std::size_t most_elements = 1 << 20;
// The host takes p^2 steps for a prime factor p. Longer lines go to a library, which has its own
// check.
constexpr std::size_t longest_line = 16384;

// The gold code's direct sums would be too slow.
KnownJob transform_job(std::string name, const Settings& settings, DType dtype,
                       const Shape& shape) {
  const Array data = seeded_values(dtype, shape, -1, 1);
  std::vector<Complex> values = to_vector<Complex>(data);
  const bool is_inverse = option_fields().parse(settings).inverse;
  is_inverse ? HostFft(shape).inverse(values) : HostFft(shape).forward(values);
  const double scale = std::pow(values.size(), is_inverse ? -0.5 : 0.5);
  for (Complex& value : values) value *= scale;
  return {.name = std::move(name),
          .settings = settings,
          .inputs = {{"data", data}},
          .answer = Result{{{"transformed", to_array(values, shape)}}}};
}

std::vector<KnownJob> jobs_like(const Settings& settings, const Data& inputs) {
  const Problem problem(settings, inputs.as_arrays());
  if (problem.options.method == Options::Method::dft)
    return {transform_job("dft", changed(settings, {{"method", "dft"}}), problem.dtype, {35, 7})};
  Shape whole = problem.shape;
  for (std::size_t& length : whole) length = std::min(length, longest_line);
  std::vector<KnownJob> jobs;
  for (const Shape& shape : shapes_like(whole, most_elements))
    jobs.push_back(transform_job("fft", settings, problem.dtype, shape));
  return jobs;
}

std::vector<KnownJob> jobs_for_every_kernel() {
  return {transform_job("powers", {}, DType::float32, {5, 32}),
          transform_job("rectangles", {}, DType::float32, {35, 36}),
          transform_job("dft", {{"method", "dft"}}, DType::float32, {5, 7})};
}

}  // namespace

KnownJobs known_jobs() {
  return {jobs_like, jobs_for_every_kernel};
}

}  // namespace beamcl::fft
