// The result as a NeXus file, or its images as a TIFF. docs/ptychography/ptycho-files.md describes
// the layout.
#include "base/elements.hpp"
#include "io/formats/tiff_pages.hpp"
#include "jobs/nexus.hpp"
#include "ptycho/analysis/scan_geometry.hpp"
#include "ptycho/driver/result.hpp"
#include "ptycho/files/files.hpp"
#include "ptycho/model/state.hpp"
#include "ptycho/series/series_file.hpp"

namespace beamcl::ptycho {
namespace {

constexpr std::int64_t format_version = 1;

// An image in the sample's plane, with an axis in metres for its rows and its columns. Only a
// result from arrays may lack its pixel's size.
void write_image(NexusWriter& file, const std::string& group, const Array& image,
                 const std::optional<Array>& pixel_size, const RowColumn& origin,
                 const std::string& units = "") {
  const std::size_t leading = image.shape().size() - 2;
  if (!pixel_size)
    return file.add_data(group, image, std::vector<std::string>(leading + 2, "."), units);
  std::vector<std::string> axes(leading, ".");
  axes.insert(axes.end(), {"y", "x"});
  file.add_data(group, image, axes, units);
  for (std::size_t axis = 0; axis < 2; ++axis) {
    std::vector<double> metres(image.shape()[leading + axis]);
    for (std::size_t i = 0; i < metres.size(); ++i) {
      metres[i] = (origin[axis] + static_cast<double>(i)) * pixel_size->values<double>()[axis];
    }
    file.write(group + "/" + axes[leading + axis], to_array(metres, {metres.size()}), "m");
  }
  file.write(group + "/pixel_size", *pixel_size, "m");
}

// How well the frames are fitted, and what the solver needs to go on.
void write_fit(NexusWriter& file, const Arrays& arrays) {
  for (const std::string name : {"residual", "frame_residual", "gains"})
    file.add_data("/entry/" + name, arrays.at(name), {"."});
  if (arrays.contains("background"))
    file.add_data("/entry/background", arrays.at("background"), {".", "."}, "counts");
  if (arrays.contains("frc")) file.add_correlation("/entry/frc", arrays.at("frc"));
  const State state = arrays.contains("state") ? State::from(arrays.at("state")) : State();
  if (state.of_solver.empty()) return;
  file.add_class("/entry/checkpoint", "NXcollection");
  for (const auto& [name, array] : state.parts()) file.write("/entry/checkpoint/" + name, array);
}

bool is_tiff(const Provenance& provenance) {
  const std::string ending = lower_case(provenance.output.extension());
  return ending == ".tif" || ending == ".tiff";
}

std::string encode_preview(const Result& result, const Provenance& provenance) {
  const auto& step = std::get<Numbers>(result.figures.at("scan_step_m"));
  if (is_tiff(provenance)) {
    std::vector<TiffPage> pages;
    for (const auto& image : preview_images())
      pages.push_back({image.first, result.arrays.at(image.first)});
    return encode_tiff(pages, {step[0], step[1]}, provenance.note());
  }
  NexusWriter file("ptycho", format_version, preview_images()[0].first);
  for (const auto& image : preview_images())
    write_image(file, "/entry/" + image.first, result.arrays.at(image.first), to_array(step, {2}),
                {0, 0});
  file.add_process(provenance, result.figures);
  return file.bytes();
}

}  // namespace

std::optional<Array> pixel_size_of(const Job& job, const Result& result) {
  if (const auto found = result.figures.find("pixel_size_m"); found != result.figures.end())
    return to_array(std::get<Numbers>(found->second), {2});
  if (job.metadata.contains("pixel_size")) return job.metadata.at("pixel_size");
  return std::nullopt;
}

const std::vector<std::pair<std::string, std::string>>& preview_images() {
  static const std::vector<std::pair<std::string, std::string>> images{
      {"center_of_mass_phase", "center of mass (rad)"},
      {"parallax", "parallax"},
      {"bright_field", "bright field"},
      {"dark_field", "dark field"}};
  return images;
}

void write_result(const Job& job, const Result& result, const Provenance& provenance,
                  Draft& draft) {
  const Arrays& arrays = result.arrays;
  if (is_of_series(result)) return draft.append(encode_series(job, result, provenance));
  if (!arrays.contains("object")) return draft.append(encode_preview(result, provenance));
  const auto pixel_size = pixel_size_of(job, result);
  const Numbers pixel = pixel_size ? to_vector<double>(*pixel_size) : Numbers{1, 1};
  const double stride = stride_of(result);
  const Numbers step{stride * pixel[0], stride * pixel[1]};
  const auto image_pixel = pixel_size ? std::optional(to_array(step, {2})) : std::nullopt;
  const std::string length_unit = pixel_size ? "m" : "pixel";
  if (is_tiff(provenance)) {
    if (!pixel_size) throw UsageError("a TIFF states its pixel's size; give ptycho object_pixel");
    return draft.append(
        encode_tiff({{"phase", arrays.at("phase")}, {"amplitude", arrays.at("amplitude")}},
                    {step[0], step[1]}, provenance.note()));
  }
  const auto origin = to_vector<double>(arrays.at("origin"));
  // A pixel lies at the position that brought the middle of the beam onto it.
  const RowColumn beam = beam_centre(arrays.at("probe"));
  const RowColumn first_pixel{(origin[0] - beam[0]) / stride, (origin[1] - beam[1]) / stride};

  NexusWriter file(draft, "ptycho", format_version, "object");
  for (const std::string name : {"object", "phase", "amplitude", "coverage"})
    write_image(file, "/entry/" + name, arrays.at(name), image_pixel, first_pixel,
                name == "phase" ? "rad" : "");
  file.write("/entry/object/origin",
             to_array<double>({origin[0] * pixel[0], origin[1] * pixel[1]}, {2}), length_unit);
  write_image(file, "/entry/probe", arrays.at("probe"), pixel_size, {0, 0});
  if (arrays.contains("slices"))
    write_image(file, "/entry/slices", arrays.at("slices"), pixel_size, first_pixel);
  if (arrays.contains("eigenprobes")) {
    write_image(file, "/entry/eigenprobes", arrays.at("eigenprobes"), pixel_size, {0, 0});
    file.add_data("/entry/probe_weights", arrays.at("probe_weights"), {".", "."});
  }
  Array positions = arrays.at("positions").converted(DType::float64);
  for (double& place : positions.values<double>()) place /= stride;
  file.add_data("/entry/positions", positions, {".", "."}, "pixel");
  // A live scan may have grown since.
  const Range frames{0, arrays.at("positions").shape()[0]};
  file.write("/entry/positions/input", rows_of(job.metadata.at("positions"), frames), length_unit);
  file.write("/entry/positions/frame", rows_of(job.metadata.at("frame_numbers"), frames));
  write_fit(file, arrays);
  file.add_process(provenance, result.figures);
  file.write("/entry/process/first_frame_digest", job.digest);
  file.close();
}

}  // namespace beamcl::ptycho
