// The output of the command, in the format that its name asks for, and its picture.
#include <algorithm>

#include "azint/files/files.hpp"
#include "azint/files/recent_curves.hpp"
#include "base/elements.hpp"
#include "plot/plot.hpp"

namespace beamcl::azint {
namespace {

std::string draw(const Record& record, const Arrays& row, const std::string& name) {
  const auto span_of = [&](const std::string& axis, const std::string& label) {
    const auto edges = record.axes.at(axis + "_edges").values<double>();
    return Plot::Axis{label, edges.front(), edges.back()};
  };
  Array values = row.at("intensity").converted(DType::float64);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (row.at("count").values<float>()[i] == 0) values.values<double>()[i] = NAN;
  }
  const std::string title = "intensity of " + std::filesystem::path(name).filename().string();
  Plot::Axis radial = span_of("radial", record.options.unit().label);
  if (record.options.log_bins)
    radial = {"log10 of " + radial.label, std::log10(radial.low), std::log10(radial.high)};
  Plot plot(2);
  if (record.options.is_cake()) {
    plot.add_wide_map(title, values, radial,
                      span_of("azimuthal", record.options.unit().second_label()),
                      record.options.unit().is_component());
  } else {
    plot.add_wide_curve(title, to_vector<double>(values), radial);
  }
  return plot.png();
}

std::string name_of_frame(const FrameStack& stack, std::size_t frame) {
  auto run = stack.runs.begin();
  while (frame >= (*run)->count()) frame -= (*run++)->count();
  return (*run)->name(frame);
}

class CurveFiles final : public ResultWriter {
 public:
  explicit CurveFiles(const FileRun& run) : run_(run), output_(run.request.output) {
    if (!is_text_output(output_) && !is_hdf5_name(output_))
      fail<UsageError>("{}: expected an output that ends in .dat, .xy, .chi or .h5", output_);
  }

  std::vector<OutputFile> claim_files() override {
    if (!run_.job.stacks.contains("frames")) throw UsageError("expected images as the input");
    record_.options = option_fields().parse(run_.job.settings);
    record_.is_merged = run_.job.inputs.contains("poses");
    record_.metadata = run_.job.metadata;
    std::vector<std::filesystem::path> names{output_};
    if (is_text_output(output_)) {
      if (record_.options.is_cake())
        fail<UsageError>("{}: a cake needs an HDF5 output, such as OUT.h5", output_);
      std::vector<std::string> frame_names(record_.is_merged ? 1 : frames().count());
      for (std::size_t i = 0; i < frame_names.size(); ++i)
        frame_names[i] = name_of_frame(frames(), i);
      names = text_output_names(output_, frame_names);
    }
    for (const auto& name : names) files_.emplace_back(name, run_.request.may_replace);
    return files_;
  }

  void begin(const Arrays& axes, const Arrays& /*empty*/, std::size_t /*rows*/) override {
    record_.provenance = run_.provenance;
    record_.axes = axes;
    if (run_.request.display) recent_ = std::make_shared<RecentCurves>(record_);
    record_.has_solid_angle = !record_.options.no_solid_angle;
    if (run_.job.inputs.contains("monitor"))
      record_.monitor = to_vector<double>(run_.job.inputs.at("monitor"));
    writer_ = is_text_output(output_) ? make_text_writer(files_, record_)
                                      : make_nxazint_writer(files_[0], record_);
  }

  void write(Range rows, const Arrays& arrays, const std::vector<std::string>& faults) override {
    std::vector<std::string> names;
    for (std::size_t row = 0; row < rows.count; ++row) {
      names.push_back(run_.job.arriving ? run_.job.arriving->name(rows.first + row)
                                        : name_of_frame(frames(), rows.first + row));
      if (record_.is_merged) names.back() += fmt::format(" and {} more", frames().count() - 1);
      if (!first_good_.empty() || !faults[row].empty()) continue;
      for (const auto& [name, array] : arrays) first_good_[name] = slice(array, row);
      first_good_name_ = names.back();
    }
    if (recent_) {
      recent_->add(rows, arrays);
      run_.request.display->show(
          std::bind_front(&RecentCurves::panels, recent_),
          {{"frames", static_cast<std::int64_t>(std::max(rows_, rows.end()))}});
    }
    if (rows.first < rows_) return writer_->replace(rows.first, arrays, faults);
    writer_->append(arrays, names, faults);
    rows_ = rows.end();
  }

  std::string save(const Result& result) override {
    if (first_good_.empty() && result.cancelled) return "";
    if (first_good_.empty()) throw DataError("no frame could be used");
    if (std::ranges::max(first_good_.at("count").values<float>()) == 0) {
      run_.request.log().warn("no valid pixel of {} is in any bin; check the ranges and their unit",
                              first_good_name_);
    }
    record_.provenance = run_.provenance;
    return writer_->finish(result.figures);
  }

  std::string picture(const Result& /*result*/) override {
    return draw(record_, first_good_, first_good_name_);
  }

  bool shows_itself() const override { return true; }

 private:
  const FrameStack& frames() const { return run_.job.stacks.at("frames"); }

  const FileRun& run_;
  const std::string& output_;
  std::vector<OutputFile> files_;
  Record record_;
  std::unique_ptr<CurveWriter> writer_;
  std::shared_ptr<RecentCurves> recent_;
  std::size_t rows_ = 0;
  Arrays first_good_;
  std::string first_good_name_;
};

}  // namespace

std::unique_ptr<ResultWriter> make_curve_files(const FileRun& run) {
  return std::make_unique<CurveFiles>(run);
}

}  // namespace beamcl::azint
