#include "calibrate/files/files.hpp"

#include "base/elements.hpp"
#include "calibrate/calibrants.hpp"
#include "calibrate/report.hpp"
#include "io/formats/poni.hpp"
#include "io/series/array_file.hpp"
#include "jobs/poni_job.hpp"

namespace beamcl::calibrate {
namespace {

FileFields side_files() {
  FileFields files = poni_and_mask_files(
      "An earlier geometry: its detector and wavelength are used, and its pose is a guess");
  files.push_back(distortion_files()[0]);
  return files;
}

Job open(const FileRunRequest& request) {
  const Settings paths = resolve(detector_fields_of(side_files()), request.file_options);
  Job job =
      load_poni_job(option_fields().fields(), side_files(), paths, request.settings, request.log());
  if (request.settings.contains("energy") && !request.settings.contains("wavelength"))
    job.settings.erase("wavelength");
  const std::string calibrant = option_fields().parse(job.settings).calibrant;
  if (!calibrant.empty() && !find_calibrant(calibrant))
    job.sources.push_back(locate(calibrant).file);
  open_detector_frames(request, job);
  return job;
}

// Those of the earlier geometry, or the user's spline, under names that hold from any folder.
std::map<std::string, std::string> detector_files(const Settings& file_options) {
  const Settings paths = resolve(detector_fields_of(side_files()), file_options);
  const std::string earlier = value_text(paths.at("poni")), spline = value_text(paths.at("spline"));
  if (!spline.empty()) return {{"splinefile", std::filesystem::absolute(spline)}};
  auto files = earlier.empty() ? Poni().files : read_poni(earlier).files;
  for (auto& [key, file] : files) file = std::filesystem::absolute(find_named_file(earlier, file));
  return files;
}

void complete_job(FileRun& run, const Result& result) {
  if (!result.arrays.contains("pose_uncertainties"))
    throw StateError("a geometry that was loaded cannot be saved again; copy its file");
  Job& job = run.job;
  if ((job.inputs.contains("spline") || job.inputs.contains("displacement_x") ||
       job.inputs.contains("displacement_y")) &&
      detector_files(run.request.file_options).empty())
    throw UsageError(
        "a .poni file names its distortion's file, but that was given as an array; use run_files");
  if (!job.stacks.contains("frames")) job.stacks["frames"] = job.data().frames("frames");
}

Result read_geometry(const std::filesystem::path& path, Job& job) {
  const Poni poni = read_poni(path);
  job.settings = poni.settings;
  Numbers pose;
  for (const std::string& name : pose_names())
    pose.push_back(std::get<double>(poni.settings.at(name)));
  return {{{"poses", to_array(pose, {1, pose.size()})}}, poni.settings};
}

// OUT.poni for the first image of a series, and OUT_2.poni and so on for the others.
class PoniFiles final : public ResultWriter {
 public:
  explicit PoniFiles(const FileRun& run) : run_(run) {
    const std::filesystem::path output = run.request.output;
    if (lower_case(output.extension()) != ".poni")
      fail<UsageError>("{}: expected an output that ends in .poni", run.request.output);
    const std::size_t count = option_fields().parse(run.request.settings).distance.size();
    files_.emplace_back(output, run.request.may_replace);
    for (std::size_t number = 2; number <= count; ++number) {
      files_.emplace_back(
          output.parent_path() / fmt::format("{}_{}.poni", output.stem().string(), number),
          run.request.may_replace);
    }
  }

  std::vector<OutputFile> claim_files() override { return files_; }

  std::string save(const Result& result) override {
    if (result.cancelled) return "";
    std::vector<std::pair<OutputFile, std::string>> parts;
    for (const OutputFile& file : files_) parts.emplace_back(file, encode(result, parts.size()));
    Draft draft(parts[0].first);
    draft.append(parts[0].second);
    publish_together(draft, {parts.begin() + 1, parts.end()});
    return files_[0].path().string() +
           (files_.size() > 1 ? " to " + files_.back().path().string() : "");
  }

  std::string picture(const Result& result) override { return draw(run_.job, result); }

 private:
  std::string encode(const Result& result, std::size_t image) const {
    const Options options = option_fields().parse(run_.job.settings);
    const Shape shape = run_.job.stacks.at("frames").runs[0]->shape();
    Poni poni{pick(result.figures, {"pixel1", "pixel2", "wavelength"}),
              detector_files(run_.request.file_options)};
    poni.settings.merge(Settings{{"detector", result.figures.at("detector")},
                                 {"orientation", options.orientation},
                                 {"detector_shape", Numbers(shape.begin(), shape.end())}});
    if (options.parallax)
      poni.settings.merge(pick(run_.job.settings, {"parallax", "sensor", "sensor_thickness"}));
    const auto figure = [&](const char* key) { return std::get<double>(result.figures.at(key)); };
    std::vector<std::string> errors;
    for (std::size_t i = 0; i < pose_names().size(); ++i) {
      poni.settings[pose_names()[i]] = slice(result.arrays.at("poses"), image).values<double>()[i];
      errors.push_back(
          fmt::format("{} {:.2g}", pose_names()[i],
                      slice(result.arrays.at("pose_uncertainties"), image).values<double>()[i]));
    }
    errors.back() = fmt::format("wavelength {:.2g}", figure("wavelength_uncertainty"));
    std::vector<std::string> comments{
        fmt::format("beamcl {} calibrate, from {} with {}", version(),
                    value_text(run_.provenance.settings.at("input")), options.calibrant),
        fmt::format("{} rings, which stray by {:.2g} pixel", value_text(result.figures.at("rings")),
                    figure("rms_pixels")),
        "Standard deviations, in metres and radians: " + joined(errors)};
    for (const std::string& warning : run_.provenance.warnings->texts())
      comments.push_back("Warning: " + warning);
    return encode_poni(poni, comments);
  }

  const FileRun& run_;
  std::vector<OutputFile> files_;
};

}  // namespace

FileInterface file_interface() {
  return {.input_name = "IMAGE",
          .input_help = "Images of the calibrant, in any format that azint reads",
          .takes_several_inputs = true,
          .fields = detector_fields_of(side_files()),
          .common_names = {{"pixel1", "pixel_size"}},
          .open = open,
          .make_writer = [](const FileRun& run) { return std::make_unique<PoniFiles>(run); },
          .default_ending = ".poni",
          .results = {.complete_job = complete_job, .read_text = read_geometry},
          .usual_flags = "calibrant energy detector pixel1 mask",
          .example =
              "lab6.tif --calibrant LaB6 --energy 25 --pixel-size 200e-6 -o found.poni --png "
              "found.png"};
}

}  // namespace beamcl::calibrate
