#include "fields.hpp"
#include "files.hpp"
#include "job_files.hpp"
#include "poni.hpp"
#include "series_arrays.hpp"

namespace beamcl::azint {

const std::vector<Field>& file_fields() {
  static const std::vector<Field> fields = [] {
    std::vector<Field> made{
        file_field("poni", "pyFAI's geometry file; other options override its values"),
        file_field("mask", "An image that is not zero at the pixels to leave out"),
        file_field("dark", "An image to subtract, or a stack to average"),
        file_field("flat", "An image of each pixel's efficiency, or a stack to average"),
        file_field("absorption", "An image of each pixel's transmission"),
        file_field("variance", "One image of variances, or one for each frame"),
        file_field(
            "monitor",
            "Each frame's incident intensity: a .txt, .dat, .csv or .npy file, or FILE::/path")};
    for (const Field& field : distortion_file_fields()) made.push_back(field);
    return made;
  }();
  return fields;
}

Job load_setup(const Settings& options) {
  Settings paths = resolve(file_fields(), options);
  const std::string poni_path = value_text(paths.extract("poni").mapped());
  paths.erase("variance");
  Job job;
  if (!poni_path.empty()) {
    const Poni poni = read_poni(poni_path);
    job.settings = poni.settings;
    job.sources.emplace_back(poni_path);
    try {
      resolve(option_fields().fields(), job.settings);
    } catch (const UsageError& error) {
      fail<DataError>("{}: {}", poni_path, error.what());
    }
    const bool has_distortion =
        !(value_text(paths["spline"]) + value_text(paths["displacement_x"])).empty();
    if (!poni.spline_file.empty() && !has_distortion) {
      paths["spline"] = find_spline_file(poni_path, poni.spline_file).string();
    }
  }
  read_input_files(paths, job);
  return job;
}

Job load(const std::string& input, const Settings& options, const Log& log) {
  const bool is_poni = lower_case(input).ends_with(".poni");
  Settings all = options;
  if (is_poni) all.emplace("poni", input);
  Job job = load_setup(all);
  read_input_files(pick(options, {"variance"}), job);
  if (!input.empty() && !is_poni)
    job.inputs["frames"] = read_whole_series(open_images({input}, log));
  return job;
}

}  // namespace beamcl::azint
