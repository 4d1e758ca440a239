// A pattern from CXI, or from any array file.
#include "base/elements.hpp"
#include "base/fields.hpp"
#include "cdi/files.hpp"
#include "io/formats/image_formats.hpp"
#include "io/hdf5/cxi_groups.hpp"
#include "io/hdf5/hdf5_frames.hpp"
#include "io/hdf5/mask_bits.hpp"
#include "io/series/array_file.hpp"
#include "jobs/job_files.hpp"

namespace beamcl::cdi {
namespace {

// What CXI keeps beside a dataset. data_N only links to an image's or a detector's.
std::optional<Dataset> beside(const Dataset& data, const std::string& name) {
  const Hdf5File& file = data.file();
  const std::string entry = top_group_of(data.path());
  std::vector<std::string> paths{data.path().substr(0, data.path().rfind('/') + 1) + name};
  if (!paths[0].starts_with(entry + "data_")) return file.find(paths);
  const std::string image = group_of(data, numbered_groups(file, entry, "image"));
  if (!image.empty() && file.has(image + "data")) paths.push_back(image + name);
  const std::string detector =
      group_of(data, numbered_groups(file, entry + "instrument_1/", "detector"));
  if (!detector.empty()) paths.push_back(detector + name);
  return file.find(paths);
}

// The library would give fill values.
void check_written(const Dataset& data, std::optional<std::size_t> frame, const Log& log) {
  if (data.shape().size() != 3 || element_count(data.shape()) == 0 || is_complex(data.dtype()))
    return;
  const auto missing = unwritten_frames(data);
  if (frame && missing.contains(*frame))
    fail<FileError>("frame {} was never written. {}", *frame, missing.at(*frame));
  if (frame || missing.empty()) return;
  const auto& [first, cause] = *missing.begin();
  log.warn("{} planes were never written, from plane {} on. {}", missing.size(), first, cause);
}

bool is_stack_of_frames(const Dataset& data) {
  const std::string axes = data.text_attribute("axes");
  return data.shape().size() == 3 && data.shape()[0] > 1 &&
         (axes.starts_with("experiment_identifier") || axes.starts_with("translation") ||
          data.file().find({top_group_of(data.path()) + "data_1/translation"}));
}

void apply_cxi_conventions(const Dataset& data, std::size_t frame, Job& job) {
  Array& pattern = job.inputs.at("pattern");
  const auto text = [&](const char* name) {
    const auto found = beside(data, name);
    return found ? lower_case(found->read_text()) : "";
  };
  if (text("data_space") == "real")
    fail<DataError>("{}: is an image in real space; expected a diffraction pattern", data.name());
  if (text("data_type").ends_with("amplitude")) {
    Numbers intensities;
    for (const auto& amplitude : to_vector<std::complex<double>>(pattern))
      intensities.push_back(!is_complex(pattern.dtype()) && amplitude.real() < 0
                                ? amplitude.real()
                                : std::norm(amplitude));
    pattern = to_array(intensities, pattern.shape());
  }
  const std::size_t axes = pattern.shape().size();
  const auto shifted = beside(data, "is_fft_shifted");
  if (shifted && shifted->read_number() != 0) {
    job.settings["center"] = Numbers(axes, 0);
  } else if (const auto centre = beside(data, "image_center")) {
    // x, y, z, perhaps for each frame. The first pixel reaches from 0 to 1.
    const Array all = centre->read();
    Numbers places = to_vector<double>(
        all.shape().size() == 2 ? slice(all, all.shape()[0] > 1 ? frame : 0) : all);
    if (places.size() < axes || first_not_finite(to_array(places, {places.size()}))) return;
    places.resize(axes);
    for (double& place : places) place = std::floor(place);
    job.settings["center"] = Numbers(places.rbegin(), places.rend());
  }
}

// Empty for the whole array.
std::optional<std::size_t> chosen_frame(const Shape& shape, const std::optional<Value>& given,
                                        const std::string& source) {
  if (!given) return shape.size() > 2 && shape[0] == 1 ? std::optional(0) : std::nullopt;
  const double number = std::get<double>(*given);
  if (shape.size() < 3 || number >= static_cast<double>(shape[0]) || number != std::floor(number))
    fail<UsageError>("frame: {} has the shape {}, with no frame {}", source, shape_text(shape),
                     number);
  return static_cast<std::size_t>(number);
}

Array read_frame(const Dataset& data, std::optional<std::size_t> frame) {
  if (!frame) return data.read();
  Array one(data.dtype(), {data.shape().begin() + 1, data.shape().end()});
  data.read_rows({*frame, 1}, one.dtype(), one.data());
  return one;
}

std::optional<Dataset> find_dataset(const std::string& source) {
  const Location location = locate(source);
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(location.file, ignored)) return std::nullopt;
  const InputFile input(location.file);
  if (input.is_gzip() || image_format(input) != ImageFormat::hdf5) return std::nullopt;
  const Hdf5File file(location.file);
  if (!location.path.empty() && (file.find({location.path}) || !file.has(location.path)))
    return file.dataset(location.path);
  const std::string entry = location.path.empty() ? "/entry_1" : location.path;
  return file.find(
      {entry + "/data_1/data", entry + "/image_1/data", entry + "/instrument_1/detector_1/data"});
}

Job load_dataset(const Dataset& data, const std::optional<Value>& given, const Log& log) {
  const auto frame = chosen_frame(data.shape(), given, data.name());
  const bool is_cxi = data.path().starts_with("/entry_");
  if (is_cxi && !frame && data.shape().size() == 3) {
    if (is_stack_of_frames(data))
      fail<DataError>("{}: is a stack of {} patterns; choose one with --frame", data.name(),
                      data.shape()[0]);
    if (std::ranges::max(data.shape()) > 4 * std::ranges::min(data.shape()))
      log.warn("{} is taken as one volume of {}; if it is a stack, choose with --frame",
               data.name(), shape_text(data.shape()));
  }
  check_written(data, frame, log);
  Job job{.inputs = {{"pattern", read_frame(data, frame)}}};
  if (is_cxi) apply_cxi_conventions(data, frame.value_or(0), job);
  if (const auto mask = is_cxi ? beside(data, "mask") : std::nullopt;
      mask && element_count(mask->shape()) > 0) {
    job.inputs["mask"] = bad_pixels_in(
        read_frame(*mask, mask->shape() == data.shape() ? frame : std::nullopt), MaskBits::cxi);
  }
  job.sources = data.file().linked_files();
  return job;
}

Job load_array(const std::string& source, const std::optional<Value>& given) {
  const ArrayFile read = read_array_file(source);
  const auto frame = chosen_frame(read.array.shape(), given, source);
  return {.inputs = {{"pattern", frame ? slice(read.array, *frame) : read.array}},
          .sources = read.files};
}

// One detector's mask serves each plane of a volume.
Array for_each_plane(const Array& mask, const Shape& shape) {
  if (shape.size() != 3 || mask.shape() != Shape{shape[1], shape[2]}) return mask;
  return take(mask.reshaped({1, shape[1], shape[2]}), std::vector<std::size_t>(shape[0]));
}

void add_stored_mask(const Array& stored, Arrays& inputs, const Log& log) {
  const auto [given, is_alone] = inputs.emplace("mask", stored);
  if (is_alone) return;
  if (given->second.shape() != stored.shape()) {
    log.warn("the file's mask is {} and the given one {}; only the given one is used",
             shape_text(stored.shape()), shape_text(given->second.shape()));
    return;
  }
  given->second = mask_where(given->second, [](double value) { return value != 0; });
  const auto both = given->second.values<std::uint8_t>();
  std::ranges::transform(both, stored.values<std::uint8_t>(), both.begin(), std::bit_or());
}

FileFields side_files() {
  return {{"mask", "An image that is not 0 where pixels are missing, beside the file's mask",
           read_mask_input},
          {"support", "An image that is not 0 where the object may be"}};
}

}  // namespace

std::vector<Field> file_fields() {
  std::vector<Field> fields = fields_of(side_files());
  fields.push_back({.name = "frame",
                    .help = "The pattern's number in a stack, from 0",
                    .lowest = 0,
                    .type = Field::Type::real});
  return fields;
}

Job load(const std::string& input, const Settings& options, const Log& log) {
  Settings sources = resolve(file_fields(), options);
  const auto node = sources.extract("frame");
  const auto frame = node ? std::optional(node.mapped()) : std::nullopt;
  const auto dataset = find_dataset(input);
  Job job = dataset ? load_dataset(*dataset, frame, log) : load_array(input, frame);
  const auto stored_mask = job.inputs.extract("mask");
  read_input_files(side_files(), sources, job, log);
  const Shape& shape = job.inputs.at("pattern").shape();
  if (job.inputs.contains("mask")) job.inputs["mask"] = for_each_plane(job.inputs["mask"], shape);
  if (stored_mask) add_stored_mask(for_each_plane(stored_mask.mapped(), shape), job.inputs, log);
  return job;
}

}  // namespace beamcl::cdi
