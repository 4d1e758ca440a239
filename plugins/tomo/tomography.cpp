#include "tomo/tomography.hpp"

#include "base/elements.hpp"
#include "physics/constants.hpp"
#include "tomo/align/alignment.hpp"
#include "tomo/axis/find_axis.hpp"
#include "tomo/products/delivery.hpp"
#include "tomo/products/shell_correlation.hpp"
#include "tomo/products/volume.hpp"

namespace beamcl::tomo {
namespace {

FrameSpool::Place spool_place(const Problem& problem, const std::filesystem::path& usual) {
  const std::string& scratch = problem.options.scratch;
  if (std::error_code ignored; !scratch.empty() && !std::filesystem::is_directory(scratch, ignored))
    fail<FileError>("scratch: {} is not a folder", scratch);
  const std::filesystem::path folder = !scratch.empty() ? std::filesystem::path(scratch)
                                       : usual.empty()  ? std::filesystem::temp_directory_path()
                                                        : usual;
  return {folder, !scratch.empty(), problem.processes.place().local_count};
}

// Every process gets what the first one has found, if that has found anything.
std::optional<RotationAxis> from_first_process(
    const Communicator& processes, const std::function<std::optional<RotationAxis>()>& find) {
  Numbers own;
  if (const auto axis = processes.is_first_process() ? find() : std::nullopt) {
    own = {axis->centre, axis->tilt};
    for (const Shift& shift : axis->shifts) own.insert(own.end(), shift.begin(), shift.end());
  }
  const Numbers all = to_vector<double>(processes.all_gather(to_array(own, {own.size()}))[0]);
  if (all.empty()) return std::nullopt;
  RotationAxis axis{all[0], all[1]};
  for (std::size_t i = 2; i < all.size(); i += 2) axis.shifts.push_back({all[i], all[i + 1]});
  return axis;
}

// In the detector's pixels.
void describe_axis(const Problem& problem, const RotationAxis& axis, Result& result) {
  if (!problem.needs_axis()) return;
  result.figures["center"] = problem.bin[1] == 1
                                 ? axis.centre
                                 : std::round(1e6 * problem.detector_column(axis.centre)) / 1e6;
  result.figures["tilt"] = std::round(1e9 * axis.tilt * degrees_per_radian) / 1e9;
  if (!problem.options.try_centers.empty()) {
    Numbers tried = problem.tried_centres();
    for (double& centre : tried) centre = problem.detector_column(centre);
    result.arrays["centers"] = to_array(tried, {tried.size()});
  }
  if (axis.shifts.empty()) return;
  Numbers shifts, squares(2);
  for (std::size_t i = 0; i < 2 * axis.shifts.size(); ++i) {
    shifts.push_back(axis.shifts[i / 2][i % 2] * static_cast<double>(problem.bin[i % 2]));
    squares[i % 2] += shifts[i] * shifts[i] / static_cast<double>(axis.shifts.size());
  }
  result.arrays["shifts"] = to_array(shifts, {axis.shifts.size(), 2});
  result.figures["rms_shift"] = Numbers{std::sqrt(squares[0]), std::sqrt(squares[1])};
}

class Tomography final : public Computation {
 public:
  Tomography(const Runtime& runtime, const Settings& settings, const Data& inputs)
      : runtime_(runtime),
        sinogram_order_(std::get<bool>(settings.at("sinogram_order"))),
        problem_(settings, scan_among(inputs, sinogram_order_), runtime.log(),
                 runtime.processes()) {
    for (const auto& [name, array] : pick(inputs.arrays, {"angles", "flat_times"}))
      setup_[name] = array.converted(array.dtype());
    if (problem_.bin[1] > 1 && problem_.needs_axis())
      unbinned_.emplace(changed(settings, {{"bin", 1}}), scan_among(inputs, sinogram_order_),
                        Log());
    // Files can be searched now, while the devices start. Arrays have yet to be filled.
    if (inputs.stacks.contains("projections")) {
      surveyed_ = inputs.stacks.at("projections").runs[0];
      survey_ = survey_of(scan_of(inputs));
    }
    workplace_.emplace(
        Workplace{runtime.devices(), spool_place(problem_, inputs.scratch_folder), runtime.log()});
    if (!is_row_by_row(problem_) || problem_.options.align) return;
    usual_ = std::make_unique<Reconstruction>(*workplace_, problem_);
    if (surveyed_) usual_->prepare(survey_.axis);
    if (!surveyed_ && (problem_.options.center || !problem_.size_depends_on_centre()))
      usual_->prepare({problem_.options.center.value_or(0), problem_.options.tilt.value_or(0)});
  }

