#include "ptycho/options.hpp"

#include <cmath>

#include "base/text.hpp"
#include "ptycho/solvers/solver.hpp"

namespace beamcl::ptycho {
namespace {

FieldList<Options> iteration_fields() {
  return FieldList<Options>()
      .add(&Options::iterations,
           {.name = "iterations", .help = "The most iterations", .lowest = 0, .highest = 1e9})
      .add(&Options::tolerance,
           {.name = "tolerance",
            .help = "Stop at this residual; 0 runs every iteration. Without it, stop once 20 "
                    "iterations change the residual by less than 0.1%",
            .lowest = 0})
      .add(&Options::beta, {.name = "beta",
                            .help = "The ADMM penalty: higher is steadier, lower is quicker",
                            .lowest = 1e-6,
                            .highest = 1e6})
      .add(&Options::fix_probe, {.name = "fix_probe", .help = "Keep the given probe as it is"})
      .add(&Options::sync_every,
           {.name = "sync_every",
            .help = "With several devices, exchange their sums every this many iterations",
            .lowest = 1,
            .highest = 1000})
      .add(&Options::fft, {.name = "fft",
                           .help = "The FFT: auto takes beamcl's own kernels where they fit",
                           .choices = {"auto", "vkfft", "clfft"}})
      .add(&Options::algorithm, {.name = "algorithm",
                                 .help = "RAAR takes a second stack of waves",
                                 .choices = solver_names()})
      .add(&Options::final_beta,
           {"final_beta",
            "Raise beta to this over the second half of the iterations, which ends lower", "", 1e-6,
            1e6})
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
      .add(&Options::likelihood, {.name = "likelihood",
                                  .help = "What the fit minimises; Poisson suits few counts",
                                  .choices = {"amplitude", "poisson"}})
      .add(&Options::amplitude_range, {.name = "amplitude_range",
                                       .help = "LO HI for the object's modulus",
                                       .lowest = 0,
                                       .count = 2})
      .add(&Options::propagation, {.name = "propagation",
                                   .help = "For the near field: wavelength x distance / object "
                                           "pixel^2, for rows and for columns",
                                   .count = 2})
      .add(&Options::pixel_aspect,
           {"pixel_aspect", "The object pixel's height over its width", "", 1e-3, 1e3});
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
      with_model_fields(iteration_fields())
          .add(&Options::defocus,
               {.name = "defocus",
                .help = "Without a probe: the object pixels that the beam spans for each detector "
                        "column that it lights; positive behind the focus",
                .choices = {"auto"}})
          .add(&Options::orientation, {.name = "orientation",
                                       .help = "What to do to the positions' axes",
                                       .choices = orientation_names()})
          .add(&Options::find_orientation,
               {"find_orientation", "Try the orientations, and take the best fit"})
          .add(&Options::frc, {"frc", "Estimate the resolution from two halves of the scan"})
          .add(&Options::keep_state,
               {"keep_state", "Keep the waves of a finished run too, to resume it exactly"});
  return fields;
}

Options checked_options(const Settings& settings) {
  Options options = option_fields().parse(settings);
  options.subpixel |= options.refine_positions;
  require_able(solver_for(options), settings);
  const Numbers& range = options.amplitude_range;
  if (!range.empty() && !(range[0] <= range[1] && range[1] > 0)) {
    fail<UsageError>("amplitude_range: found {:g} {:g}; expected LO <= HI, and HI above 0",
                     range[0], range[1]);
  }
  return options;
}

}  // namespace beamcl::ptycho
