#include "jobs/poni_job.hpp"

#include <cmath>

#include "base/elements.hpp"
#include "base/fields.hpp"
#include "io/formats/poni.hpp"
#include "io/hdf5/detector_notes.hpp"

namespace beamcl {
namespace {

int orientation_in(const Settings& settings) {
  const auto found = settings.find("orientation");
  const auto* number =
      found == settings.end() ? nullptr : std::get_if<std::int64_t>(&found->second);
  return number ? static_cast<int>(*number) : 3;
}

// Dectris's maps are in percent of a pixel, to be subtracted after any mirroring.
void add_offsets(const std::string& x_file, const std::string& y_file, Job& job, const Log& log) {
  const int orientation = orientation_in(job.settings);
  const auto read = [&](const std::string& file, bool is_mirrored) {
    const Array stored = read_array_input(file, job, log);
    Array map = to_array(to_vector<double>(stored), stored.shape());
    for (double& value : map.values<double>()) value *= is_mirrored ? 0.01 : -0.01;
    return map;
  };
  job.inputs["displacement_x"] = read(x_file, orientation == 1 || orientation == 4);
  job.inputs["displacement_y"] = read(y_file, orientation <= 2);
}

// pyFAI's (rows, columns, 4, 3): for each pixel's corners, z, y and x in metres.
class PixelCorners {
 public:
  PixelCorners(const Dataset& dataset, const Numbers& pixel)
      : name_(dataset.name()), shape_(dataset.shape()), pixel_{pixel.front(), pixel.back()} {
    if (shape_.size() != 4 || shape_[2] != 4 || shape_[3] != 3 || element_count(shape_) == 0)
      fail<DataError>("{}: is {}; only pixels with four corners are supported", name_,
                      shape_text(shape_));
    metres_ = to_vector<float>(dataset.read());
  }

  // Neighbours share their corners in a displacement map. A pixel that borders a jump between
  // modules would be stretched over it, so it is masked.
  void add_to(Arrays& inputs, const Log& log) const {
    const std::array maps{map_along(0), map_along(1)};
    Array mask(DType::uint8, {shape_[0], shape_[1]});
    const auto masked = mask.values<std::uint8_t>();
    for (std::size_t i = 0; i < masked.size(); ++i)
      masked[i] = !agrees(maps, i / shape_[1], i % shape_[1]);
    const auto count = static_cast<std::size_t>(std::ranges::count(masked, 1));
    if (count > masked.size() / 5)
      fail<DataError>(
          "{}: most of these pixels do not touch their neighbours, which is not supported", name_);
    if (count > 0) {
      log.info("leaving out {} pixels at the edges of the detector's modules", count);
      add_to_mask(mask, inputs);
    }
    inputs["displacement_y"] = maps[0];
    inputs["displacement_x"] = maps[1];
  }

 private:
  static constexpr double same_place_in_pixels = 0.02;

  const float* corner(std::size_t row, std::size_t column, std::size_t down,
                      std::size_t across) const {
    return &metres_[3 * (4 * (row * shape_[1] + column) + (across == 1 ? 3 - down : down))];
  }

  // In pixels, of one corner of a pixel.
  double shift(std::size_t axis, std::size_t row, std::size_t column, std::size_t down,
               std::size_t across) const {
    return corner(row, column, down, across)[1 + axis] / pixel_.at(axis) -
           static_cast<double>(axis == 0 ? row + down : column + across);
  }

  Array map_along(std::size_t axis) const {
    Array map(DType::float64, {shape_[0] + 1, shape_[1] + 1});
    double* next = map.values<double>().data();
    for (std::size_t row = 0; row <= shape_[0]; ++row) {
      for (std::size_t column = 0; column <= shape_[1]; ++column) {
        const std::size_t down = row == shape_[0] ? 1 : 0;
        const std::size_t across = column == shape_[1] ? 1 : 0;
        const double value = shift(axis, row - down, column - across, down, across);
        *next++ = std::isfinite(value) ? value : 0;
      }
    }
    return map;
  }

  bool agrees(const std::array<Array, 2>& maps, std::size_t row, std::size_t column) const {
    for (const std::size_t down : {0, 1}) {
      for (const std::size_t across : {0, 1}) {
        if (std::abs(corner(row, column, down, across)[0]) > same_place_in_pixels * pixel_[0])
          fail<DataError>("{}: the pixels are not in one plane; curved detectors are not supported",
                          name_);
        for (std::size_t axis = 0; axis < 2; ++axis) {
          const double shared =
              maps.at(axis).values<double>()[(row + down) * (shape_[1] + 1) + column + across];
          if (!(std::abs(shift(axis, row, column, down, across) - shared) < same_place_in_pixels))
            return false;
        }
      }
    }
    return true;
  }

