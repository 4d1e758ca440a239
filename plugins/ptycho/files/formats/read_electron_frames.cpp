// The files of electron detectors, and py4DSTEM's, with what they say of the scan.
#include "base/elements.hpp"
#include "io/files/text_file.hpp"
#include "io/formats/image_formats.hpp"
#include "io/formats/npy.hpp"
#include "io/formats/vendor/empad.hpp"
#include "io/hdf5/detector_notes.hpp"
#include "io/hdf5/quantities.hpp"
#include "io/series/array_file.hpp"
#include "ptycho/files/scan_file.hpp"

namespace beamcl::ptycho {
namespace {

// About 580 at 300 kV, and in proportion to the electron's energy.
constexpr double empad_signal_per_kilovolt = 1.93;
constexpr const char* dectris_detector = "/entry/instrument/detector/";

std::filesystem::path with_ending(std::filesystem::path file, const char* ending) {
  return file.replace_extension(ending);
}

void add_empad_notes(const std::filesystem::path& file, const Replaced& replaced, ScanFile& scan,
                     const Log& log) {
  const EmpadScan notes = describe_empad(file);
  scan.files.push_back(notes.raw_file);
  scan.raster = notes.raster;
  scan.signal_per_kilovolt = empad_signal_per_kilovolt;
  if (notes.kilovolts) scan.settings["voltage"] = *notes.kilovolts;
  if (!notes.step || replaced.contains("scan_step")) return;
  scan.settings["scan_step"] = Numbers{*notes.step};
  if (notes.scan_size != 1) {
    log.warn(
        "the scan step of {:.4g} m is that of the whole field of view. The file also has a "
        "scan_size of {:g}; if that "
        "shrank the scan, give --scan-step {:.4g}",
        *notes.step, notes.scan_size, *notes.step * notes.scan_size);
  }
}

void add_merlin_notes(const std::filesystem::path& file, ScanFile& scan) {
  // The pixels along the seams of a quad are larger than the others.
  if (const Shape shape = scan.images->shape(); shape == Shape{512, 512}) {
    Array mask(DType::uint8, shape);
    const auto is_seam = [](std::size_t index) { return index == 255 || index == 256; };
    for (std::size_t i = 0; i < mask.size(); ++i)
      mask.values<std::uint8_t>()[i] = is_seam(i / 512) || is_seam(i % 512) ? 1 : 0;
    scan.extras["mask"] = mask;
  }
  const std::filesystem::path header = with_ending(file, ".hdr");
  if (std::error_code ignored; !std::filesystem::exists(header, ignored)) return;
  scan.files.push_back(header);
  const TextHeader notes(header, InputFile(header).text(0, 1 << 16), "\r\n", ':');
  const auto count = [&](const char* key) { return notes.has(key) ? notes.number(key) : 0; };
  const std::size_t frames = scan.images->count(), line = count("Frames per Trigger (Number)");
  if (count("ScanX") > 1 && count("ScanY") > 1) {
    scan.raster = {count("ScanY"), count("ScanX")};
  } else if (line > 1 && line < frames && frames % line == 0) {
    scan.raster = {frames / line, line};
  }
}

bool is_arina(const Hdf5File& file) {
  const auto description = file.find({std::string(dectris_detector) + "description"});
  return description && lower_case(description->read_text()).find("arina") != std::string::npos;
}

void add_dectris_notes(const Hdf5File& file, ScanFile& scan, const Log& log) {
  const std::string detector = dectris_detector;
  if (const auto mask = read_detector_mask(file, detector, log)) scan.extras["mask"] = *mask;
  scan.saturation = read_saturation(file, detector);
  const auto energy = file.find({detector + "detectorSpecific/photon_energy"});
  if (energy && is_arina(file) && energy->read_number() > 0)
    scan.settings["voltage"] = energy->read_number() * kev_per_unit(*energy).value_or(1e-3);
}

// As "nm", "[n_m]", "A^-1" or "[n_m^-1]": in metres, or if `is_inverse` in cycles a metre.
std::optional<double> emd_step(const Dataset& axis, bool is_inverse) {
  std::string unit = lower_case(axis.text_attribute("units"));
  std::erase_if(unit, [](char letter) { return letter == '[' || letter == ']' || letter == '_'; });
  if (unit.ends_with("^-1") != is_inverse || element_count(axis.shape()) < 2) return std::nullopt;
  const auto metres = unit.empty() ? std::nullopt : metres_in(unit.substr(0, unit.find('^')));
  if (!metres) return std::nullopt;
  const auto places = to_vector<double>(axis.read());
  return std::abs(places[1] - places[0]) * (is_inverse ? 1 / *metres : *metres);
}

// EMD 1 counts the axes from 0, and its forerunners from 1.
void add_emd_notes(const Dataset& cube, ScanFile& scan) {
  const std::string group = cube.path().substr(0, cube.path().rfind('/')) + "/dim";
  const std::size_t first = cube.file().has(group + "0") ? 0 : 1;
  std::array<std::optional<double>, 4> steps;
  for (std::size_t axis = 0; axis < steps.size(); ++axis) {
    if (const auto own = cube.file().find({group + std::to_string(first + axis)}))
      steps[axis] = emd_step(*own, axis >= 2);
  }
  const auto [down, across, of_rows, of_columns] = steps;
  if (down && across && *down > 0 && *across > 0)
    scan.settings["scan_step"] = Numbers{*down, *across};
  if (of_columns && *of_columns > 0)
    scan.object_pixel = 1 / (*of_columns * static_cast<double>(cube.shape()[3]));
  const auto last = cube.file().find({group + std::to_string(first + 3)});
  if (!last || joined(split(last->text_attribute("units"), "[_]"), "") != "mrad") return;
  if (const auto angles = to_vector<double>(last->read());
      angles.size() > 1 && angles[0] != angles[1])
    scan.pixel_angle = 1e-3 * std::abs(angles[1] - angles[0]);
}

std::vector<Dataset> cubes_in(const Hdf5File& file) {
  std::vector<Dataset> cubes;
  for (const std::string& path : file.all_datasets()) {
    if (file.dataset(path).shape().size() == 4) cubes.push_back(file.dataset(path));
  }
  return cubes;
}

bool is_emd(const Hdf5File& file) {
  return file.text_attribute("/", "emd_group_type") == "file" ||
         lower_case(std::filesystem::path(file.name()).extension()) == ".emd";
}

}  // namespace

bool is_of_electrons(const std::filesystem::path& path, const std::optional<Hdf5File>& file) {
  if (file) return is_arina(*file) || is_emd(*file);
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) return false;
  const ImageFormat format = image_format(InputFile(path));
  return format == ImageFormat::empad || format == ImageFormat::merlin;
}

