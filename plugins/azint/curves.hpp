// From sums over bins to the arrays that users get.
#pragma once

#include "azint/options.hpp"
#include "ops/rebin/rebinner.hpp"

namespace beamcl::azint {

class Curves {
 public:
  // With `given_variance`, sigma comes from it whatever the error model.
  Curves(const Options& options, const BinGrid& grid, bool given_variance);

  bool sigma_is_scatter() const { return model_ == ErrorModel::azimuthal; }
  bool clips_by_scatter() const { return sigma_is_scatter() || model_ == ErrorModel::hybrid; }

  // "radial" and "radial_edges"; for a cake also "azimuthal" and "azimuthal_edges", in degrees.
  Arrays axes() const;
  // "intensity", "count" and "normalization", and as the settings ask, "sigma" and "std".
  Arrays allocate(std::size_t frames) const;
  // Fills the rows from `first_row` on. `monitor` is empty, or has the batch's values. A frame with
  // a fault gets NaN, and a count of 0.
  void fill(const RebinnedBatch& batch, std::span<const double> monitor, Arrays& arrays,
            std::size_t first_row) const;

 private:
  BinGrid grid_;
  bool is_cake_;
  bool is_log_;
  double second_scale_;
  ErrorModel model_;
  bool has_std_;
  double factor_;
  float empty_;
};

}  // namespace beamcl::azint
