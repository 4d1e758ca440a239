// What a reconstruction from arrays needs to be written as a scan's is, and the way back.
#include "jobs/stored/stored_result.hpp"

#include "base/elements.hpp"
#include "ptycho/analysis/scan_geometry.hpp"
#include "ptycho/data/raster.hpp"
#include "ptycho/files/files.hpp"
#include "ptycho/series/series_file.hpp"

namespace beamcl::ptycho {
namespace {

// The positions are in scan steps or object pixels, and stay so if their size is not known.
void add_scan_metadata(FileRun& run, const Result& result) {
  Job& job = run.job;
  if (job.metadata.contains("positions") || !result.arrays.contains("object")) return;
  const Options options = option_fields().parse(job.settings);
  if (const auto width = options.object_pixel)
    job.metadata["pixel_size"] = to_array(Numbers{*width * options.pixel_aspect, *width}, {2});
  const Numbers unit =
      options.scan_step.empty()
          ? to_vector<double>(pixel_size_of(job, result).value_or(to_array(Numbers{1}, {1})))
          : options.scan_step;
  std::vector<RowColumn> places =
      as_pairs(job.inputs.contains("positions")
                   ? job.inputs.at("positions")
                   : raster_positions(to_vector<std::size_t>(job.metadata.at("frames shape")),
                                      options.scan_shape));
  for (RowColumn& place : places) place = {place[0] * unit.front(), place[1] * unit.back()};
  job.metadata["positions"] = as_array(places);
  job.metadata["frame_numbers"] =
      to_array(indices_in({0, places.size()}), {places.size()}).converted(DType::int64);
}

void read_stored_scan(const Hdf5File& file, Job& job, Result& result) {
  if (file.has("/entry/scans")) return read_stored_series(file, job, result);
  if (!file.has("/entry/object")) return;
  job.metadata = stored_arrays(file, {{"pixel_size", "object/pixel_size"},
                                      {"positions", "positions/input"},
                                      {"frame_numbers", "positions/frame"}});
  if (const auto digest = file.find({"/entry/process/first_frame_digest"}))
    job.digest = digest->read_text();
  const RowColumn origin = stored_origin(file);
  result.arrays["origin"] = as_array({origin}).reshaped({2});
  if (file.has("/entry/frc")) result.arrays["frc"] = stored_correlation(file, "/entry/frc");
  // A live preview has no state to go on from.
  if (result.figures.contains("probe_scale")) result.arrays["state"] = stored_state(file);
}

}  // namespace

ResultFiles result_files() {
  return {
      .small_inputs = {"positions"}, .complete_job = add_scan_metadata, .read = read_stored_scan};
}

}  // namespace beamcl::ptycho
