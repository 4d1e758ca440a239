// The result as a NeXus file, or its images as a TIFF. docs/ptycho.md describes the layout.
#include "base/elements.hpp"
#include "io/formats/tiff_pages.hpp"
#include "jobs/nexus.hpp"
#include "ptycho/analysis/scan_geometry.hpp"
#include "ptycho/files/files.hpp"
#include "ptycho/model/state.hpp"

namespace beamcl::ptycho {
namespace {

constexpr std::int64_t format_version = 1;

// An image in the sample's plane, with an axis in metres for its rows and its columns.
void write_image(NexusWriter& file, const std::string& group, const Array& image,
                 const Array& pixel_size, const RowColumn& origin, const std::string& units = "") {
  const std::size_t leading = image.shape().size() - 2;
  std::vector<std::string> axes(leading, ".");
  axes.insert(axes.end(), {"y", "x"});
  file.add_data(group, image, axes, units);
  for (std::size_t axis = 0; axis < 2; ++axis) {
    std::vector<double> metres(image.shape()[leading + axis]);
    for (std::size_t i = 0; i < metres.size(); ++i) {
      metres[i] = (origin[axis] + static_cast<double>(i)) * pixel_size.values<double>()[axis];
    }
    file.write(group + "/" + axes[leading + axis], to_array(metres, {metres.size()}), "m");
  }
  file.write(group + "/pixel_size", pixel_size, "m");
}

void write_frc(NexusWriter& file, const Array& table) {
  const auto column = [&](std::size_t index) {
    Numbers values;
    for (std::size_t i = index; i < table.size(); i += 3)
      values.push_back(table.values<double>()[i]);
    return to_array(values, {values.size()});
  };
  file.add_data("/entry/frc", column(1), {"frequency"});
  file.write("/entry/frc/frequency", column(0), "1/pixel");
  file.write("/entry/frc/threshold", column(2));
}

}  // namespace

std::string encode_result(const Job& job, const Result& result, const Provenance& provenance) {
  const Arrays& arrays = result.arrays;
  const Array& pixel_size = job.metadata.at("pixel_size");
  const auto pixel = pixel_size.values<double>();
  if (const std::string ending = lower_case(provenance.output.extension());
      ending == ".tif" || ending == ".tiff") {
    return encode_tiff({{"phase", arrays.at("phase")}, {"amplitude", arrays.at("amplitude")}},
                       {pixel[0], pixel[1]}, provenance.note());
  }
  const auto origin = to_vector<double>(arrays.at("origin"));
  // A pixel lies at the position that brought the middle of the beam onto it.
  const RowColumn beam = beam_centre(arrays.at("probe"));
  const RowColumn first_pixel{origin[0] - beam[0], origin[1] - beam[1]};

  NexusWriter file("ptycho", format_version, "object");
  for (const std::string name : {"object", "phase", "amplitude", "coverage"})
    write_image(file, "/entry/" + name, arrays.at(name), pixel_size, first_pixel,
                name == "phase" ? "rad" : "");
  file.write("/entry/object/origin",
             to_array<double>({origin[0] * pixel[0], origin[1] * pixel[1]}, {2}), "m");
  write_image(file, "/entry/probe", arrays.at("probe"), pixel_size, {0, 0});
  file.add_data("/entry/positions", arrays.at("positions"), {".", "."}, "pixel");
  file.write("/entry/positions/input", job.metadata.at("positions"), "m");
  file.write("/entry/positions/frame", job.metadata.at("frame_numbers"));
  for (const std::string name : {"residual", "frame_residual", "gains"})
    file.add_data("/entry/" + name, arrays.at(name), {"."});
  if (arrays.contains("background"))
    file.add_data("/entry/background", arrays.at("background"), {".", "."}, "counts");
  if (arrays.contains("frc")) write_frc(file, arrays.at("frc"));
  const State state = State::from(arrays.at("state"));
  if (!state.of_solver.empty()) {
    file.add_class("/entry/checkpoint", "NXcollection");
    for (const auto& [name, array] : state.parts()) file.write("/entry/checkpoint/" + name, array);
  }
  file.add_process(provenance, result.figures);
  file.write("/entry/process/first_frame_digest", job.digest);
  return file.bytes();
}

}  // namespace beamcl::ptycho
