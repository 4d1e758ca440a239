// The command: rows from files, through the devices, to one file of slices.
#include <numeric>

#include "elements.hpp"
#include "fields.hpp"
#include "figure.hpp"
#include "files.hpp"
#include "parallel.hpp"
#include "reconstruction.hpp"
#include "stack_file.hpp"

namespace beamcl::tomo {
namespace {

constexpr std::int64_t format_version = 1;

std::string result_units(const Problem& problem) {
  if (!problem.makes_slices()) return problem.phase && problem.phase->is_tie ? "rad" : "";
  return problem.phase && problem.phase->is_tie ? "rad/pixel" : "1/pixel";
}

std::string picture(const Problem& problem, std::size_t row, const Array& image) {
  std::optional<std::array<double, 2>> metres;
  if (problem.options.pixel_size && problem.makes_slices()) {
    metres.emplace().fill(*problem.options.pixel_size / problem.options.magnification);
  }
  Figure figure(1);
  figure.add_image(fmt::format("row {}", row), image, metres, Colours::grey);
  return figure.png();
}

// The two middle rows, as a scan of their own.
Job sample(const OpenScan& opened, const Problem& problem, double centre) {
  const std::size_t count = std::min<std::size_t>(problem.rows.count, 2);
  const Range rows{problem.rows.first + (problem.rows.count - count) / 2, count};
  Job job{read_inputs(opened.scan, rows), opened.settings};
  job.settings.erase("rows");
  if (problem.makes_slices())
    job.settings["center"] = problem.centres(centre).of_slices[rows.first - problem.rows.first];
  return job;
}

}  // namespace

RunReport stream(const Stream& request) {
  Stopwatch watch;
  const std::vector<std::filesystem::path> names{request.output, request.png};
  OpenScan opened =
      open_scan(request.inputs, request.file_options, request.settings, names, request.log);
  opened.settings = resolve(option_fields().fields(), opened.settings);
  const auto outputs = outputs_here(request.output, request.png, request.may_replace);
  require_all_distinct(outputs, opened.sources);
  const Problem problem(opened.settings, opened.scan, request.log);
  // The devices are starting meanwhile.
  const double centre = processes().max(
      is_first_process() ? centre_of(problem, opened.scan, request.log) : -HUGE_VAL);
  const std::size_t size = problem.slice_size(centre);
  Reconstruction job(request.devices(), problem,
                     std::filesystem::absolute(request.output).parent_path(), request.log);
  RunReport report{.provenance = provenance_of(request, opened.settings)};
  for (const auto& [name, value] : pick(request.settings, {"sinogram_order"}))
    report.provenance.settings[name] = value;
  report.seconds["read_and_init"] = watch.lap();
  job.prepare(size);
  report.seconds["configure"] = watch.lap();

  const Range rows = problem.rows;
  request.progress({0, rows.count});
  if (outputs.empty()) return {job.run(opened.scan, centre, {}, request.progress)};
  StackFile file(outputs[0], {"tomo", format_version, stage_name(problem.options.stop_at),
                              result_units(problem), rows.count, problem.result_shape(size)});
  std::size_t shown_row = 0;
  Array shown;
  const auto write = [&](Range part, const Array& images) {
    file.append(images);
    if (part.first > rows.count / 2) return;
    shown_row = std::min(rows.count / 2, part.end() - 1);
    if (!request.png.empty())
      shown = slice(images, shown_row - part.first).converted(DType::float32);
  };
  report.result = job.run(opened.scan, centre, write, request.progress);
  report.seconds["execute"] = watch.lap();
  const auto done =
      static_cast<std::size_t>(std::get<std::int64_t>(report.result.figures.at("slices")));
  if (done == 0) return report;

  std::vector<std::int64_t> numbers(done);
  std::iota(numbers.begin(), numbers.end(), rows.first);
  file.add("row", to_array(numbers, {done}), "");
  if (!problem.makes_slices())
    file.add("angle", to_array(problem.angles, {problem.views()}), "rad");
  file.finish(report);
  request.log.info("wrote {}", request.output);
  if (!request.png.empty()) {
    outputs[1].write(picture(problem, rows.first + shown_row, shown));
    request.log.info("wrote {}", request.png);
  }
  report.seconds["write"] = watch.lap();
  report.sample = [=] { return sample(opened, problem, centre); };
  return report;
}

}  // namespace beamcl::tomo
