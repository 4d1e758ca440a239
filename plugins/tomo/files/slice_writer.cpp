// Slices to files as they are made.
#include "base/elements.hpp"
#include "jobs/stack_file.hpp"
#include "tomo/files/files.hpp"
#include "tomo/files/slice_picture.hpp"

namespace beamcl::tomo {
namespace {

constexpr std::int64_t format_version = 1;
constexpr std::string_view row_mark = "{row}";

std::string result_units(const Problem& problem, const Arrays& metadata) {
  if (metadata.contains("units"))
    return problem.makes_slices() ? text_of(metadata.at("units")) : "";
  if (!problem.makes_slices()) return problem.phase && problem.phase->is_tie ? "rad" : "";
  return problem.phase && problem.phase->is_tie ? "rad/pixel" : "1/pixel";
}

// A value is offset + stored x factor.
std::array<double, 2> offset_and_factor(const Array& range, DType dtype) {
  const auto ends = range.values<double>();
  return {ends[0], (ends[1] - ends[0]) / (dtype == DType::uint8 ? UINT8_MAX : UINT16_MAX)};
}

class SliceWriter final : public ResultWriter {
 public:
  explicit SliceWriter(const FileRun& run)
      : run_(run),
        output_(run.request.output, run.request.may_replace),
        has_file_for_each_(output_.path().filename().string().find(row_mark) != std::string::npos) {
    if (has_file_for_each_ && is_hdf5_name(output_.path()))
      throw UsageError("a file for each {row} must end in .tif, .edf or .npy");
  }

  std::vector<OutputFile> claim_files() override {
    const Scan scan =
        scan_among(run_.job.data(), option_fields().parse(run_.job.settings).sinogram_order);
    problem_ = std::make_unique<Problem>(run_.job.settings, scan, Log());
    picture_ = std::make_unique<SlicePicture>(*problem_);
    std::vector<OutputFile> files;
    for (const bool is_beta : {false, true}) {
      if (is_beta && (!scan.absorptions || is_hdf5_name(output_.path()))) break;
      for (std::size_t i = 0; i < (has_file_for_each_ ? problem_->results() : 1); ++i)
        files.push_back(file_for(is_beta, i));
    }
    return files;
  }

  void begin(const Arrays& fixed, const Arrays& empty, std::size_t rows) override {
    const auto& [name, images] = *empty.begin();
    const Options& options = problem_->options;
    layout_ = {"tomo",
               format_version,
               name,
               result_units(*problem_, run_.job.metadata),
               has_file_for_each_ ? 1 : rows,
               {images.shape()[1], images.shape()[2]},
               {images.dtype()}};
    if (problem_->makes_slices())
      layout_.format.size = options.pixel_size.value_or(0) / options.magnification;
    if (fixed.contains("value_range")) {
      const auto [offset, factor] = scalings_[name] =
          offset_and_factor(fixed.at("value_range"), images.dtype());
      layout_.format.description = fmt::format("value = {:.9g} + stored x {:.9g}", offset, factor);
    }
    if (has_file_for_each_) return;
    if (!files_.empty() && files_[0]->nexus()) return begin_beta(*files_[0]->nexus(), images);
    files_.push_back(std::make_unique<StackFile>(file_for(name == "beta", 0), layout_));
  }

  void write(Range rows, const Arrays& arrays,
             const std::vector<std::string>& /*faults*/) override {
    const auto& [name, images] = *arrays.begin();
    const bool is_beta = name == "beta";
    for (std::size_t i = 0; i < rows.count && has_file_for_each_; ++i) {
      StackFile file(file_for(is_beta, rows.first + i), layout_);
      file.append(rows_of(images, {i, 1}));
      file.finish({}, {});
    }
    if (!has_file_for_each_) {
      NexusWriter* const nexus = files_[0]->nexus();
      is_beta&& nexus ? nexus->append("/entry/beta/data", images, layout_.units)
                      : files_.back()->append(images);
    }
    if (is_beta) return;
    written_ = rows.end();
    if (!run_.request.png.empty()) picture_->take(rows, images);
    if (run_.request.display) show(slice(images, rows.count - 1), rows.end() - 1);
  }

  std::string save(const Result& result) override {
    if (written_ == 0) return "";
    if (has_file_for_each_)
      return fmt::format("{} and {} more", name_for(false, 0).string(), written_ - 1);
    if (NexusWriter* const nexus = files_[0]->nexus()) {
      add_labels(*files_[0], result);
      add_groups(*nexus, result);
    }
    std::vector<std::string> names;
    for (const auto& file : files_) names.push_back(file->finish(run_.provenance, result.figures));
    return names[0];
  }

