#include "mask/files.hpp"

#include "base/elements.hpp"
#include "io/formats/edf_header.hpp"
#include "io/formats/tiff_pages.hpp"
#include "jobs/poni_job.hpp"
#include "jobs/single_result.hpp"
#include "jobs/stored/stored_result.hpp"
#include "mask/masking.hpp"
#include "ops/rebin/pixel_maps.hpp"
#include "plot/plot.hpp"

namespace beamcl::mask {
namespace {

constexpr std::int64_t format_version = 1;

FileFields side_files() {
  FileFields files = poni_and_mask_files("pyFAI's geometry, which the beamstop and spots need");
  for (const FileField& file : distortion_files()) files.push_back(file);
  return files;
}

Job open(const FileRunRequest& request) {
  Job job = load_poni_job(option_fields().fields(), side_files(),
                          resolve(detector_fields_of(side_files()), request.file_options),
                          request.settings, request.log());
  open_detector_frames(request, job);
  return job;
}

std::string encode(const Job& /*job*/, const Result& result, const Provenance& provenance) {
  if (result.cancelled) throw DataError("the run was stopped before the mask was found");
  Array mask = result.arrays.at("mask");
  const std::string ending = lower_case(provenance.output.extension());
  if (ending == ".edf") return edf_header(DType::uint8, mask.shape(), 0) + text_of(mask);
  if (ending == ".npy" || is_hdf5_name(provenance.output))
    return encode_single_result("mask", format_version, "mask", result, provenance,
                                {{"reasons", result.arrays.at("reasons")}});
  // Dioptas holds frames and masks upside down.
  std::vector<std::size_t> rows = indices_in({0, mask.shape()[0]});
  if (ending == ".mask") std::ranges::reverse(rows);
  return encode_tiff({{"mask", take(mask, rows).converted(DType::float32)}}, {0.01, 0.01}, "");
}

std::string draw(const Job& job, const Result& result) {
  const Array frame = read_frame(*job.stacks.at("frames").runs[0], 0);
  Array image = mean_image_of({{"frames", frame}}, "frames", frame.shape(),
                              PixelValidity::of_any_detector(frame.dtype()));
  for (double& value : image.values<double>()) value = std::log10(std::max(value, 0.0) + 1);
  Plot plot(2);
  plot.add_image("log10(counts)", image, std::nullopt, Colours::grey);
  plot.add_marked_image("with the mask", image, result.arrays.at("mask"));
  return plot.png();
}

}  // namespace

FileInterface file_interface() {
  return {.input_name = "IMAGE",
          .input_help = "Images in any format that azint reads; several are averaged",
          .takes_several_inputs = true,
          .fields = detector_fields_of(side_files()),
          .common_names = {{"pixel1", "pixel_size"}},
          .open = open,
          .make_writer = writes_whole(encode, draw),
          .other_endings = {{".edf", ".npy", ".tif", ".tiff", ".mask"}},
          .results = {.read = reads_paths({{"reasons", "mask/reasons"}})},
          .usual_flags = "poni threshold",
          .example = "lab6.tif --poni found.poni -o mask.edf"};
}

}  // namespace beamcl::mask
