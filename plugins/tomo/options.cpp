#include "tomo/options.hpp"

namespace beamcl::tomo {
namespace {

const std::vector<std::string>& stage_names() {
  static const std::vector<std::string> names{"volume", "sinograms", "transmission"};
  return names;
}

Field choice(const char* name, const char* help, std::vector<std::string> choices) {
  return {.name = name, .help = help, .choices = std::move(choices)};
}

void add_slice_fields(FieldList<Options>& list) {
  list.add(&Options::method,
           choice("method", "Gridding, filtered back-projection, or total variation for few angles",
                  {"fourier", "fbp", "tv"}))
      .add(&Options::center, {.name = "center",
                              .help = "The axis's column in the middle row, with pixel centres at "
                                      "whole numbers; found if not given",
                              .unit = "pixels",
                              .choices = {"auto"}})
      .add(&Options::center_slope,
           {"center_slope", "How far the axis moves from one row to the next", "pixels", -1, 1})
      .add(&Options::rows, {"rows", "The first row, and the one after the last", "", 0, 1e9, {}, 2})
      .add(&Options::size, {"size", "The side of a slice; 0 for the width that the scan covers",
                            "pixels", 0, 16384})
      .add(&Options::filter, choice("filter", "The ramp's window",
                                    {"ramp", "shepp-logan", "cosine", "hann", "hamming", "parzen"}))
      .add(&Options::padding,
           choice("padding", "Beyond the detector; edge suits a sample that is wider",
                  {"zero", "edge"}))
      .add(&Options::half_acquisition,
           {"half_acquisition", "A full turn with the axis near one side"})
      .add(&Options::circle, {"circle", "Zero what lies outside each slice's inscribed circle"})
      .add(&Options::tolerance, {"tolerance", "The relative error of gridding", "", 2e-6, 0.1})
      .add(&Options::radians, {"radians", "The angles are in radians, not degrees"})
      .add(&Options::sinogram_order,
           {"sinogram_order", "The projections are (rows, angles, columns)"})
      .add(&Options::line_integrals,
           {"line_integrals", "The projections are line integrals already: take no logarithm"});
}

void add_correction_fields(FieldList<Options>& list) {
  list.add(
          &Options::flat_drift,
          choice(
              "flat_drift",
              "Interpolate the flats over time; auto does if their times are known and they differ",
              {"auto", "on", "off"}))
      .add(&Options::zingers, {"zingers", "Replace bright specks in the projections"})
      .add(&Options::tilt, {.name = "tilt",
                            .help = "How far the axis leans toward higher columns as the rows go "
                                    "down; found if not given",
                            .unit = "deg",
                            .lowest = -45,
                            .highest = 45,
                            .choices = {"auto"}})
      .add(&Options::lamino_angle,
           {"lamino_angle", "Laminography: how far the axis leans along the beam; 0 is tomography",
            "deg", -85, 85})
      .add(&Options::align, {"align", "Find and undo each projection's shift"})
      .add(&Options::align_rounds,
           {"align_rounds", "align: the most rounds at each binning", "", 1, 1000});
}

void add_product_fields(FieldList<Options>& list) {
  list.add(&Options::bin,
           {"bin",
            "Average this many rows and columns; center and rows still count the detector's pixels",
            "", 1, 256})
      .add(&Options::try_centers,
           {"try_centers",
            "FROM TO STEP: reconstruct the middle row with each of these centres",
            "pixels",
            0,
            1e6,
            {},
            3})
      .add(&Options::bits,
           {"bits", "8 or 16 gives whole numbers, and 32 gives floating point", "", 8, 32})
      .add(&Options::value_range, {"value_range",
                                   "bits: the values that the lowest and highest numbers stand "
                                   "for; by default the result's extremes",
                                   "",
                                   -1e30,
                                   1e30,
                                   {},
                                   2})
      .add(&Options::fsc,
           {"fsc",
            "Find the resolution, by Fourier shell correlation of the even and the odd views"});
}

void add_tv_fields(FieldList<Options>& list) {
  list.add(&Options::tv,
           {"tv", "tv: the weight of a slice's total variation; more is smoother", "", 1e-30, 1e30})
      .add(&Options::iterations, {"iterations", "tv: of ADMM", "", 1, 1e6})
      .add(&Options::cg_steps,
           {"cg_steps", "tv: the conjugate gradients in each iteration", "", 1, 1000});
}

void add_phase_fields(FieldList<Options>& list) {
  list.add(&Options::paganin,
           {"paganin", "Retrieve the phase by Paganin's filter, for this delta / beta", "", 0, 1e9})
      .add(&Options::energy,
           {"energy", "The photon energy, in place of the scan's", "keV", 1e-4, 1e4})
      .add(&Options::distance,
           {"distance", "From sample to detector, in place of the scan's", "m", 0})
      .add(&Options::pixel_size,
           {"pixel_size", "On the detector, in place of the scan's", "m", 1e-12, 0.1})
      .add(&Options::magnification,
           {"magnification", "Of a cone beam; it divides the pixel size and the distances", "", 1})
      .add(&Options::second_distance,
           {"second_distance", "That of the second scan, in place of its own", "m", 0})
      .add(&Options::tie_period,
           {"tie_period", "With a second scan, damp longer periods than this, which noise fills",
            "pixels", 2});
}

void add_ring_fields(FieldList<Options>& list) {
  list.add(&Options::rings,
           choice("rings", "Remove rings; vo takes dead and wide stripes out before sorting",
                  {"none", "sorting", "vo", "wavelet", "titarenko"}))
      .add(&Options::ring_size,
           {"ring_size", "sorting, vo: the median's width, odd", "pixels", 3, 127})
      .add(&Options::ring_wide_size,
           {"ring_wide_size", "vo: that for dead and wide stripes, odd", "pixels", 3, 127})
      .add(&Options::ring_snr, {"ring_snr", "vo: how far such a stripe must stand out", "", 1})
      .add(&Options::ring_levels,
           {"ring_levels", "wavelet: the levels; each doubles the widest stripe", "", 1, 12})
      .add(&Options::ring_sigma,
           {"ring_sigma", "wavelet: the harmonics that are damped along the angles", "", 0.1, 100})
      .add(&Options::ring_alpha,
           {"ring_alpha", "titarenko: removes stripes up to 1 / sqrt(alpha) pixels wide", "", 1e-8,
            1e3});
}

}  // namespace

const FieldList<Options>& option_fields() {
  static const auto fields = [] {
    FieldList<Options> list;
    add_slice_fields(list);
    add_correction_fields(list);
    add_product_fields(list);
    add_tv_fields(list);
    add_phase_fields(list);
    add_ring_fields(list);
    list.add(&Options::stop_at,
             choice("stop_at",
                    "The result: slices, the sinograms that make them, or the flat-corrected data",
                    stage_names()))
        .add(&Options::chunk,
             {"chunk", "The rows that go to a device at once; 0 chooses", "", 0, 16384})
        .add(&Options::scratch,
             {"scratch", "Keep the projections between two passes in this folder, not in memory"});
    return list;
  }();
  return fields;
}

const std::string& stage_name(Stage stage) {
  return stage_names().at(static_cast<std::size_t>(stage));
}

}  // namespace beamcl::tomo