  std::string picture(const Result& result) override { return picture_->png(result); }

  bool shows_itself() const override { return true; }

 private:
  void show(const Array& image, std::size_t number) const {
    const double pixel = layout_.format.size;
    const auto axis = [&](const std::string& name, std::size_t count) {
      return pixel > 0 ? Panel::Axis::in_metres(name, 0, pixel, count)
                       : Panel::Axis{name, "pixel", -0.5, static_cast<double>(count) - 0.5};
    };
    const Panel panel{fmt::format("{} {}", problem_->makes_slices() ? "Slice" : "Image",
                                  problem_->makes_slices() ? row_of(number) : number),
                      image.converted(DType::float32),
                      axis("x", image.shape()[1]),
                      axis("y", image.shape()[0]),
                      scalings_.empty() ? layout_.units : "",
                      true,
                      true,
                      false,
                      true};
    run_.request.display->show([panel] { return Panels{panel}; }, {});
  }

  // The detector's row at which a slice begins.
  std::size_t row_of(std::size_t number) const {
    return (problem_->rows.first +
            (problem_->options.try_centers.empty() ? number : problem_->rows.count / 2)) *
           problem_->bin[0];
  }

  OutputFile file_for(bool is_beta, std::size_t number) const {
    return {name_for(is_beta, number), run_.request.may_replace};
  }

  std::filesystem::path name_for(bool is_beta, std::size_t number) const {
    std::string stem = output_.path().stem();
    const std::string label =
        problem_->options.try_centers.empty()
            ? fmt::format("{:05}", row_of(number))
            : fmt::format("{:08.3f}", problem_->detector_column(problem_->tried_centres()[number]));
    if (has_file_for_each_) stem.replace(stem.find(row_mark), row_mark.size(), label);
    return output_.path().parent_path() /
           (stem + (is_beta ? "_beta" : "") + output_.path().extension().string());
  }

  void add_labels(StackFile& file, const Result& result) const {
    std::vector<std::int64_t> numbers(written_);
    for (std::size_t i = 0; i < written_; ++i) numbers[i] = static_cast<std::int64_t>(row_of(i));
    file.add("row", to_array(numbers, {written_}), "");
    if (result.arrays.contains("centers"))
      file.add("center", rows_of(result.arrays.at("centers"), {0, written_}), "pixel");
    if (const Arrays& labels = run_.job.metadata; labels.contains("radial")) {
      const std::vector<std::size_t> rows(numbers.begin(), numbers.end());
      file.add("radial", take(labels.at("radial"), rows), text_of(labels.at("radial_units")));
      file.add("level", take(labels.at("level"), rows), "");
    }
    if (!problem_->makes_slices())
      file.add("angle", to_array(problem_->angles, {problem_->views()}), "rad");
    if (layout_.format.size > 0)
      file.add("pixel_size", to_array(Numbers(3, layout_.format.size), {3}), "m");
  }

  void begin_beta(NexusWriter& file, const Array& empty) const {
    for (const char* group : {"/entry/delta", "/entry/beta"}) {
      file.add_class(group, "NXdata");
      file.set_attribute(group, "signal", "data");
      file.set_text_list(group, "axes", {".", ".", "."});
    }
    file.link("/entry/delta/data", "/entry/volume/data");
    file.append("/entry/beta/data", empty, layout_.units);
  }

  void add_groups(NexusWriter& file, const Result& result) const {
    for (const auto& [name, scaling] : scalings_) {
      file.write("/entry/" + name + "/offset", scaling[0]);
      file.write("/entry/" + name + "/scaling_factor", scaling[1]);
    }
    if (result.arrays.contains("shifts")) {
      file.add_data("/entry/shifts", result.arrays.at("shifts"), {".", "."}, "pixel");
      file.write("/entry/shifts/angle", to_array(problem_->angles, {problem_->views()}), "rad");
    }
    if (result.arrays.contains("fsc")) file.add_correlation("/entry/fsc", result.arrays.at("fsc"));
  }

  const FileRun& run_;
  OutputFile output_;
  bool has_file_for_each_;
  std::unique_ptr<Problem> problem_;
  std::unique_ptr<SlicePicture> picture_;
  StackFile::Layout layout_;
  // A plain format takes a second file for beta.
  std::vector<std::unique_ptr<StackFile>> files_;
  std::map<std::string, std::array<double, 2>> scalings_;
  std::size_t written_ = 0;
};

}  // namespace

std::unique_ptr<ResultWriter> make_slice_writer(const FileRun& run) {
  return std::make_unique<SliceWriter>(run);
}

}  // namespace beamcl::tomo
