// Cropping, centring and binning.
#pragma once

#include <cmath>

#include "beamcl/array.hpp"
#include "ptycho/model/state.hpp"

namespace beamcl::ptycho {

class DetectorWindow {
 public:
  // `size` detector pixels with `centre` in the middle of the result, summed `bin` by `bin`.
  DetectorWindow(Shape detector, Shape size, const RowColumn& centre, std::size_t bin);

  const Shape& detector() const { return detector_; }
  Shape shape() const { return {size_[0] / bin_, size_[1] / bin_}; }
  bool changes_nothing() const {
    return size_ == detector_ && bin_ == 1 && corner_ == std::array<std::ptrdiff_t, 2>{};
  }
  DType type_for(DType frames) const;

  // A bin with a gap in it, or beyond the detector, becomes a gap.
  void cut_frame(const Array& frame, Array target) const;
  // For a mask, a dark or an efficiency, of one frame or several: the sum of each bin, as float64.
  Array cut(const Array& frames) const;

  // Values from this one on make their bin a gap.
  double saturation = HUGE_VAL;

 private:
  // NaN if a pixel is missing, or not good.
  template <class T, class IsGood>
  double sum_of(std::span<const T> frame, std::size_t bin, const IsGood& is_good) const;

  Shape detector_;
  Shape size_;
  std::size_t bin_;
  std::array<std::ptrdiff_t, 2> corner_{};
};

}  // namespace beamcl::ptycho
