// A pattern from CXI, or from any array file.
#include "array_file.hpp"
#include "elements.hpp"
#include "fields.hpp"
#include "files.hpp"
#include "job_files.hpp"

namespace beamcl::cdi {
namespace {

constexpr const char* cxi_image = "/entry_1/image_1/";
constexpr const char* cxi_detector = "/entry_1/instrument_1/detector_1/";

// What CXI keeps beside a dataset. data_1 only links to an image's or a detector's.
std::optional<Dataset> beside(const Dataset& data, const std::string& name) {
  std::vector<std::string> paths{data.path().substr(0, data.path().rfind('/') + 1) + name};
  for (const std::string group : {cxi_image, cxi_detector}) {
    const auto same = data.file().find({group + "data"});
    if (paths[0].starts_with("/entry_1/data_1/") &&
        (same ? same->shape() == data.shape() : group == cxi_detector))
      paths.push_back(group + name);
  }
  return data.file().find(paths);
}

bool is_stack_of_frames(const Dataset& data) {
  const std::string axes = data.text_attribute("axes");
  return data.shape().size() == 3 && data.shape()[0] > 1 &&
         (axes.starts_with("experiment_identifier") || axes.starts_with("translation") ||
          data.file().find({"/entry_1/data_1/translation"}));
}

void apply_cxi_conventions(const Dataset& data, Job& job) {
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
    // x, y, z
    Numbers places = to_vector<double>(centre->read());
    places.resize(axes);
    job.settings["center"] = Numbers(places.rbegin(), places.rend());
  }
}

Array chosen_frame(const Array& stack, const std::optional<Value>& frame,
                   const std::string& source) {
  const Shape& shape = stack.shape();
  if (!frame) return shape.size() > 2 && shape[0] == 1 ? slice(stack, 0) : stack;
  const double number = std::get<double>(*frame);
  if (shape.size() < 3 || number >= static_cast<double>(shape[0]) || number != std::floor(number))
    fail<UsageError>("frame: {} has the shape {}, with no frame {}", source, shape_text(shape),
                     number);
  return slice(stack, static_cast<std::size_t>(number));
}

}  // namespace

std::vector<Field> file_fields() {
  return {
      file_field("mask", "An image that is not 0 where pixels are missing, in place of the file's"),
      file_field("support", "An image that is not 0 where the object may be"),
      {.name = "frame",
       .help = "The pattern's number in a stack, from 0",
       .lowest = 0,
       .type = Field::Type::real}};
}

Job load(const std::string& input, const Settings& options, const Log&) {
  Settings sources = resolve(file_fields(), options);
  const auto node = sources.extract("frame");
  const auto frame = node ? std::optional(node.mapped()) : std::nullopt;
  const ArrayFile read =
      read_array_file(input, {"/entry_1/data_1/data", std::string(cxi_image) + "data",
                              std::string(cxi_detector) + "data"});
  Job job{.inputs = {{"pattern", chosen_frame(read.array, frame, input)}}, .sources = read.files};
  if (read.dataset && read.dataset->path().starts_with("/entry_")) {
    const Dataset& data = *read.dataset;
    if (!frame && is_stack_of_frames(data))
      fail<DataError>("{}: is a stack of {} patterns; choose one with --frame", data.name(),
                      data.shape()[0]);
    apply_cxi_conventions(data, job);
    if (const auto mask = beside(data, "mask"); mask && element_count(mask->shape()) > 0) {
      const Array bits =
          mask->shape() == data.shape() ? chosen_frame(mask->read(), frame, input) : mask->read();
      // These two bits say that there is signal, and that a pixel is in the support.
      job.inputs["mask"] =
          mask_where(bits, [](double value) { return (std::llround(value) & ~0x11000LL) != 0; });
    }
  }
  read_input_files(sources, job);
  // One detector's mask serves each plane of a volume.
  const Shape& shape = job.inputs.at("pattern").shape();
  if (const auto mask = job.inputs.find("mask"); mask != job.inputs.end() && shape.size() == 3 &&
                                                 mask->second.shape() == Shape{shape[1], shape[2]})
    mask->second =
        take(mask->second.reshaped({1, shape[1], shape[2]}), std::vector<std::size_t>(shape[0]));
  return job;
}

}  // namespace beamcl::cdi
