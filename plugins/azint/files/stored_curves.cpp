// Curves in memory to the command's writers, and back from an NXazint file.
#include "azint/files/files.hpp"
#include "base/elements.hpp"
#include "jobs/stored/stored_result.hpp"

namespace beamcl::azint {
namespace {

// A map's or a single frame's curves come in other shapes than the writers take.
void replay_curves(const Job& /*job*/, const Result& result, Sink& sink) {
  Arrays axes = result.arrays, rows;
  Shape curve{axes.at("radial").size()};
  if (axes.contains("azimuthal")) curve = stacked(axes.at("azimuthal").size(), curve);
  const std::size_t count = axes.at("intensity").size() / element_count(curve);
  for (const auto& [name, dataset] : curve_datasets()) {
    if (const auto own = axes.extract(name))
      rows[name] = as_type(own.mapped(), DType::float32).reshaped(stacked(count, curve));
  }
  const bool has_bad_frames = result.figures.at("bad_frames") != Value(std::int64_t{0});
  std::vector<std::string> faults(count);
  for (std::size_t row = 0; row < count; ++row) {
    if (has_bad_frames && std::isnan(slice(rows.at("intensity"), row).values<float>()[0]) &&
        std::ranges::max(slice(rows.at("count"), row).values<float>()) == 0)
      faults[row] = "it could not be read";
  }
  sink.begin(axes, {}, count);
  sink.write({0, count}, rows, faults);
}

void complete_curves_job(FileRun& run, const Result& result) {
  Job& job = run.job;
  if (!job.stacks.contains("frames")) job.stacks["frames"] = job.data().frames("frames");
  const Shape& shape = result.arrays.at("intensity").shape();
  const Numbers scan(shape.begin(), shape.end() - (result.arrays.contains("azimuthal") ? 2 : 1));
  if (scan.size() > 1) job.settings["scan_shape"] = run.provenance.settings["scan_shape"] = scan;
}

void read_stored_curves(const Hdf5File& file, Job& job, Result& result) {
  const std::string group = file.has("/entry/map") ? "map/" : "data/";
  std::map<std::string, std::string> paths;
  for (const auto& [name, dataset] : curve_datasets()) paths[name] = group + dataset;
  if (file.number_attribute("/", "format_version") == Numbers{1})
    paths["normalization"] = group + "norm";
  for (const std::string axis : {"radial", "azimuthal"}) {
    paths[axis] = "data/" + axis + "_axis";
    paths[axis + "_edges"] = "data/" + axis + "_axis_edges";
  }
  for (const std::string name : {"radial", "azimuthal", "normalization"})
    paths["pixel_" + name] = "pixels/" + name;
  result.arrays = stored_arrays(file, paths);
  job.inputs = stored_arrays(file, {{"monitor", "monitor/data"}});
  const std::size_t frames = file.dataset("/entry/data/I").shape().at(0);
  job.stacks["frames"] = {{std::make_shared<BlankFrames>(Shape{1, 1}, DType::float32, frames)}};
}

}  // namespace

ResultFiles result_files() {
  return {.format_version = nxazint_format_version,
          .small_inputs = {"monitor"},
          .complete_job = complete_curves_job,
          .replay = replay_curves,
          .read = read_stored_curves};
}

}  // namespace beamcl::azint
