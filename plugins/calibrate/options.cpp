#include "calibrate/options.hpp"

#include "ops/rebin/pixel_maps.hpp"
#include "physics/constants.hpp"

namespace beamcl::calibrate {

const FieldList<Options>& option_fields() {
  static const auto fields = [] {
    FieldList<Options> made;
    made.add(&Options::calibrant,
             {"calibrant",
              "LaB6, CeO2, Si, Al2O3, Cr2O3, Ni, AgBh, or a file of d-spacings in angstroms"})
        .add(&Options::energy, {"energy", "In place of the wavelength", "keV", 0.1, 1e4})
        .add(&Options::refine_wavelength,
             {"refine_wavelength", "Fit the wavelength too; it must start within a few percent"})
        .add(&Options::no_tilt, {"no_tilt", "Keep the detector square to the beam"});
    add_detector_fields(made);
    made.add(&Options::distance, {"distance",
                                  "A rough guess; or one for each image, whose differences are "
                                  "exact and fix the wavelength",
                                  "m", 1e-4, 1e3})
        .add(&Options::poni1, {"poni1", "With the distance and poni2, a guess of the pose", "m"})
        .add(&Options::poni2, {"poni2", "Likewise", "m"})
        .add(&Options::rot1, {"rot1", "Likewise", "rad"})
        .add(&Options::rot2, {"rot2", "Likewise", "rad"})
        .add(&Options::rot3,
             {"rot3", "The rotation about the beam, which rings cannot tell; it is kept", "rad"});
    add_valid_value_fields(made);
    return made;
  }();
  return fields;
}

Options options_for(const Settings& settings, const Arrays& inputs, const Shape& shape,
                    const Log& log) {
  Options options = option_fields().parse(settings);
  if (options.energy && options.wavelength &&
      std::abs(*options.energy * *options.wavelength / metre_kev - 1) > 1e-4)
    throw UsageError("give the wavelength or the energy, not both");
  if (options.energy) options.wavelength = metre_kev / *options.energy;
  if (!options.wavelength)
    throw UsageError("the wavelength is missing: give it in metres, or the energy in keV");
  const auto model = model_of_shape(shape);
  if (model && options.detector.empty() && !options.pixel1 && !inputs.contains("spline")) {
    options.detector = model->name;
    log.info("by the frames' shape, the detector is a {}", model->name);
  }
  return options;
}

}  // namespace beamcl::calibrate
