#include "azint/options.hpp"

#include "ops/rebin/pixel_maps.hpp"

namespace beamcl::azint {
namespace {

using Fields = FieldList<Options>;

void add_binning(Fields& fields) {
  Field unit{"unit", "The radial unit, in which bins are even"};
  for (const Unit& each : units) unit.choices.emplace_back(each.name);
  fields.add(&Options::bins, {"bins", "Radial bins", "", 1, 1e6})
      .add(&Options::azimuthal_bins,
           {"azimuthal_bins", "Azimuthal bins of a cake; 0 for a curve", "", 0, 1e5})
      .add(&Options::unit_index, unit)
      .add(&Options::split,
           {.name = "split",
            .help = "How a pixel is shared among bins: by area, by its bounding box, or not",
            .choices = {"full", "bbox", "none"}})
      .add(&Options::radial_range,
           {.name = "radial_range",
            .help = "The outer bin edges, in the radial unit; else what the unmasked pixels cover",
            .count = 2})
      .add(&Options::azimuth_range,
           {.name = "azimuth_range",
            .help = "The sector to use; it may wrap, as in 170 190 or 170 -170",
            .unit = "deg",
            .lowest = -720,
            .highest = 720,
            .count = 2})
      .add(&Options::azimuth_from_zero,
           {"azimuth_from_zero",
            "A cake's automatic range is within 0 to 360 deg, not -180 to 180"});
}

void add_corrections(Fields& fields) {
  fields
      .add(&Options::no_solid_angle,
           {"no_solid_angle", "Do not correct for the pixels' solid angle"})
      .add(&Options::polarization,
           {"polarization", "Correct for polarisation: 1 horizontal, 0 unpolarised, -1 vertical",
            "", -1, 1})
      .add(&Options::polarization_offset,
           {"polarization_offset", "Turns the plane of polarisation", "deg"})
      .add(&Options::normalization_factor, {"normalization_factor", "Divides every intensity"})
      .add(&Options::error_model, {.name = "error_model",
                                   .help = "Sigma from counting or from a bin's scatter; hybrid "
                                           "clips by the scatter and reports counting",
                                   .choices = {"poisson", "azimuthal", "hybrid", "none"}})
      .add(&Options::sigma_clip,
           {"sigma_clip", "Drop pixels this many standard deviations from their bin's mean", "", 0})
      .add(&Options::clip_iterations, {"clip_iterations", "Rounds of sigma clipping", "", 0, 100});
  add_valid_value_fields(fields);
  fields.add(&Options::empty, {.name = "empty",
                               .help = "The value of bins without pixels; may be nan",
                               .may_be_nan = true});
}

void add_geometry(Fields& fields) {
  fields
      .add(&Options::detector,
           {"detector", "A Pilatus or Eiger model, such as Eiger2_4M, or generic"})
      .add(&Options::detector_shape, {.name = "detector_shape",
                                      .help = "The rows and columns that frames must have",
                                      .lowest = 1,
                                      .highest = 1e9,
                                      .count = 2})
      .add(&Options::pixel1, {"pixel1", "From one row to the next", "m", 1e-9, 1})
      .add(&Options::pixel2,
           {"pixel2", "From one column to the next; else as pixel1", "m", 1e-9, 1})
      .add(&Options::orientation,
           {"orientation", "3 takes frames as stored; 2 mirrors rows, 4 columns, and 1 both", "", 1,
            4})
      .add(&Options::distance, {"distance", "From the sample to the detector's plane", "m", 1e-9})
      .add(&Options::poni1, {"poni1", "The row of that plane's nearest point", "m"})
      .add(&Options::poni2, {"poni2", "Its column", "m"})
      .add(&Options::rot1, {"rot1", "The detector's first rotation", "rad"})
      .add(&Options::rot2, {"rot2", "Its second rotation", "rad"})
      .add(&Options::rot3, {"rot3", "Its rotation about the beam", "rad"})
      .add(&Options::fit2d, {.name = "fit2d",
                             .help = "The geometry as Fit2D gives it: distance (mm), beam centre X "
                                     "and Y (pixels), tilt and its plane's rotation (deg)",
                             .count = 5})
      .add(&Options::wavelength, {"wavelength", "Needed for q and d", "m", 1e-14, 1e-5});
}

}  // namespace

const FieldList<Options>& option_fields() {
  static const Fields fields = [] {
    Fields made;
    add_binning(made);
    add_corrections(made);
    add_geometry(made);
    return made;
  }();
  return fields;
}

const std::vector<std::string>& geometry_settings() {
  static const std::vector<std::string> names{"detector",    "detector_shape", "pixel1", "pixel2",
                                              "orientation", "distance",       "poni1",  "poni2",
                                              "rot1",        "rot2",           "rot3",   "fit2d"};
  return names;
}

}  // namespace beamcl::azint
