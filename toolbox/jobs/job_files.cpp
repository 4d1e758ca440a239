#include "jobs/job_files.hpp"

#include "base/fields.hpp"
#include "io/files/text_file.hpp"
#include "io/formats/image_formats.hpp"
#include "io/formats/spline_file.hpp"
#include "io/series/array_file.hpp"
#include "io/series/series_arrays.hpp"

namespace beamcl {
namespace {

Array read_text_list(const std::string& source, Job& job) {
  job.sources.emplace_back(source);
  return read_number_list(source);
}

Array read_list_or_array(const std::string& source, const std::vector<std::string>& usual_paths,
                         Job& job) {
  const std::string extension = lower_case(std::filesystem::path(source).extension());
  if (extension == ".txt" || extension == ".dat" || extension == ".csv")
    return read_text_list(source, job);
  const ArrayFile read = read_array_file(source, usual_paths);
  job.sources.insert(job.sources.end(), read.files.begin(), read.files.end());
  return read.array;
}

}  // namespace

Array read_array_input(const std::string& source, Job& job) {
  return read_list_or_array(source, {}, job);
}

Array read_mask_input(const std::string& source, Job& job) {
  return read_list_or_array(source,
                            {"/entry/instrument/detector/pixel_mask",
                             "/entry/instrument/detector/detectorSpecific/pixel_mask"},
                            job);
}

Array read_angles_input(const std::string& source, Job& job) {
  std::error_code ignored;
  const bool is_text = std::filesystem::is_regular_file(source, ignored) &&
                       image_format(InputFile(source)) == ImageFormat::unknown;
  return is_text ? read_text_list(source, job) : read_array_input(source, job);
}

Array read_spline_input(const std::string& source, Job& job) {
  job.sources.emplace_back(source);
  return read_spline_file(source);
}

std::vector<Field> fields_of(const FileFields& files) {
  std::vector<Field> fields;
  for (const FileField& file : files)
    fields.push_back({.name = file.name, .help = file.help, .default_value = std::string()});
  return fields;
}

FileFields distortion_files() {
  return {
      {"spline", "A Fit2D spline file", read_spline_input},
      {"displacement_x", "An image: pixels to add to the column of each centre, or of each corner"},
      {"displacement_y", "Likewise for the row"}};
}

void read_input_files(const FileFields& files, const Settings& options, Job& job) {
  for (const auto& [name, help, read] : files) {
    const std::string source = options.contains(name) ? value_text(options.at(name)) : "";
    if (read && !source.empty()) job.inputs[name] = read(source, job);
  }
}

void open_stack(const std::string& name, const std::vector<std::string>& inputs, const Log& log,
                Job& job) {
  const ImageSeries series = open_images(inputs, log, job.sources);
  job.sources.insert(job.sources.end(), series.files.begin(), series.files.end());
  job.stacks[name] = stack_of(series);
}

Load load_arrays(const FileField& first, const FileFields& others) {
  return [=](const std::string& input, const Settings& options, const Log&) {
    Job job;
    read_input_files(others, resolve(fields_of(others), options), job);
    read_input_files({first}, {{first.name, input}}, job);
    return job;
  };
}

}  // namespace beamcl
