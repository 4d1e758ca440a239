#include "nufft/files.hpp"

#include "base/elements.hpp"
#include "jobs/job_files.hpp"
#include "jobs/single_result.hpp"
#include "nufft/problem.hpp"
#include "plot/plot.hpp"

namespace beamcl::nufft {
namespace {

constexpr std::int64_t format_version = 1;

// The modulus of the first vector; of a volume, its middle plane.
std::string draw(const Job& job, const Result& result) {
  const Problem problem(job.settings, job.inputs, {});
  const Array first = slice(
      result.arrays.at("transformed").reshaped({problem.design.batch, problem.result_size()}), 0);
  std::vector<double> moduli;
  for (const Complex& value : to_vector<Complex>(first)) moduli.push_back(std::abs(value));
  const Shape& modes = problem.design.modes.shape;
  if (!problem.is_type1() || modes.size() == 1) {
    Plot plot(2);
    plot.add_wide_curve("modulus", moduli,
                        {"index", -0.5, static_cast<double>(moduli.size()) - 0.5});
    return plot.png();
  }
  Array image = to_array(moduli, modes);
  if (modes.size() == 3) image = slice(image, problem.design.modes.fft_order ? 0 : modes[0] / 2);
  Plot plot(1);
  plot.add_image("modulus", image, std::nullopt, Colours::grey);
  return plot.png();
}

// The first vector, and evenly spaced points: as many as the direct sum takes in seconds.
Job sample(Job job, const Result& /*result*/) {
  const Problem problem(job.settings, job.inputs, {});
  constexpr std::size_t most_terms = 1'000'000'000;
  const std::size_t most =
      std::max<std::size_t>(most_terms / element_count(problem.design.modes.shape), 64);
  std::vector<std::size_t> kept;
  for (std::size_t i = 0; i < problem.point_count(); i += ceil_div(problem.point_count(), most))
    kept.push_back(i);
  const Array first =
      slice(job.inputs.at("data").reshaped({problem.design.batch, problem.data_size()}), 0);
  job.inputs["data"] =
      problem.is_type1() ? take(first, kept) : first.reshaped(problem.design.modes.shape);
  job.inputs["points"] = take(problem.points, kept);
  return job;
}

}  // namespace

FileInterface file_interface() {
  const FileFields fields{{"points", "The points, (count, axes) in radians: .npy or FILE::/path"}};
  return {.input_name = "DATA",
          .input_help = "Values at the points (type 1) or modes (type 2): .npy or FILE::/path",
          .fields = fields_of(fields),
          .open = opens_whole(load_arrays({"data"}, fields)),
          .make_writer = writes_whole(single_result("nufft", format_version, "transformed"), draw),
          .sample = sample,
          .other_endings = {{".npy"}},
          .usual_flags = "points type shape tolerance",
          .example = "values.npy --points points.npy --type 1 --shape 240 256 -o modes.npy"};
}

}  // namespace beamcl::nufft
