#include <utility>

#include "azint/files/files.hpp"
#include "base/elements.hpp"
#include "base/fields.hpp"
#include "io/series/series_arrays.hpp"
#include "jobs/live_input.hpp"
#include "jobs/poni_job.hpp"

namespace beamcl::azint {
namespace {

FileFields side_files() {
  FileFields files =
      poni_and_mask_files("pyFAI's geometry, as .poni or JSON; other options override its values");
  files.insert(files.end(),
               {{"dark", "An image to subtract, or a stack to average"},
                {"flat", "An image of each pixel's efficiency, or a stack to average"},
                {"absorption", "An image of each pixel's transmission"},
                {"variance", "One image of variances, or one for each frame", nullptr},
                {"monitor",
                 "Each frame's incident intensity: a text file, FILE::COLUMN, .npy or FILE::/path",
                 read_monitor_input}});
  for (const FileField& file : distortion_files()) files.push_back(file);
  return files;
}

std::vector<Field> file_fields() {
  std::vector<Field> fields = fields_of(side_files());
  const Field follow{.name = "follow",
                     .help = "Integrates the frames of a file or a folder while they are written",
                     .type = Field::Type::flag,
                     .default_value = false};
  fields.insert(fields.end(),
                {ignore_file_mask_field(), follow, follow_timeout_field(), channel_field()});
  return fields;
}

// Python may read the set-up alone: with an empty input, or with a .poni file as the input.
Job open(const FileRunRequest& given) {
  FileRunRequest request = given;
  const std::vector<std::string> ponis = take_ponis(request.inputs);
  std::erase(request.inputs, "");
  Settings options = resolve(file_fields(), request.file_options);
  if (!ponis.empty() && !request.inputs.empty() && !value_text(options["poni"]).empty())
    throw UsageError("give .poni files among the inputs or as the option poni, not both");
  if (!ponis.empty() && value_text(options["poni"]).empty()) options["poni"] = ponis[0];
  Job job = load_poni_job(option_fields().fields(), side_files(), options, request.settings,
                          request.log());
  if (!request.inputs.empty() && (is_stream_address(request.inputs[0]) ||
                                  (options["follow"] == Value(true) && request.progress))) {
    if (ponis.size() > 1) throw UsageError("frames that are still arriving cannot be merged");
    open_live_frames(request, options, job);
    return job;
  }
  if (!request.inputs.empty()) add_scan_axes(open_detector_frames(request, job), job);
  if (ponis.size() > 1) add_poses(ponis, request.settings, job);
  if (const std::string variance = value_text(options["variance"]); !variance.empty())
    open_stack("variance", {variance}, request.log(), job);
  return job;
}

// The first good frame.
Job sample(Job job, const Result&) {
  if (job.arriving) throw UsageError("--verify needs files that are whole; the curves are saved");
  const auto stacks = std::exchange(job.stacks, {});
  const SeriesFrame frame = first_good_frame(stacks.at("frames"));
  for (const char* name : {"monitor", "poses"}) job.inputs.erase(name);
  job.settings.erase("scan_shape");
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
          .input_help =
              "Images in HDF5, EDF, TIFF, CBF, .npy or a maker's format, or folders of them. With "
              "a .poni file for each, they are merged. Or a detector's stream, as tcp://HOST:PORT",
          .takes_several_inputs = true,
          .fields = file_fields(),
          .common_names = {{"pixel1", "pixel_size"}},
          .open = open,
          .make_writer = make_curve_files,
          .sample = sample,
          .results = result_files(),
          .usual_flags = "poni mask bins unit azimuthal-bins radial-range polarization",
          .example = "image.tif --poni geometry.poni --unit q_A^-1 -o curve.dat --png curve.png"};
}

}  // namespace beamcl::azint
