#include "fresnel2d/files.hpp"

#include "base/elements.hpp"
#include "fresnel2d/problem.hpp"
#include "io/formats/edf_header.hpp"
#include "io/formats/ray_file.hpp"
#include "jobs/nexus.hpp"
#include "jobs/stored/stored_result.hpp"
#include "plot/plot.hpp"

namespace beamcl::fresnel2d {
namespace {

constexpr std::int64_t format_version = 1;
constexpr std::size_t flag_column = 9;

Job open(const FileRunRequest& request) {
  const std::vector<std::string>& inputs = request.inputs;
  const RayFiles read = read_ray_files(inputs);
  const double* ray = read.rays.values<double>().data();
  std::vector<std::string> all_lost;
  for (std::size_t file = 0; file < inputs.size(); ray += ray_columns * read.counts[file++]) {
    std::size_t lost = 0;
    while (lost < read.counts[file] && !(ray[lost * ray_columns + flag_column] > 0)) ++lost;
    if (lost == read.counts[file]) all_lost.push_back(inputs[file]);
  }
  if (all_lost.size() == inputs.size()) {
    fail<DataError>("{}: there is no good ray; all {} are lost", joined(inputs),
                    read.rays.shape()[0]);
  }
  if (!all_lost.empty()) request.log().warn("{}: there is no good ray", joined(all_lost));
  const std::vector<std::int64_t> counts(read.counts.begin(), read.counts.end());
  Job job{.inputs = {{"rays", read.rays}, {"beams", to_array(counts, {counts.size()})}},
          .sources = read.files};
  if (read.in_metres) job.settings["ray_unit"] = "m";
  job.recorded["input"] = joined(inputs);
  return with_settings(job, request.settings);
}

double metres_per_length(const Result& result) {
  return std::get<double>(result.figures.at("length_unit_m"));
}

void read_axes(const Hdf5File& file, Job& /*job*/, Result& result) {
  result.arrays = stored_arrays(file, {{"x", "intensity/x"}, {"z", "intensity/z"}});
  for (auto& [name, axis] : result.arrays) {
    for (double& place : axis.values<double>()) place /= metres_per_length(result);
  }
}

std::string encode(const Job& /*job*/, const Result& result, const Provenance& provenance) {
  const Array& intensity = result.arrays.at("intensity");
  if (lower_case(provenance.output.extension()) == ".edf") {
    Settings notes = pick(provenance.settings, {"distance", "window", "sum"});
    notes.merge(Settings(result.figures));
    if (provenance.is_partial) notes["Note"] = provenance.note();
    return edf_header(intensity.dtype(), intensity.shape(), 0, notes) +
           std::string(static_cast<const char*>(intensity.data()), intensity.bytes());
  }
  NexusWriter file("fresnel2d", format_version, "intensity");
  const Array& field = result.arrays.at("field");
  file.add_data("/entry/intensity", intensity, {"z", "x"});
  file.add_data("/entry/field", field,
                field.shape().size() == 3 ? std::vector<std::string>{"z", "x", "."}
                                          : std::vector<std::string>{".", "z", "x", "."});
  for (const std::string axis : {"x", "z"}) {
    Array metres = result.arrays.at(axis).converted(DType::float64);
    for (double& place : metres.values<double>()) place *= metres_per_length(result);
    file.write("/entry/intensity/" + axis, metres, "m");
    file.link("/entry/field/" + axis, "/entry/intensity/" + axis);
  }
  file.add_process(provenance, result.figures);
  return file.bytes();
}

std::string draw(const Job& job, const Result& result) {
  const auto window = std::get<Numbers>(job.settings.at("window"));
  const double mm = 1e3 * metres_per_length(result);
  Plot plot(2);
  plot.add_wide_map("intensity", result.arrays.at("intensity"),
                    {"x (mm)", window[0] * mm, window[1] * mm},
                    {"z (mm)", window[2] * mm, window[3] * mm}, true);
  return plot.png();
}

// By the method that ran, with as many evenly spaced good rays as the gold code sums in seconds.
Job sample(Job job, const Result& result) {
  job.settings["method"] = result.figures.at("method");
  const auto good =
      static_cast<std::size_t>(std::get<std::int64_t>(result.figures.at("good_rays")));
  const std::size_t step = ceil_div(good * result.arrays.at("intensity").size(), 200'000'000);
  if (step == 1) return job;
  const auto table = job.inputs.at("rays").values<double>();
  std::vector<std::size_t> kept;
  for (std::size_t row = 0, seen = 0; row < table.size() / ray_columns; ++row) {
    if (table[row * ray_columns + flag_column] > 0 && seen++ % step == 0) kept.push_back(row);
  }
  job.inputs = {{"rays", take(job.inputs.at("rays"), kept)}};
  return job;
}

}  // namespace

FileInterface file_interface() {
  return {
      .input_name = "RAYS",
      .input_help = "SHADOW files, or shadow4 HDF5 as FILE or FILE::/run001/begin",
      .takes_several_inputs = true,
      .open = open,
      .make_writer = writes_whole(encode, draw),
      .sample = sample,
      .other_endings = {{".edf"}},
      .results = {.read = read_axes},
      .usual_flags = "distance pixels window",
      .example =
          "begin.dat --distance 50 --pixels 160 128 --window -0.01 0.01 -0.008 0.008 -o hole.h5"};
}

}  // namespace beamcl::fresnel2d
