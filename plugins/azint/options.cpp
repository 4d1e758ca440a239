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
      .add(&Options::log_bins, {"log_bins", "The radial bins are even in the logarithm"})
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
      .add(&Options::clip_iterations, {"clip_iterations", "Rounds of sigma clipping", "", 0, 100})
      .add(&Options::median, {"median", "Give each bin's median, not its mean"})
      .add(&Options::quantiles,
           {.name = "quantiles",
            .help = "Average only a bin's pixels between these two, as in 0.2 0.8",
            .lowest = 0,
            .highest = 1,
            .count = 2});
  add_valid_value_fields(fields);
  fields.add(&Options::empty, {.name = "empty",
                               .help = "The value of bins without pixels; may be nan",
                               .may_be_nan = true});
}

void add_grazing_incidence(Fields& fields) {
  fields
      .add(&Options::incident_angle,
           {"incident_angle", "Of the beam on the sample, for the units qip, qoop and qtot", "deg",
            -90, 90})
      .add(&Options::tilt_angle, {"tilt_angle", "The sample's roll about the beam", "deg"})
      .add(&Options::sample_orientation, {"sample_orientation",
                                          "As in pyFAI: with 1 the sample's normal points to later "
                                          "rows, and with 4 to earlier ones",
                                          "", 1, 8});
}

}  // namespace

const FieldList<Options>& option_fields() {
  static const Fields fields = [] {
    Fields made;
    add_binning(made);
    add_corrections(made);
    add_geometry_fields(made);
    add_grazing_incidence(made);
    made.add(&Options::scan_shape,
             {"scan_shape", "The frames are a map with these axes, the slowest first", "", 1, 1e9})
        .add(&Options::pixel_maps,
             {"pixel_maps", "Also give each pixel's place on the bins' axes, and its correction"});
    return made;
  }();
  return fields;
}

const std::vector<std::string>& geometry_settings() {
  static const std::vector<std::string> names{
      "detector", "detector_shape", "pixel1",   "pixel2", "orientation",
      "distance", "poni1",          "poni2",    "rot1",   "rot2",
      "rot3",     "fit2d",          "parallax", "sensor", "sensor_thickness"};
  return names;
}

}  // namespace beamcl::azint
