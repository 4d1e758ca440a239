#include "waves/files.hpp"

#include "base/elements.hpp"
#include "beamline/beamline.hpp"
#include "beamline/named_files.hpp"
#include "io/series/array_file.hpp"
#include "jobs/beamline_files.hpp"
#include "jobs/nexus.hpp"
#include "jobs/stored/stored_result.hpp"
#include "plot/plot.hpp"

namespace beamcl::waves {
namespace {

using beamline::Pair;

constexpr std::int64_t format_version = 1;

void use_earlier_output(const Hdf5File& file, double kev, Job& job, const Log& log) {
  job.inputs["source_wavefront"] = file.dataset("/entry/field/wavefront").read();
  if (const double own = file.dataset("/entry/field/energy").read_number();
      std::abs(own / kev - 1) > 1e-6)
    log.warn("{}: the field is of {:.7g} keV, but is taken to be of {:.7g} keV", file.name(), own,
             kev);
  if (const double fraction = file.dataset("/entry/field/coherent_fraction").read_number();
      fraction < 0.95)
    log.warn(
        "{}: the field is only the strongest mode, with {:.0f}% of that light; for the whole beam, "
        "put all elements in one file",
        file.name(), 100 * fraction);
}

void add_source_field(const beamline::Source& source, const std::string& name,
                      const beamline::Table& table, const std::string& input, Job& job,
                      const Log& log) {
  if (name.empty()) table.refuse("file", "file is missing");
  ArrayFile read;
  try {
    read =
        read_array_file(std::filesystem::path(input).parent_path() / name, {"/entry/field/data"});
  } catch (const DataError& error) {
    table.refuse("file",
                 fmt::format("waves start from a complex field, and cannot start from rays: {}",
                             error.what()));
  }
  const Shape& shape = read.array.shape();
  if (shape.size() != 2 || !is_complex(read.array.dtype()))
    table.refuse(
        "file",
        fmt::format("waves start from one image of complex numbers, but this file holds {} of {}",
                    shape_text(shape), dtype_name(read.array.dtype())));
  job.inputs["source_field"] = read.array;
  if (read.dataset && read.dataset->file().has("/entry/field/wavefront") &&
      source.file_pixel == Pair{})
    use_earlier_output(read.dataset->file(), source.spectrum.kev, job, log);
  job.sources.insert(job.sources.end(), read.files.begin(), read.files.end());
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const std::string key = axis == 0 ? "x" : "z";
    const std::size_t count = shape[1 - axis];
    Numbers places;
    for (std::size_t i = 0; i < count; ++i)
      places.push_back(source.file_pixel[axis] *
                       (static_cast<double>(i) - static_cast<double>(count - 1) / 2));
    if (source.file_pixel[axis] == 0) {
      if (!read.dataset || read.dataset->path() != "/entry/field/data")
        table.refuse("file", "this file does not state its pixel; give it, as in pixel_nm = 20");
      places = to_vector<double>(read.dataset->file().dataset("/entry/field/" + key).read());
    }
    job.inputs["source_" + key] = to_array(places, {places.size()});
  }
}

Job load(const std::string& input, const Settings& /*options*/, const Log& log) {
  auto [file, text, sources] = beamline::read_beamline_file(input, log);
  Job job{.settings = {{"beamline", text}}, .sources = sources};
  // Mistakes are found here, where the file has its name and its own lines.
  const beamline::Beamline checked(file);
  if (checked.source.file)
    add_source_field(checked.source, *checked.source.file, file.table("source"), input, job, log);
  return job;
}

double step_of(const Array& places) {
  return places.values<double>()[1] - places.values<double>()[0];
}

std::string encode(const Job& /*job*/, const Result& result, const Provenance& provenance) {
  const Arrays& arrays = result.arrays;
  NexusWriter file("waves", format_version, "screen");
  for (const auto& [group, name] :
       {std::pair("screen", "intensity"), std::pair("field", "field")}) {
    if (!arrays.contains(name)) continue;
    file.add_data(fmt::format("/entry/{}", group), arrays.at(name), {"z", "x"});
    for (const std::string axis : {"x", "z"})
      file.write(fmt::format("/entry/{}/{}", group, axis), arrays.at(axis), "m");
  }
  if (arrays.contains("field")) {
    file.write("/entry/field/wavefront", arrays.at("wavefront"));
    file.write("/entry/field/energy", result.figures.at("field_energy_kev"), "keV");
    file.write("/entry/field/coherent_fraction", result.figures.at("coherent_fraction"));
    // As ptycho has it: the rows of a detector run down.
    std::vector<std::size_t> rows = indices_in({0, arrays.at("z").size()});
    std::ranges::reverse(rows);
    file.add_data("/entry/probe", take(arrays.at("field"), rows), {".", "."});
    file.write("/entry/probe/pixel_size",
               to_array(Numbers{step_of(arrays.at("z")), step_of(arrays.at("x"))}, {2}), "m");
    for (const std::string name : {"mode_weights_x", "mode_weights_z"})
      file.add_data("/entry/" + name, arrays.at(name), {"."});
  }
  if (arrays.contains("spectrum")) {
    file.add_data("/entry/spectrum", arrays.at("spectrum"), {"energy"});
    file.write("/entry/spectrum/energy", arrays.at("energy"), "keV");
  }
  file.add_process(provenance, result.figures);
  return file.bytes();
}

std::string draw(const Job& job, const Result& result) {
  const Arrays& arrays = result.arrays;
  const std::array axes{Plot::Axis::of_bins(arrays.at("x"), "x (um)", 1e6),
                        Plot::Axis::of_bins(arrays.at("z"), "z (um)", 1e6)};
  const Panels panels = screen_panels(job, result);
  Plot plot(6);
  plot.add_wide_map("the screen", arrays.at("intensity"), axes[0], axes[1], true);
  plot.add_wide_curve("summed over z", to_vector<double>(panels[1].values), axes[0]);
  plot.add_wide_curve("summed over x", to_vector<double>(panels[2].values), axes[1]);
  return plot.png();
}

}  // namespace

FileInterface file_interface() {
  return of_beamline(
      {.open = opens_whole(load),
       .make_writer = writes_whole(encode, draw),
       .results = {.read = reads_paths({{"intensity", "screen/data"},
                                        {"x", "screen/x"},
                                        {"z", "screen/z"},
                                        {"wavefront", "field/wavefront"},
                                        {"energy", "spectrum/energy"}})},
       .example = "examples/undulator_focus.toml -o focus_waves.h5 --png focus_waves.png"});
}

}  // namespace beamcl::waves
