// Slices to one file as they are made, and the picture of the middle one.
#include <numeric>

#include "base/elements.hpp"
#include "jobs/stack_file.hpp"
#include "plot/plot.hpp"
#include "tomo/files/files.hpp"
#include "tomo/problem.hpp"

namespace beamcl::tomo {
namespace {

constexpr std::int64_t format_version = 1;

std::string result_units(const Problem& problem) {
  if (!problem.makes_slices()) return problem.phase && problem.phase->is_tie ? "rad" : "";
  return problem.phase && problem.phase->is_tie ? "rad/pixel" : "1/pixel";
}

std::string draw(const Problem& problem, std::size_t row, const Array& image) {
  std::optional<std::array<double, 2>> metres;
  if (problem.options.pixel_size && problem.makes_slices()) {
    metres.emplace().fill(*problem.options.pixel_size / problem.options.magnification);
  }
  Plot plot(1);
  plot.add_image(fmt::format("row {}", row), image, metres, Colours::grey);
  return plot.png();
}

class SliceWriter final : public ResultWriter {
 public:
  explicit SliceWriter(const FileRun& run)
      : run_(run), output_(run.request.output, run.request.may_replace) {}

  std::vector<OutputFile> claim_files() override { return {output_}; }

  void begin(const Arrays& /*fixed*/, const Arrays& empty, std::size_t rows) override {
    problem_.emplace(run_.job.settings, scan_among(run_.job.data(), false), Log());
    const auto& [name, images] = *empty.begin();
    file_.emplace(output_, StackFile::Layout{"tomo",
                                             format_version,
                                             name,
                                             result_units(*problem_),
                                             rows,
                                             {images.shape()[1], images.shape()[2]}});
  }

  void write(Range rows, const Arrays& arrays,
             const std::vector<std::string>& /*faults*/) override {
    const Array& images = arrays.begin()->second;
    file_->append(images);
    written_ = rows.end();
    const std::size_t middle = problem_->rows.count / 2;
    if (rows.first > middle || run_.request.png.empty()) return;
    shown_row_ = std::min(middle, rows.end() - 1);
    shown_ = slice(images, shown_row_ - rows.first).converted(DType::float32);
  }

  std::string save(const Result& result) override {
    if (written_ == 0) return "";
    std::vector<std::int64_t> numbers(written_);
    std::iota(numbers.begin(), numbers.end(), problem_->rows.first);
    file_->add("row", to_array(numbers, {written_}), "");
    if (const Arrays& labels = run_.job.metadata; labels.contains("radial")) {
      const Range rows{problem_->rows.first, written_};
      file_->add("radial", rows_of(labels.at("radial"), rows), text_of(labels.at("radial_units")));
      file_->add("level", rows_of(labels.at("level"), rows), "");
    }
    if (!problem_->makes_slices())
      file_->add("angle", to_array(problem_->angles, {problem_->views()}), "rad");
    return file_->finish(run_.provenance, result.figures);
  }

  std::string picture(const Result& /*result*/) override {
    return draw(*problem_, problem_->rows.first + shown_row_, shown_);
  }

 private:
  const FileRun& run_;
  OutputFile output_;
  std::optional<Problem> problem_;
  std::optional<StackFile> file_;
  std::size_t written_ = 0;
  std::size_t shown_row_ = 0;
  Array shown_;
};

}  // namespace

std::unique_ptr<ResultWriter> make_slice_writer(const FileRun& run) {
  return std::make_unique<SliceWriter>(run);
}

}  // namespace beamcl::tomo
