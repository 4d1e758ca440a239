#include <utility>

#include "azint/files/files.hpp"
#include "base/elements.hpp"
#include "base/fields.hpp"
#include "io/formats/poni.hpp"
#include "io/series/series_arrays.hpp"
#include "jobs/job_files.hpp"

namespace beamcl::azint {
namespace {

FileFields side_files() {
  FileFields files{
      {"poni", "pyFAI's geometry, as .poni or JSON; other options override its values", nullptr},
      {"mask", "An image that is not zero at the pixels to leave out", read_mask_input},
      {"dark", "An image to subtract, or a stack to average"},
      {"flat", "An image of each pixel's efficiency, or a stack to average"},
      {"absorption", "An image of each pixel's transmission"},
      {"variance", "One image of variances, or one for each frame", nullptr},
      {"monitor", "Each frame's incident intensity: a text file, FILE::COLUMN, .npy or FILE::/path",
       read_monitor_input}};
  for (const FileField& file : distortion_files()) files.push_back(file);
  return files;
}

std::vector<Field> file_fields() {
  std::vector<Field> fields = fields_of(side_files());
  fields.push_back(ignore_file_mask_field());
  return fields;
}

// Dioptas shows frames upside down, and saves its masks as it shows them.
void turn_dioptas_mask(const std::string& file, Job& job, const Log& log) {
  if (!lower_case(file).ends_with(".mask") || job.inputs.at("mask").shape().size() != 2) return;
  if (option_fields().parse(pick(job.settings, {"orientation"})).orientation != 2) {
    return log.warn(
        "{} is used as it is stored, but Dioptas saves masks upside down; with its geometry, set "
        "the orientation to 2",
        file);
  }
  std::vector<std::size_t> rows = indices_in({0, job.inputs.at("mask").shape()[0]});
  std::ranges::reverse(rows);
  job.inputs["mask"] = take(job.inputs.at("mask"), rows);
  log.info("{} is flipped from top to bottom, as the geometry is", file);
}

// All that the options name, but the variances.
Job load_setup(const Settings& paths, const Settings& given, const Log& log) {
  const std::string poni_path = value_text(paths.at("poni"));
  const Poni poni = poni_path.empty() ? Poni() : read_poni(poni_path);
  try {
    resolve(option_fields().fields(), poni.settings);
  } catch (const UsageError& error) {
    fail<DataError>("{}: {}", poni_path, error.what());
  }
  if (!poni.unused.empty())
    log.warn("{}: these keys are not used: {}", poni_path, joined(poni.unused));
  Job job = with_settings({.settings = poni.settings}, given);
  if (!poni_path.empty()) job.sources.emplace_back(poni_path);
  read_input_files(side_files(), paths, job, log);
  turn_dioptas_mask(value_text(paths.at("mask")), job, log);
  add_detector_files(poni_path, poni, job, log);
  return job;
}

// Python may read the set-up alone: with an empty input, or with a .poni file as the input.
Job open(const FileRunRequest& request) {
  const std::string alone = request.inputs.size() == 1 ? request.inputs[0] : "several";
  const bool is_poni = lower_case(alone).ends_with(".poni");
  Settings options = request.file_options;
  if (is_poni) options.emplace("poni", alone);
  options = resolve(file_fields(), options);
  Job job = load_setup(options, request.settings, request.log());
  if (!alone.empty() && !is_poni) open_detector_frames(request, job);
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
  return {
      .input_name = "IMAGE",
      .input_help = "Images in HDF5, EDF, TIFF, CBF, .npy or a maker's format, or folders of them",
      .takes_several_inputs = true,
      .fields = file_fields(),
      .common_names = {{"pixel1", "pixel_size"}},
      .open = open,
      .make_writer = make_curve_files,
      .sample = sample};
}

}  // namespace beamcl::azint
