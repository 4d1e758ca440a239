#include <utility>

#include "azint/files/files.hpp"
#include "base/fields.hpp"
#include "io/formats/poni.hpp"
#include "io/series/series_arrays.hpp"
#include "jobs/job_files.hpp"

namespace beamcl::azint {
namespace {

FileFields side_files() {
  FileFields files{
      {"poni", "pyFAI's geometry file; other options override its values", nullptr},
      {"mask", "An image that is not zero at the pixels to leave out", read_mask_input},
      {"dark", "An image to subtract, or a stack to average"},
      {"flat", "An image of each pixel's efficiency, or a stack to average"},
      {"absorption", "An image of each pixel's transmission"},
      {"variance", "One image of variances, or one for each frame", nullptr},
      {"monitor",
       "Each frame's incident intensity: a .txt, .dat, .csv or .npy file, or FILE::/path"}};
  for (const FileField& file : distortion_files()) files.push_back(file);
  return files;
}

// All that the options name, but the variances.
Job load_setup(Settings paths) {
  const std::string poni_path = value_text(paths["poni"]);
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
  read_input_files(side_files(), paths, job);
  return job;
}

// Python may read the set-up alone: with an empty input, or with a .poni file as the input.
Job open(const FileRunRequest& request) {
  const std::string alone = request.inputs.size() == 1 ? request.inputs[0] : "several";
  const bool is_poni = lower_case(alone).ends_with(".poni");
  Settings options = request.file_options;
  if (is_poni) options.emplace("poni", alone);
  options = resolve(fields_of(side_files()), options);
  Job job = with_settings(load_setup(options), request.settings);
  if (!alone.empty() && !is_poni) open_stack("frames", request.inputs, request.log(), job);
  if (const std::string variance = value_text(options["variance"]); !variance.empty())
    open_stack("variance", {variance}, request.log(), job);
  return job;
}

// The first good frame.
Job sample(Job job, const Result&) {
  const auto stacks = std::exchange(job.stacks, {});
  const SeriesFrame frame = first_good_frame(stacks.at("frames"));
  job.inputs.erase("monitor");
  job.inputs["frames"] = frame.image;
  if (stacks.contains("variance")) {
    const FrameSource& variances = *stacks.at("variance").runs[0];
    job.inputs["variance"] = read_frame(variances, variances.count() > 1 ? frame.index : 0);
  }
  return job;
}

}  // namespace

FileInterface file_interface() {
  return {.input_name = "IMAGE",
          .input_help = "EDF, TIFF, CBF, .npy or HDF5 files, or folders of them",
          .takes_several_inputs = true,
          .fields = fields_of(side_files()),
          .common_names = {{"pixel1", "pixel_size"}},
          .open = open,
          .make_writer = make_curve_files,
          .sample = sample};
}

}  // namespace beamcl::azint
