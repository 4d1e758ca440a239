// The host's side of kernels/tomo/tomo_prepare.cl: flats and darks, and the tallies of bad samples.
#pragma once

#include "device/program.hpp"
#include "tomo/views/calibrated_views.hpp"

namespace beamcl::tomo {

class Normaliser {
 public:
  // For a calibration of this many rows.
  Normaliser(Device& device, DType raw, std::size_t rows, std::size_t columns);

  // Also clears the tallies.
  void start(const CalibratedViews& views, bool are_intensities);
  // Whole frames of these views, which begin at frame `first_raw` of `raw`.
  void to_images(const Buffer& raw, std::size_t first_raw, Range views, const Buffer& images);
  // Some rows of all views.
  void to_sinograms(const Buffer& raw, std::size_t views, Range rows, const Buffer& sinograms);
  void take_logarithm(const Buffer& sinograms, std::size_t views, std::size_t slices);
  void add_tallies(Tallies& total);

  // With the other kernels of that file.
  const Program& program() const { return program_; }

 private:
  Device* device_;
  std::size_t rows_;
  std::size_t columns_;
  std::size_t group_size_;
  bool are_intensities_ = true;
  Buffer calibration_;
  // Empty with one group of flats.
  Buffer places_;
  Buffer tallies_;
  Program program_;
  Kernel normalise_ = program_.kernel("normalise");
  Kernel take_logarithm_ = program_.kernel("take_logarithm");
};

}  // namespace beamcl::tomo
