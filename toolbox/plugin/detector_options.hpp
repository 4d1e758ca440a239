// The settings that describe a flat detector and its place, for every plugin that takes a .poni.
#pragma once

#include "base/fields.hpp"
#include "physics/detector/geometry.hpp"
#include "physics/pixel_validity.hpp"

namespace beamcl {

struct ValidValueOptions {
  std::optional<double> dummy;
  double delta_dummy = 0;
  bool keep_negative = false;
  std::optional<double> saturation;
};

struct DetectorOptions : ValidValueOptions {
  std::string detector;
  Numbers detector_shape;
  std::optional<double> pixel1;
  std::optional<double> pixel2;
  int orientation = 3;
  std::optional<double> wavelength;
  bool parallax = false;
  std::string sensor;
  std::optional<double> sensor_thickness;
};

struct GeometryOptions : DetectorOptions {
  std::optional<double> distance;
  double poni1 = 0;
  double poni2 = 0;
  double rot1 = 0;
  double rot2 = 0;
  double rot3 = 0;
  Numbers fit2d;
};

// The members of DetectorOptions itself, and with them those of GeometryOptions.
template <class Options>
void add_detector_fields(FieldList<Options>& fields) {
  fields
      .add(member_of<Options>(&Options::detector),
           {"detector", "A Pilatus or Eiger model, such as Eiger2_4M, or generic"})
      .add(member_of<Options>(&Options::detector_shape),
           {.name = "detector_shape",
            .help = "The rows and columns that frames must have",
            .lowest = 1,
            .highest = 1e9,
            .count = 2})
      .add(member_of<Options>(&Options::pixel1),
           {"pixel1", "From one row to the next", "m", 1e-9, 1})
      .add(member_of<Options>(&Options::pixel2),
           {"pixel2", "From one column to the next; else as pixel1", "m", 1e-9, 1})
      .add(member_of<Options>(&Options::orientation),
           {"orientation", "3 takes frames as stored; 2 mirrors rows, 4 columns, and 1 both", "", 1,
            4})
      .add(member_of<Options>(&Options::wavelength),
           {"wavelength", "Of the beam", "m", 1e-14, 1e-5})
      .add(member_of<Options>(&Options::parallax),
           {"parallax", "Correct for the depth at which the sensor absorbs slanting rays"})
      .add(member_of<Options>(&Options::sensor), {"sensor", "Its material, such as Si or CdTe"})
      .add(member_of<Options>(&Options::sensor_thickness),
           {"sensor_thickness", "Its thickness; else it absorbs every ray", "m", 1e-7, 0.1});
}

template <class Options>
void add_geometry_fields(FieldList<Options>& fields) {
  add_detector_fields(fields);
  fields
      .add(member_of<Options>(&Options::distance),
           {"distance", "From the sample to the detector's plane", "m", 1e-9})
      .add(member_of<Options>(&Options::poni1),
           {"poni1", "The row of that plane's nearest point", "m"})
      .add(member_of<Options>(&Options::poni2), {"poni2", "Its column", "m"})
      .add(member_of<Options>(&Options::rot1), {"rot1", "The detector's first rotation", "rad"})
      .add(member_of<Options>(&Options::rot2), {"rot2", "Its second rotation", "rad"})
      .add(member_of<Options>(&Options::rot3), {"rot3", "Its rotation about the beam", "rad"})
      .add(member_of<Options>(&Options::fit2d),
           {.name = "fit2d",
            .help = "The geometry as Fit2D gives it: distance (mm), beam centre X and Y (pixels), "
                    "tilt and its plane's rotation (deg)",
            .count = 5});
}

// These two throw if something is missing, or does not fit frames of `shape`.
Detector detector_of(const DetectorOptions& options, const Arrays& inputs, const Shape& shape,
                     const Log& log);
Geometry geometry_of(const GeometryOptions& options, const Arrays& inputs, const Shape& shape,
                     const Log& log);

// With the defaults, with a named detector's pixels and shape, and with a pose in place of fit2d.
Settings completed_geometry(const Settings& given);

// The user's mask and the gaps between modules. In these two, the detector may be null.
Array mask_of(const Detector* detector, const Arrays& inputs, const Shape& shape);
PixelValidity valid_values(const Detector* detector, const ValidValueOptions& options, DType dtype);

}  // namespace beamcl
