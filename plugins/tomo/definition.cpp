#include "base/elements.hpp"
#include "tomo/files/files.hpp"
#include "tomo/known_jobs.hpp"
#include "tomo/reconstruction.hpp"

namespace beamcl::tomo {
namespace {

class Tomography final : public Computation {
 public:
  Tomography(const Runtime& runtime, const Settings& settings, const Data& inputs)
      : runtime_(runtime),
        angles_(inputs.arrays.at("angles").converted(inputs.arrays.at("angles").dtype())),
        sinogram_order_(std::get<bool>(settings.at("sinogram_order"))),
        problem_(settings, scan_of(inputs), runtime.log(), runtime.processes()) {
    // Files can be searched now, while the devices start. Arrays have yet to be filled.
    if (inputs.stacks.contains("projections")) {
      searched_ = inputs.stacks.at("projections").runs[0];
      found_centre_ = find_axis(scan_of(inputs));
    }
    const std::filesystem::path folder = inputs.scratch_folder;
    job_.emplace(runtime.devices(), problem_,
                 folder.empty() ? std::filesystem::temp_directory_path() : folder, runtime.log());
    if (searched_ || problem_.options.center || !problem_.size_depends_on_centre())
      job_->prepare(problem_.slice_size(problem_.options.center.value_or(found_centre_)));
  }

  Result execute(const Data& data, const Execution& execution) override {
    const Scan scan = scan_of(data);
    const bool is_searched = searched_ && data.frames("projections").runs[0] == searched_;
    const double centre = is_searched ? found_centre_ : find_axis(scan);
    const std::string name = stage_name(problem_.options.stop_at);
    const std::size_t rows = problem_.rows.count;
    Sink* const sink = execution.sink;
    Array kept(DType::float32,
               stacked(sink ? 0 : rows, problem_.result_shape(problem_.slice_size(centre))));
    if (sink) sink->begin({}, {{name, kept}}, rows);
    const RowSink take = [&](Range some, const Array& images) {
      sink ? sink->write(some, {{name, images}}, {}) : copy_rows(images.data(), kept, some);
    };
    Result result = job_->run(scan, centre, take, execution.progress);
    if (!sink) result.arrays[name] = kept;
    return result;
  }

 private:
  Scan scan_of(Data data) const {
    data.arrays["angles"] = angles_;
    return scan_among(data, sinogram_order_);
  }

  double find_axis(const Scan& scan) const {
    const Communicator& processes = runtime_.processes();
    return processes.max(processes.is_first_process() ? centre_of(problem_, scan, runtime_.log())
                                                      : -HUGE_VAL);
  }

  const Runtime& runtime_;
  Array angles_;
  bool sinogram_order_;
  Problem problem_;
  SharedFrames searched_;
  double found_centre_ = 0;
  std::optional<Reconstruction> job_;
};

std::vector<Input> inputs() {
  using Role = Input::Role;
  return {{"projections", Role::data, "(angles, rows, columns), or one sinogram"},
          {"angles", Role::required_setup, "One for each projection, in degrees"},
          {"flats", Role::optional_data, "Frames without the sample"},
          {"darks", Role::optional_data, "Frames without the beam"},
          {"second_projections", Role::optional_data,
           "The same views at another distance, for the transport-of-intensity phase"},
          {"second_flats", Role::optional_data, "Their flats"},
          {"second_darks", Role::optional_data, "Their darks"}};
}

// On measured scans FBP differs by up to 8e-6, gridding by a third of its own tolerance, and
// sinograms by 3e-7.
double tolerance_of(const Settings& settings, const Result& /*result*/) {
  const Options options = option_fields().parse(settings);
  if (options.stop_at != Stage::volume) return 2e-5;
  if (options.method == Method::fbp) return 1e-4;
  return options.method == Method::tv ? 2e-3 : 2 * std::clamp(options.tolerance, 1e-4, 1e-3);
}

Verification verification() {
  return {.difference =
              [](const Result& result, const Result& gold) {
                return relative_difference(result.arrays.begin()->second,
                                           gold.arrays.begin()->second);
              },
          .overrides = [](const Settings& settings) -> Settings {
            return {{"tolerance", std::min(std::get<double>(settings.at("tolerance")), 1e-3)}};
          },
          .tolerance_of = tolerance_of};
}

}  // namespace

Definition definition() {
  return {.name = "tomo",
          .summary = "Parallel-beam tomography, from raw projections to a volume",
          .fields = option_fields().fields(),
          .inputs = inputs(),
          .outputs =
              {{"volume",
                "(rows, size, size): attenuation per pixel, with the axis in each slice's middle",
                true},
               {"sinograms", "In its place if asked for: line integrals, (rows, angles, columns)",
                true},
               {"transmission",
                "Likewise: (projections - dark) / (flat - dark), (rows, angles, columns)", true}},
          .configure =
              [](const Runtime& runtime, const Settings& settings, const Data& inputs,
                 PluginCache&) { return std::make_unique<Tomography>(runtime, settings, inputs); },
          .verification = verification(),
          .known_jobs = known_jobs(),
          .files = shared(file_interface()),
          .uses_processes = true};
}

}  // namespace beamcl::tomo
