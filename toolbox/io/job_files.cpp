#include "job_files.hpp"

#include "array_file.hpp"
#include "fields.hpp"
#include "image_formats.hpp"
#include "spline_file.hpp"
#include "text_file.hpp"

namespace beamcl {
namespace {

bool is_text_list(const std::string& name, const std::string& source) {
  const std::string extension = lower_case(std::filesystem::path(source).extension());
  if (extension == ".txt" || extension == ".dat" || extension == ".csv") return true;
  // Lists of angles go by many endings.
  std::error_code ignored;
  return name == "angles" && std::filesystem::is_regular_file(source, ignored) &&
         image_format(InputFile(source)) == ImageFormat::unknown;
}

}  // namespace

Field file_field(const std::string& name, const std::string& help) {
  return {.name = name, .help = help, .default_value = std::string()};
}

std::vector<Field> distortion_file_fields() {
  return {file_field("spline", "A Fit2D spline file"),
          file_field("displacement_x",
                     "An image: pixels to add to the column of each centre, or of each corner"),
          file_field("displacement_y", "Likewise for the row")};
}

void read_input_files(const Settings& options, Job& job) {
  for (const auto& [name, value] : options) {
    const std::string source = value_text(value);
    if (source.empty()) continue;
    if (name == "spline" || is_text_list(name, source)) {
      job.inputs[name] = name == "spline" ? read_spline_file(source) : read_number_list(source);
      job.sources.emplace_back(source);
      continue;
    }
    static const std::vector<std::string> masks{
        "/entry/instrument/detector/pixel_mask",
        "/entry/instrument/detector/detectorSpecific/pixel_mask"};
    const ArrayFile read =
        name == "mask" ? read_array_file(source, masks) : read_array_file(source);
    job.inputs[name] = read.array;
    job.sources.insert(job.sources.end(), read.files.begin(), read.files.end());
  }
}

decltype(FileFront::load) load_arrays(const std::string& first, const std::vector<Field>& fields) {
  return [=](const std::string& input, const Settings& options, const Log&) {
    Settings sources = resolve(fields, options);
    sources[first] = input;
    Job job;
    read_input_files(sources, job);
    return job;
  };
}

}  // namespace beamcl
