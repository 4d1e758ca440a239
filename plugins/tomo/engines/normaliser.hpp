// The host's side of kernels/tomo/tomo_prepare.cl: flats and darks, and the tallies of bad samples.
#pragma once

#include "device/program.hpp"
#include "tomo/scan.hpp"

namespace beamcl::tomo {

class Normaliser {
 public:
  // For a calibration of this many rows.
  Normaliser(Device& device, DType raw, std::size_t rows, std::size_t columns);

  // Also clears the tallies.
  void start(const Calibration& calibration);
  // Whole frames from `frames.first` on in `raw`, in the same order.
  void to_images(const Buffer& raw, Range frames, const Buffer& images);
  // Some rows of all views.
  void to_sinograms(const Buffer& raw, std::size_t views, Range rows, double neutral,
                    const Buffer& sinograms);
  void take_logarithm(const Buffer& sinograms, std::size_t views, std::size_t slices);
  void add_tallies(Tallies& total);

  // With the other kernels of that file.
  const Program& program() const { return program_; }

 private:
  Device* device_;
  std::size_t rows_;
  std::size_t columns_;
  std::size_t group_size_;
  Buffer calibration_;
  Buffer tallies_;
  Program program_;
  Kernel normalise_ = program_.kernel("normalise");
  Kernel take_logarithm_ = program_.kernel("take_logarithm");
};

}  // namespace beamcl::tomo
