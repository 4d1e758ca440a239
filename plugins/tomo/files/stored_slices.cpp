// Slices in memory to the command's writer, and back from its HDF5 file.
#include "base/elements.hpp"
#include "jobs/stored/stored_result.hpp"
#include "tomo/files/files.hpp"

namespace beamcl::tomo {
namespace {

void replay_slices(const Job& /*job*/, const Result& result, Sink& sink) {
  for (const std::string name : {"volume", "sinograms", "transmission", "beta"}) {
    if (!result.arrays.contains(name)) continue;
    const Array& images = result.arrays.at(name);
    Arrays fixed;
    const auto range = result.figures.find(name == "beta" ? "beta_range" : "value_range");
    if (range != result.figures.end())
      fixed["value_range"] = to_array(std::get<Numbers>(range->second), {2});
    sink.begin(fixed, {{name, rows_of(images, {0, 0})}}, images.shape()[0]);
    sink.write({0, images.shape()[0]}, {{name, images}}, {});
  }
}

void read_stored_slices(const Hdf5File& file, Job& /*job*/, Result& result) {
  result.arrays = stored_arrays(file, {{"centers", "volume/center"}});
  if (file.has("/entry/fsc")) result.arrays["fsc"] = stored_correlation(file, "/entry/fsc");
}

}  // namespace

ResultFiles result_files() {
  return {.small_inputs = {"angles", "flat_times"},
          .replay = replay_slices,
          .read = read_stored_slices};
}

}  // namespace beamcl::tomo