  Result execute(const Data& data, const Execution& execution) override {
    const Workplace& workplace = workplace_.value();
    const Scan scan = scan_of(data);
    const bool is_surveyed = surveyed_ && data.frames("projections").runs[0] == surveyed_;
    const Survey fresh = is_surveyed ? Survey() : survey_of(scan);
    const Survey& survey = is_surveyed ? survey_ : fresh;
    Settings figures;
    const auto axis =
        !problem_.options.align ? survey.axis : from_first_process(problem_.processes, [&] {
          return align(workplace, problem_, survey.planes, survey.axis, execution.progress,
                       figures);
        });
    if (!axis) return {.figures = {{"slices", std::int64_t{0}}}, .cancelled = true};
    Result result =
        deliver(stage_name(problem_.options.stop_at), problem_, survey.planes, *axis, execution);
    describe_axis(problem_, *axis, result);
    result.figures.merge(figures);
    const bool has_beta =
        scan.absorptions && problem_.makes_slices() && problem_.options.try_centers.empty();
    if (usual_ && (has_beta || problem_.options.fsc)) usual_->release();
    if (has_beta && !result.cancelled) add_beta(scan, *axis, execution, result);
    if (problem_.options.fsc && !result.cancelled)
      add_shell_correlation(workplace, problem_, survey.planes, *axis, execution.progress, result);
    return result;
  }

 private:
  // What is found before the devices are needed.
  struct Survey {
    Planes planes;
    RotationAxis axis;
  };

  Scan scan_of(Data data) const {
    for (const auto& [name, array] : setup_) data.arrays[name] = array;
    return scan_among(data, sinogram_order_);
  }

  Survey survey_of(const Scan& scan) const {
    const Log log = problem_.processes.is_first_process() ? runtime_.log() : Log();
    const Planes planes = calibrate(problem_, scan, log);
    const auto find = [&] {
      // The alignment starts from this axis, and reports its own.
      const Log own = problem_.options.align ? Log() : log;
      if (!unbinned_) return find_axis(problem_, planes[0], own);
      RotationAxis axis = find_axis(*unbinned_, calibrate(*unbinned_, scan, {})[0], own);
      axis.centre = problem_.binned_column(axis.centre);
      return axis;
    };
    return {planes, from_first_process(problem_.processes, find).value_or(RotationAxis())};
  }

  Result deliver(const std::string& name, const Problem& problem, const Planes& planes,
                 const RotationAxis& axis, const Execution& execution) {
    const Workplace& workplace = workplace_.value();
    const Numbers tried =
        problem.options.try_centers.empty() ? Numbers{axis.centre} : problem.tried_centres();
    const Shape shape =
        problem.result_shape(problem.slice_size((tried.front() + tried.back()) / 2));
    Delivery delivery(
        {name, problem.results(), shape, problem.options.bits, problem.options.value_range},
        execution.sink, workplace.spool);
    const RowSink take = [&](Range rows, const Array& images) { delivery.take(rows, images); };
    Result result = usual_ && &problem == &problem_
                        ? usual_->run(planes, axis, take, execution.progress)
                        : make_volume(workplace, problem, planes, axis, take, execution.progress);
    delivery.finish(result);
    return result;
  }

  void add_beta(const Scan& scan, const RotationAxis& axis, const Execution& execution,
                Result& result) {
    Problem problem = problem_;
    problem.dtype = DType::float32;
    problem.options.value_range.clear();
    const Planes planes{CalibratedViews::as_they_are(bin_frames(scan.absorptions, problem.bin))};
    Result beta = deliver("beta", problem, planes, axis, execution);
    result.arrays.merge(beta.arrays);
    result.figures.merge(beta.figures);
    result.cancelled = beta.cancelled;
  }

  const Runtime& runtime_;
  bool sinogram_order_;
  Problem problem_;
  // The axis is sought in every pixel, so that it holds for any binning.
  std::optional<Problem> unbinned_;
  Arrays setup_;
  SharedFrames surveyed_;
  Survey survey_;
  std::optional<Workplace> workplace_;
  // Kept from one execute() to the next, where it is all that the job needs.
  std::unique_ptr<Reconstruction> usual_;
};

}  // namespace

std::unique_ptr<Computation> make_tomography(const Runtime& runtime, const Settings& settings,
                                             const Data& inputs, PluginCache& /*cache*/) {
  return std::make_unique<Tomography>(runtime, settings, inputs);
}

}  // namespace beamcl::tomo