ScanFile read_electron_frames(const std::vector<std::string>& inputs,
                              const std::optional<Hdf5File>& file, const Replaced& replaced,
                              const Log& log) {
  const Location location = locate(inputs[0]);
  if (file && inputs.size() == 1 && !file->has(dectris_detector)) {
    const std::vector<Dataset> cubes =
        location.path.empty() ? cubes_in(*file) : std::vector<Dataset>();
    const Dataset frames = !location.path.empty() ? file->dataset(location.path)
                           : cubes.size() == 1    ? cubes[0]
                                                  : file->only_image();
    ScanFile scan{.frames = {frames}};
    if (frames.shape().size() == 4) {
      scan.raster = {frames.shape()[0], frames.shape()[1]};
      add_emd_notes(frames, scan);
    }
    return scan;
  }
  ScanFile scan = read_detector_files(inputs, log);
  if (file) add_dectris_notes(*file, scan, log);
  if (std::error_code ignored; file || std::filesystem::is_directory(location.file, ignored))
    return scan;
  const ImageFormat format = image_format(InputFile(location.file));
  if (format == ImageFormat::empad) add_empad_notes(location.file, replaced, scan, log);
  if (format == ImageFormat::merlin) add_merlin_notes(location.file, scan);
  if ((format == ImageFormat::npy || format == ImageFormat::npz) && inputs.size() == 1) {
    const auto mapped = format == ImageFormat::npy ? map_npy(location.file) : std::nullopt;
    const Shape shape = (mapped ? *mapped : read_array_file(inputs[0]).array).shape();
    if (shape.size() == 4) scan.raster = {shape[0], shape[1]};
  }
  return scan;
}

}  // namespace beamcl::ptycho
