#include "trace/files.hpp"

#include "base/elements.hpp"
#include "beamline/beamline.hpp"
#include "beamline/named_files.hpp"
#include "io/formats/ray_file.hpp"
#include "jobs/beamline_files.hpp"
#include "jobs/nexus.hpp"
#include "jobs/stored/stored_result.hpp"
#include "plot/plot.hpp"

namespace beamcl::trace {
namespace {

constexpr std::int64_t format_version = 1;

void add_source_rays(const beamline::Source& source, const std::string& name, beamline::Table& file,
                     const std::string& input, Job& job) {
  if (name.empty()) file.table("source").refuse("file", "file is missing");
  RayFiles read = read_ray_files({std::filesystem::path(input).parent_path() / name});
  if (!read.in_metres && !source.file_unit)
    file.table("source").refuse(
        "file", "a SHADOW file does not state its lengths' unit; give it, as in unit_cm = 1");
  if (read.in_metres && source.file_unit.value_or(1) != 1)
    file.table("source").refuse("file", "shadow4's files are in metres; leave the unit out");
  const auto values = read.rays.values<double>();
  for (std::size_t first = 0; first < values.size(); first += ray_columns) {
    for (const std::size_t column : {0, 1, 2, 12})
      values[first + column] *= source.file_unit.value_or(1);
  }
  job.inputs["source_rays"] = read.rays;
  job.sources.insert(job.sources.end(), read.files.begin(), read.files.end());
}

Job load(const std::string& input, const Settings& /*options*/, const Log& log) {
  auto [file, text, sources] = beamline::read_beamline_file(input, log);
  Job job{.settings = {{"beamline", text}}, .sources = sources};
  // Mistakes are found here, where the file has its name and its own lines.
  const beamline::Beamline checked(file);
  if (checked.source.file) add_source_rays(checked.source, *checked.source.file, file, input, job);
  return job;
}

// Where shadow4 and fresnel2d look for them.
void write_rays(NexusWriter& file, const Array& rays) {
  const std::array<const char*, ray_columns> names{
      "X",         "Y",           "Z",           "X'",       "Z'",       "Z'",
      "Ex\u209B",  "Ey\u209B",    "Ez\u209B",    "Flag",     "K",        "Idx",
      "Opt. Path", "Phase\u209B", "Phase\u209A", "Ex\u209A", "Ey\u209A", "Ez\u209A"};
  const Array columns = with_axes_reversed(rays, 2);
  file.add_class("/run001", "NXentry");
  file.add_class("/run001/begin", "NXcollection");
  for (std::size_t i = 0; i < ray_columns; ++i)
    file.write(fmt::format("/run001/begin/{:2}: {}", i + 1, names[i]), slice(columns, i));
}

void read_stored_trace(const Hdf5File& file, Job& /*job*/, Result& result) {
  Arrays& arrays = result.arrays =
      stored_arrays(file, {{"intensity", "screen/data"},
                           {"x", "screen/x"},
                           {"z", "screen/z"},
                           {"energy", "spectrum/energy"},
                           {"caustic_position", "caustic_x/position"}});
  const auto pair = [&](const std::string& first, const std::string& second) {
    return stack_arrays({file.dataset(first).read(), file.dataset(second).read()});
  };
  if (file.has("/entry/caustic_x"))
    arrays.insert({{"caustic", pair("/entry/caustic_x/data", "/entry/caustic_z/data")},
                   {"caustic_across", pair("/entry/caustic_x/x", "/entry/caustic_z/z")},
                   {"caustic_rms", pair("/entry/caustic_x/rms", "/entry/caustic_z/rms")}});
  std::map<std::string, std::vector<Array>> footprints;
  for (std::size_t i = 1; file.has(fmt::format("/entry/footprint_{}", i)); ++i) {
    const std::string group = fmt::format("/entry/footprint_{}/", i);
    footprints["footprints"].push_back(file.dataset(group + "data").read());
    footprints["footprint_axes"].push_back(pair(group + "across", group + "along"));
    footprints["footprint_position"].push_back(file.dataset(group + "position").read());
  }
  for (const auto& [name, each] : footprints) arrays[name] = stack_arrays(each);
  arrays["screen_rays"] = file.has("/run001") ? read_ray_files({file.name()}).rays
                                              : Array(DType::float64, {0, ray_columns});
}

std::string encode(const Job& /*job*/, const Result& result, const Provenance& provenance) {
  const Arrays& arrays = result.arrays;
  if (!is_hdf5_name(provenance.output)) return encode_shadow_rays(arrays.at("screen_rays"));
  NexusWriter file("trace", format_version, "screen");
  file.add_data("/entry/screen", arrays.at("intensity"), {"z", "x"});
  for (const std::string axis : {"x", "z"})
    file.write("/entry/screen/" + axis, arrays.at(axis), "m");
  if (arrays.contains("spectrum")) {
    file.add_data("/entry/spectrum", arrays.at("spectrum"), {"energy"});
    file.write("/entry/spectrum/energy", arrays.at("energy"), "keV");
  }
  for (std::size_t axis = 0; axis < 2 && arrays.contains("caustic"); ++axis) {
    const std::string name = axis == 0 ? "x" : "z", group = "/entry/caustic_" + name;
    file.add_data(group, slice(arrays.at("caustic"), axis), {name, "position"});
    file.write(fmt::format("{}/{}", group, name), slice(arrays.at("caustic_across"), axis), "m");
    file.write(group + "/position", arrays.at("caustic_position"), "m");
    file.write(group + "/rms", slice(arrays.at("caustic_rms"), axis), "m");
  }
  for (std::size_t i = 0; arrays.contains("footprints") && i < arrays.at("footprints").shape()[0];
       ++i) {
    const std::string group = fmt::format("/entry/footprint_{}", i + 1);
    file.add_data(group, slice(arrays.at("footprints"), i), {"across", "along"});
    file.write(group + "/across", slice(slice(arrays.at("footprint_axes"), i), 0), "m");
    file.write(group + "/along", slice(slice(arrays.at("footprint_axes"), i), 1), "m");
    file.write(group + "/position", arrays.at("footprint_position").values<double>()[i], "m");
  }
  if (arrays.at("screen_rays").size() > 0) write_rays(file, arrays.at("screen_rays"));
  file.add_process(provenance, result.figures);
  return file.bytes();
}

std::string draw(const Job& /*job*/, const Result& result) {
  const Arrays& arrays = result.arrays;
  const bool has_caustic = arrays.contains("caustic") && arrays.at("caustic_position").size() > 1 &&
                           arrays.at("caustic_position").values<double>()[0] <
                               arrays.at("caustic_position").values<double>()[1];
  Plot plot(2 + (has_caustic ? 4 : 0) + (arrays.contains("spectrum") ? 2 : 0));
  plot.add_wide_map("the screen", arrays.at("intensity"),
                    Plot::Axis::of_bins(arrays.at("x"), "x (um)", 1e6),
                    Plot::Axis::of_bins(arrays.at("z"), "z (um)", 1e6), true);
  for (std::size_t axis = 0; axis < 2 && has_caustic; ++axis) {
    const auto positions = arrays.at("caustic_position").values<double>();
    const double middle = positions[positions.size() / 2];
    plot.add_wide_map("caustic", slice(arrays.at("caustic"), axis),
                      Plot::Axis::of_bins(arrays.at("caustic_position"),
                                          fmt::format("mm from {:.7g} m", middle), 1e3, middle),
                      Plot::Axis::of_bins(slice(arrays.at("caustic_across"), axis),
                                          axis == 0 ? "x (um)" : "z (um)", 1e6));
  }
  if (arrays.contains("spectrum"))
    plot.add_wide_curve("spectrum", to_vector<double>(arrays.at("spectrum")),
                        Plot::Axis::of_bins(arrays.at("energy"), "energy (eV)", 1e3));
  return plot.png();
}

}  // namespace

FileInterface file_interface() {
  return of_beamline({.open = opens_whole(load),
                      .make_writer = writes_whole(encode, draw),
                      .other_endings = {{".dat"}},
                      .results = {.read = read_stored_trace},
                      .usual_flags = "rays",
                      .example = "examples/kb_pair.toml -o kb_rays.h5 --png kb_rays.png"});
}

}  // namespace beamcl::trace
