// The axes of a map, from the frames' file to the curves'.
#include "azint/files/files.hpp"
#include "base/elements.hpp"
#include "io/hdf5/hdf5_reader.hpp"

namespace beamcl::azint {
namespace {

std::string axis_key(std::size_t axis, const char* part) {
  return fmt::format("scan_axis_{}_{}", axis, part);
}

// Those that the dataset's NXdata group names.
void read_nexus_axes(const ImageSeries& series, Arrays& metadata) {
  const Hdf5File file(series.files[0], IfCut::open);
  const std::string group = series.dataset.substr(0, series.dataset.rfind('/') + 1);
  if (group.empty() || !file.has(series.dataset)) return;
  const std::vector<std::string> names = split(joined(file.text_list(group, "axes")), ",:");
  for (std::size_t axis = 0; axis < std::min(names.size(), series.scan_shape.size()); ++axis) {
    const auto values = names[axis] == "." ? std::nullopt : file.find({group + names[axis]});
    if (!values || values->shape() != Shape{series.scan_shape[axis]}) continue;
    metadata[axis_key(axis, "values")] = values->read();
    metadata[axis_key(axis, "name")] = bytes_of(split(names[axis], "/").back());
    metadata[axis_key(axis, "units")] = bytes_of(values->text_attribute("units"));
  }
}

}  // namespace

void add_scan_axes(const ImageSeries& series, Job& job) {
  if (series.scan_shape.size() < 2 || job.settings.contains("scan_shape")) return;
  job.settings["scan_shape"] = Numbers(series.scan_shape.begin(), series.scan_shape.end());
  try {
    if (!series.dataset.empty()) read_nexus_axes(series, job.metadata);
  } catch (const Error&) {
    // The frames are sound, and the map does without its positions.
    job.metadata.clear();
  }
}

void write_map(NexusWriter& file, const Shape& scan_shape, const Arrays& metadata,
               const std::vector<std::string>& curve_axes,
               const std::map<std::string, Shape>& datasets) {
  const std::string group = "/entry/map/";
  file.add_class("/entry/map", "NXdata");
  file.set_attribute(group, "signal", "I");
  for (const auto& [name, of_curve] : datasets) {
    Shape shape = scan_shape;
    shape.insert(shape.end(), of_curve.begin(), of_curve.end());
    file.add_view(group + name, "/entry/data/" + name, shape);
  }
  std::vector<std::string> axes;
  for (std::size_t axis = 0; axis < scan_shape.size(); ++axis) {
    std::string name = metadata.contains(axis_key(axis, "name"))
                           ? text_of(metadata.at(axis_key(axis, "name")))
                           : ".";
    if (name != ".") {
      if (datasets.contains(name) ||
          std::ranges::count(axes, name) + std::ranges::count(curve_axes, name) > 0)
        name += std::to_string(axis);
      file.write(group + name, metadata.at(axis_key(axis, "values")),
                 text_of(metadata.at(axis_key(axis, "units"))));
    }
    axes.push_back(name);
  }
  for (const std::string& name : curve_axes)
    file.link(group + axes.emplace_back(name), "/entry/data/" + name);
  file.set_text_list(group, "axes", axes);
}

}  // namespace beamcl::azint
