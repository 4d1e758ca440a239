// Moves each pixel's counts to where its displaced outline lies, by area.
#pragma once

#include "ops/rebin/rebinner.hpp"
#include "plugin/definition.hpp"

namespace beamcl::undistort {

struct Options {
  bool expand = false;
  std::optional<double> dummy;
  double delta_dummy = 0;
  bool keep_negative = false;
  std::optional<double> saturation;
  double empty = 0;
};

const FieldList<Options>& option_fields();

class Correction {
 public:
  // Makes only what `kept` does not hold from the same settings and arrays.
  Correction(const Devices& devices, const Settings& settings, const Arrays& inputs,
             const FrameSource& example, const Log& log, PluginCache& cache);

  const Options& options() const { return options_; }
  Rebinner& rebinner() const { return *rebinner_; }
  Shape shape() const { return {grid_.y->count, grid_.x.count}; }
  // The row and column of the result's first pixel.
  Array origin() const;
  // The part of the unmasked pixels whose centres land outside the result.
  double outside() const { return outside_; }

  Array allocate(std::size_t frames) const;
  // Fills the images from `first` on. A frame with a fault gets NaN.
  void fill(const RebinnedBatch& batch, Array& images, std::size_t first) const;

 private:
  Options options_;
  BinGrid grid_;
  double outside_ = 0;
  std::unique_ptr<Rebinner> rebinner_;
};

std::unique_ptr<Computation> configure(const Runtime& runtime, const Settings& settings,
                                       const Data& inputs, PluginCache& cache);

}  // namespace beamcl::undistort
