#include "ptycho/options.hpp"

#include <cmath>

#include "base/cached.hpp"
#include "base/text.hpp"
#include "physics/constants.hpp"
#include "ptycho/solvers/solver.hpp"

namespace beamcl::ptycho {
namespace {

FieldList<Options> iteration_fields() {
  return FieldList<Options>()
      .add(&Options::given_iterations,
           {.name = "iterations",
            .help = "The most iterations, of all stages together: by default 1000, or 100 for ADMM "
                    "and RAAR",
            .lowest = 0,
            .highest = 1e9})
      .add(&Options::tolerance,
           {.name = "tolerance",
            .help = "Stop at this residual; 0 runs every iteration. Without it, stop once the fit "
                    "no longer improves",
            .lowest = 0})
      .add(&Options::given_beta,
           {.name = "beta",
            .help = "Selects ADMM, with this penalty: higher is steadier, lower is quicker. By "
                    "default it follows from the dose",
            .lowest = 1e-6,
            .highest = 1e6})
      .add(&Options::fix_probe, {.name = "fix_probe", .help = "Keep the given probe as it is"})
      .add(&Options::given_sync_every,
           {.name = "sync_every",
            .help = "Selects ADMM, whose devices then exchange their sums every this many "
                    "iterations; by default 1",
            .lowest = 1,
            .highest = 1000})
      .add(&Options::fft, {.name = "fft",
                           .help = "The FFT: auto takes beamcl's own kernels where they fit",
                           .choices = {"auto", "vkfft", "clfft"}})
      .add(&Options::algorithm,
           {.name = "algorithm",
            .help = "The solver: auto starts with ADMM where that helps, and finishes with "
                    "L-BFGS",
            .choices = solver_names()})
      .add(&Options::final_beta,
           {"final_beta",
            "Selects ADMM, and raises beta to this over the second half of the iterations", "",
            1e-6, 1e6})
      .add(&Options::relaxation, {"relaxation", "RAAR's beta: lower is steadier", "", 0.01, 1});
}

FieldList<Options> with_model_fields(FieldList<Options> fields) {
  return fields.add(&Options::modes, {"modes", "Incoherent modes of the probe", "", 1, 32})
      .add(&Options::subpixel, {"subpixel", "Do not round the positions"})
      .add(&Options::refine_positions,
           {"refine_positions", "Correct the positions; implies subpixel"})
      .add(&Options::max_shift,
           {"max_shift", "How far a corrected position may go", "object pixels", 1, 1000})
      .add(&Options::background, {"background", "Fit a background that all frames share"})
      .add(&Options::likelihood,
           {.name = "likelihood",
            .help = "What the fit minimises: auto lets L-BFGS take Poisson's where the "
                    "frames are photon counts",
            .choices = {"amplitude", "poisson", "auto"}})
      .add(&Options::gains,
           {.name = "gains",
            .help = "Fit a factor for each frame: auto lets L-BFGS do so where the beam flickers",
            .choices = {"auto", "on", "off"}})
      .add(&Options::saturation, {.name = "saturation",
                                  .help = "Leave out the samples that reach this value",
                                  .lowest = 1e-30})
      .add(&Options::detector_gain,
           {"detector_gain", "The signal that one photon or electron gives", "", 1e-30, 1e30})
      .add(&Options::amplitude_range, {.name = "amplitude_range",
                                       .help = "LO HI for the object's modulus",
                                       .lowest = 0,
                                       .count = 2})
      .add(&Options::propagation, {.name = "propagation",
                                   .help = "For the near field: wavelength x distance / object "
                                           "pixel^2, for rows and for columns",
                                   .count = 2})
      .add(&Options::pixel_aspect,
           {"pixel_aspect", "The object pixel's height over its width", "", 1e-3, 1e3})
      .add(&Options::wavelength, {"wavelength", "For slices: the wavelength", "m", 1e-13, 2e-5})
      .add(&Options::object_pixel,
           {"object_pixel", "For slices and electrons: the object pixel's width", "m", 1e-13, 1});
}

FieldList<Options> with_whole_model_fields(FieldList<Options> fields) {
  return fields
      .add(&Options::slices, {"slices", "Model a thick sample as so many slices", "", 1, 256})
      .add(&Options::slice_spacing, {"slice_spacing", "From one slice to the next", "m", 1e-12, 10})
      .add(&Options::depth_smoothing,
           {"depth_smoothing", "How strongly neighbouring slices are held alike; 0 for not at all",
            "", 0, 1e6})
      .add(&Options::tilt, {.name = "tilt",
                            .help = "ROWS COLUMNS: how a thick specimen leans, going downstream",
                            .unit = "mrad",
                            .lowest = -500,
                            .highest = 500,
                            .count = 2})
      .add(&Options::refine_tilt, {"refine_tilt", "Fit a thick specimen's tilt"})
      .add(&Options::refine_spacing, {"refine_spacing", "Fit the slices' spacing"})
      .add(&Options::vary_probe,
           {"vary_probe",
            "Let the probe vary from frame to frame: in its direction, and by so many eigenprobes",
            "", 0, 14})
      .add(&Options::fly_scan,
           {"fly_scan", "Points along the path that the beam takes during an exposure", "", 1, 32})
      .add(&Options::fly_exposure,
           {"fly_exposure", "The share of a fly scan's time in which the detector counts", "", 0.01,
            1})
      .add(&Options::detector_blur,
           {"detector_blur", "The standard deviation of the detector's point spread", "pixels", 0,
            8});
}

FieldList<Options> with_electron_fields(FieldList<Options> fields) {
  return fields
      .add(&Options::voltage, {"voltage", "Selects electrons, of this voltage", "kV", 0.1, 3000})
      .add(&Options::convergence,
           {"convergence", "The electron probe's semi-angle", "mrad", 0.01, 300})
      .add(&Options::scan_step,
           {"scan_step", "STEP, or ROWS COLUMNS, of an electron scan's raster", "m", 1e-13, 1e-4})
      .add(&Options::scan_shape,
           {.name = "scan_shape",
            .help = "ROWS COLUMNS of that raster, if the frames do not show it",
            .lowest = 1,
            .highest = 1e6,
            .count = 2})
      .add(&Options::scan_rotation,
           {.name = "scan_rotation",
            .help = "From the detector's axes to the raster's; auto also finds a mirror",
            .unit = "degrees",
            .lowest = -360,
            .highest = 360,
            .choices = {"auto"}})
      .add(&Options::aberrations, {"aberrations",
                                   "Of the starting electron probe, in metres and degrees, such as "
                                   "C30=1e-3,C12=2e-9,phi12=30"})
      .add(&Options::preview,
           {"preview", "Give only an electron scan's centre of mass and parallax images"});
}

void check_whole_model(const Options& options) {
  if (options.slices > 1 && !options.slice_spacing)
    throw UsageError("slices needs slice_spacing, in metres");
  if (options.scan_step.size() > 2) {
    fail<UsageError>("scan_step: found {} numbers; expected STEP, or ROWS COLUMNS",
                     options.scan_step.size());
  }
  for (const auto& [name, is_given] : {std::pair("convergence", options.convergence.has_value()),
                                       {"scan_step", !options.scan_step.empty()},
                                       {"scan_shape", !options.scan_shape.empty()},
                                       {"scan_rotation", options.scan_rotation.has_value()},
                                       {"aberrations", !options.aberrations.empty()},
                                       {"preview", options.preview}}) {
    if (is_given && !options.is_electron())
      fail<UsageError>("{} is for electrons, and needs voltage", name);
  }
  if (options.is_electron() && options.is_near_field())
    throw UsageError("electrons are modelled in the far field only");
}

}  // namespace

const std::vector<std::string>& orientation_names() {
  static const std::vector<std::string> names{
      "as-given", "flip-rows",      "flip-columns",      "flip-both",
      "swap",     "swap-flip-rows", "swap-flip-columns", "swap-flip-both"};
  return names;
}

const FieldList<Options>& option_fields() {
  static const auto fields =
      with_electron_fields(with_whole_model_fields(with_model_fields(iteration_fields())))
          .add(&Options::defocus,
               {.name = "defocus",
                .help = "Without a probe: the object pixels that the beam spans for each detector "
                        "column that it lights; positive behind the focus. For electrons it is in "
                        "metres, and positive for underfocus",
                .choices = {"auto"}})
          .add(&Options::orientation, {.name = "orientation",
                                       .help = "What to do to the positions' axes",
                                       .choices = orientation_names()})
          .add(&Options::find_orientation,
               {"find_orientation", "Try the orientations, and take the best fit"})
          .add(&Options::frc, {"frc", "Estimate the resolution from two halves of the scan"})
          .add(&Options::air,
               {.name = "air",
                .help = "ROW COLUMN ROWS COLUMNS of a box in the object that holds no "
                        "sample, or of several; by default air is sought",
                .unit = "object pixels",
                .lowest = 0,
                .highest = 1e9})
          .add(&Options::keep_state,
               {"keep_state",
                "Keep the solver's state in a finished run too, to resume it exactly"});
  return fields;
}

void complete_settings(Settings& resolved) {
  auto& algorithm = std::get<std::string>(resolved.at("algorithm"));
  if (algorithm == "auto" && !pick(resolved, {"beta", "final_beta", "sync_every"}).empty())
    algorithm = "admm";
  const bool is_projection = algorithm == "admm" || algorithm == "raar";
  resolved.emplace("iterations", is_projection ? 100 : 1000);
  if (is_projection) resolved.emplace("sync_every", 1);
}

Options checked_options(const Settings& given) {
  Settings settings = resolve(option_fields().fields(), given);
  complete_settings(settings);
  Options options = option_fields().parse(settings);
  options.iterations = options.given_iterations.value_or(0);
  options.sync_every = options.given_sync_every.value_or(1);
  options.beta = options.given_beta.value_or(options.beta);
  options.subpixel |=
      options.refine_positions || options.needs_whole_model() || options.is_electron();
  if (options.voltage) options.wavelength = electron_wavelength(*options.voltage);
  check_whole_model(options);
  require_able(solver_for(options), settings);
  if (whole_numbers(options.air, "air").size() % 4 != 0) {
    fail<UsageError>("air: found {} numbers; expected ROW COLUMN ROWS COLUMNS for each box",
                     options.air.size());
  }
  const Numbers& range = options.amplitude_range;
  if (!range.empty() && !(range[0] <= range[1] && range[1] > 0)) {
    fail<UsageError>("amplitude_range: found {:g} {:g}; expected LO <= HI, and HI above 0",
                     range[0], range[1]);
  }
  return options;
}

}  // namespace beamcl::ptycho