  std::string name_;
  Shape shape_;
  std::array<double, 2> pixel_;
  std::vector<float> metres_;
};

// It ends with a slash.
std::string detector_group(const Hdf5File& file) {
  for (const std::string& path : file.all_datasets()) {
    if (path.ends_with("/pixel_size")) return path.substr(0, path.rfind('/') + 1);
  }
  fail<DataError>("{}: holds no detector as pyFAI saves one, with a pixel_size", file.name());
}

void add_nexus_detector(const std::filesystem::path& path, bool wants_places, Job& job,
                        const Log& log) {
  const Hdf5File file(path);
  job.sources.push_back(path);
  const std::string group = detector_group(file);
  const auto numbers = [&](const std::string& name) {
    const auto found = file.find({group + name});
    return found ? to_vector<double>(found->read()) : Numbers();
  };
  const Numbers pixel = numbers("pixel_size");
  if (pixel.empty() || !(pixel.front() > 0 && pixel.back() > 0))
    fail<DataError>("{}: its pixel_size is not positive", file.name());
  job.settings.merge(Settings{{"pixel1", pixel.front()}, {"pixel2", pixel.back()}});
  if (const Numbers shape = numbers("shape"); shape.size() == 2)
    job.settings.emplace("detector_shape", shape);
  if (const Numbers stored = numbers("orientation");
      stored.size() == 1 && stored[0] >= 1 && stored[0] <= 4)
    job.settings.emplace("orientation", static_cast<std::int64_t>(stored[0]));
  if (const auto mask = file.find({group + "mask"})) add_to_mask(mask->read(), job.inputs);
  for (const auto& [name, option] : {std::pair{"flatfield", "flat"}, {"darkcurrent", "dark"}}) {
    if (const auto image = file.find({group + name}); image && !job.inputs.contains(option))
      log.warn("{} is not used; give it as the {}", image->name(), option);
  }
  const auto corners = file.find({group + "pixel_corners"});
  if (!corners || !wants_places) return;
  if (orientation_in(job.settings) != 3)
    fail<DataError>("{}: pixel_corners are supported only with the orientation 3", file.name());
  PixelCorners(*corners, pixel).add_to(job.inputs, log);
}

// The files that a .poni names for its detector, as pyFAI reads them.
void add_detector_files(const std::string& path, const Poni& poni, Job& job, const Log& log) {
  const auto named = [&](const char* key) { return find_named_file(path, poni.files.at(key)); };
  // The user's own distortion replaces that of the .poni.
  const bool wants_places =
      !job.inputs.contains("spline") && !job.inputs.contains("displacement_x");
  if (poni.files.contains("filename"))
    return add_nexus_detector(named("filename"), wants_places, job, log);
  if (!wants_places) return;
  const std::size_t offsets = poni.files.count("x_offset_file") + poni.files.count("y_offset_file");
  if (offsets == 1) log.warn("{}: one offset file without the other is not used", path);
  if (offsets == 2) add_offsets(named("x_offset_file"), named("y_offset_file"), job, log);
  if (poni.files.contains("splinefile"))
    job.inputs["spline"] = read_spline_input(named("splinefile"), job, log);
}

// Dioptas shows frames upside down, and saves its masks as it shows them.
void turn_dioptas_mask(const std::string& file, Job& job, const Log& log) {
  if (!lower_case(file).ends_with(".mask") || job.inputs.at("mask").shape().size() != 2) return;
  if (orientation_in(job.settings) != 2) {
    return log.warn(
        "{} is used as it is stored, but Dioptas saves masks upside down; if the geometry is "
        "Dioptas's too, set "
        "the orientation to 2, and otherwise give a mask that is the same way up as the frames",
        file);
  }
  std::vector<std::size_t> rows = indices_in({0, job.inputs.at("mask").shape()[0]});
  std::ranges::reverse(rows);
  job.inputs["mask"] = take(job.inputs.at("mask"), rows);
  log.info("{} is flipped from top to bottom, as the geometry is", file);
}

}  // namespace

FileFields poni_and_mask_files(const std::string& poni_help) {
  return {{"poni", poni_help, nullptr},
          {"mask", "An image that is not zero at the pixels to leave out", read_mask_input}};
}

Job load_poni_job(const std::vector<Field>& fields, const FileFields& files, const Settings& paths,
                  const Settings& given, const Log& log) {
  const std::string poni_path = value_text(paths.at("poni"));
  const Poni poni = poni_path.empty() ? Poni() : read_poni(poni_path);
  try {
    resolve(fields, poni.settings);
  } catch (const UsageError& error) {
    fail<DataError>("{}: {}", poni_path, error.what());
  }
  if (!poni.unused.empty())
    log.warn("{}: these keys are not used: {}", poni_path, joined(poni.unused));
  Job job = with_settings({.settings = poni.settings}, given);
  if (!poni_path.empty()) job.sources.emplace_back(poni_path);
  read_input_files(files, paths, job, log);
  turn_dioptas_mask(value_text(paths.at("mask")), job, log);
  add_detector_files(poni_path, poni, job, log);
  return job;
}

}  // namespace beamcl
