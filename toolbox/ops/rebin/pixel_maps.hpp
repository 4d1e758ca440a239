// Inputs that hold a value for each pixel of a frame, and rules for the frames' own values.
#pragma once

#include "base/fields.hpp"
#include "ops/rebin/rebinner.hpp"

namespace beamcl {

// As float64. Throws DataError, naming both shapes, unless the input has this one.
Array image_of(const Arrays& inputs, const std::string& name, const Shape& shape);
// Likewise; a stack is averaged over each pixel's valid values, and is NaN where there are none.
Array mean_image_of(const Arrays& inputs, const std::string& name, const Shape& shape,
                    const PixelValidity& valid);
// A new uint8 array: 1 where the input "mask", if there is one, is not zero.
Array mask_among(const Arrays& inputs, const Shape& shape);

// The rule for any detector, with the user's changes.
template <class Options>
PixelValidity usual_valid_values(DType dtype, const Options& options) {
  PixelValidity valid = PixelValidity::of_any_detector(dtype);
  valid.keeps_negative |= options.keep_negative;
  if (options.dummy)
    valid.dummy = {*options.dummy - options.delta_dummy, *options.dummy + options.delta_dummy};
  valid.saturation = options.saturation;
  return valid;
}

// The settings for those changes.
template <class Options>
void add_valid_value_fields(FieldList<Options>& fields) {
  fields
      .add(member_of<Options>(&Options::dummy), {"dummy", "A raw value that marks invalid pixels"})
      .add(member_of<Options>(&Options::delta_dummy),
           {"delta_dummy", "Values this close to the dummy are invalid too", "", 0})
      .add(member_of<Options>(&Options::keep_negative),
           {"keep_negative", "Negative counts are valid, as in dark-subtracted data"})
      .add(member_of<Options>(&Options::saturation),
           {"saturation", "Raw values from this one on are invalid", "", 1e-30});
}

}  // namespace beamcl
