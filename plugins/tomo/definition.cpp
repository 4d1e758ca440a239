#include "elements.hpp"
#include "files.hpp"
#include "reconstruction.hpp"

namespace beamcl::tomo {
namespace {

class InMemory : public Algorithm {
 public:
  InMemory(const Devices& devices, const Settings& settings, const Arrays& inputs, const Log& log)
      : angles_(inputs.at("angles").converted(inputs.at("angles").dtype())),
        sinogram_order_(std::get<bool>(settings.at("sinogram_order"))),
        log_(log),
        problem_(settings, scan_among(inputs, sinogram_order_), log),
        job_(devices, problem_, std::filesystem::temp_directory_path(), log) {
    if (problem_.options.center || !problem_.size_depends_on_centre()) {
      job_.prepare(problem_.slice_size(problem_.options.center.value_or(0)));
    }
  }

  Result execute(const Arrays& data, const ProgressCallback& progress) override {
    Arrays inputs = data;
    inputs["angles"] = angles_;
    const Scan scan = scan_among(inputs, sinogram_order_);
    const double centre = centre_of(problem_, scan, log_);
    const Shape shape = problem_.result_shape(problem_.slice_size(centre));
    Array all(DType::float32, {problem_.rows.count, shape[0], shape[1]});
    const Sink keep = [&](Range rows, const Array& images) { copy_rows(images.data(), all, rows); };
    Result result = job_.run(scan, centre, keep, progress);
    result.arrays[stage_name(problem_.options.stop_at)] = all;
    return result;
  }

 private:
  Array angles_;
  bool sinogram_order_;
  Log log_;
  Problem problem_;
  Reconstruction job_;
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

Verification verification() {
  return {.difference =
              [](const Result& result, const Result& gold) {
                return relative_difference(result.arrays.begin()->second,
                                           gold.arrays.begin()->second);
              },
          .tolerance = 2e-3,
          .overrides = [](const Settings& settings) -> Settings {
            return {{"tolerance", std::min(std::get<double>(settings.at("tolerance")), 1e-3)}};
          }};
}

}  // namespace

Definition definition() {
  return {
      .name = "tomo",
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
      .configure = [](const Devices& devices, const Settings& settings, const Arrays& inputs,
                      const Log& log,
                      Kept&) { return std::make_unique<InMemory>(devices, settings, inputs, log); },
      .verification = verification(),
      .files = {.input_name = "SCAN",
                .input_help =
                    "A Data Exchange or NXtomo file, FILE::/path, or a folder or files of images",
                .fields = file_fields(),
                .common_names = {{"darks", "dark"}, {"flats", "flat"}},
                .load = load,
                .other_endings = {{".tif", ".tiff", ".edf", ".npy"}},
                .stream = stream},
      .uses_processes = true};
}

}  // namespace beamcl::tomo
