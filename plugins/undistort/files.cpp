#include "undistort/files.hpp"

#include <algorithm>

#include "base/elements.hpp"
#include "base/fields.hpp"
#include "io/series/series_arrays.hpp"
#include "jobs/job_files.hpp"
#include "jobs/stack_file.hpp"
#include "jobs/stored/stored_result.hpp"
#include "plot/plot.hpp"

namespace beamcl::undistort {
namespace {

constexpr std::int64_t format_version = 1;

FileFields side_files() {
  FileFields files = distortion_files();
  files.push_back(
      {"mask", "An image that is not zero at the pixels to leave out", read_mask_input});
  return files;
}

// With an empty input, Python reads the set-up alone.
Job open(const FileRunRequest& request) {
  Job job{.settings = request.settings};
  read_input_files(side_files(), resolve(detector_fields_of(side_files()), request.file_options),
                   job, request.log());
  if (!request.inputs[0].empty()) open_detector_frames(request, job);
  return job;
}

class CorrectedFile final : public ResultWriter {
 public:
  explicit CorrectedFile(const FileRun& run)
      : run_(run), output_(run.request.output, run.request.may_replace) {}

  std::vector<OutputFile> claim_files() override { return {output_}; }

  void begin(const Arrays& fixed, const Arrays& empty, std::size_t rows) override {
    const Shape& shape = empty.at("corrected").shape();
    file_.emplace(output_,
                  StackFile::Layout{
                      "undistort", format_version, "data", "counts", rows, {shape[1], shape[2]}});
    file_->add("origin", fixed.at("origin"), "pixel");
  }

  void write(Range /*rows*/, const Arrays& arrays,
             const std::vector<std::string>& faults) override {
    const auto good = std::ranges::find(faults, "");
    if (first_good_.size() == 0 && good != faults.end())
      first_good_ = slice(arrays.at("corrected"), good - faults.begin());
    file_->append(arrays.at("corrected"));
  }

  std::string save(const Result& result) override {
    if (first_good_.size() == 0) throw DataError("no frame could be used");
    if (const double outside = std::get<double>(result.figures.at("outside")); outside > 0) {
      run_.request.log().warn(
          "{:.2g}% of the pixels are displaced out of the frame; --expand keeps their counts",
          100 * outside);
    }
    return file_->finish(run_.provenance, result.figures);
  }

  std::string picture(const Result& /*result*/) override {
    Plot plot(1);
    plot.add_image("corrected", first_good_, std::nullopt, Colours::blue_to_yellow);
    return plot.png();
  }

 private:
  const FileRun& run_;
  OutputFile output_;
  std::optional<StackFile> file_;
  Array first_good_;
};

void replay(const Job& /*job*/, const Result& result, Sink& sink) {
  const Array& corrected = result.arrays.at("corrected");
  const Array frames =
      corrected.shape().size() == 2 ? corrected.reshaped(stacked(1, corrected.shape())) : corrected;
  const std::size_t count = frames.shape()[0];
  sink.begin(result.arrays, {{"corrected", frames}}, count);
  sink.write({0, count}, {{"corrected", frames}}, std::vector<std::string>(count));
}

Job sample(Job job, const Result&) {
  job.inputs["frames"] = first_good_frame(job.stacks.extract("frames").mapped()).image;
  return job;
}

}  // namespace

FileInterface file_interface() {
  return {
      .input_name = "IMAGE",
      .input_help = "Images in HDF5, EDF, TIFF, CBF, .npy or a maker's format, or folders of them",
      .takes_several_inputs = true,
      .fields = detector_fields_of(side_files()),
      .open = open,
      .make_writer = [](const FileRun& run) { return std::make_unique<CorrectedFile>(run); },
      .sample = sample,
      .results = {.replay = replay,
                  .read = reads_paths({{"corrected", "data/data"}, {"origin", "data/origin"}})},
      .usual_flags = "spline displacement-x displacement-y expand",
      .example = "warped.tif --displacement-x dx.npy --displacement-y dy.npy --expand -o even.edf"};
}

}  // namespace beamcl::undistort
