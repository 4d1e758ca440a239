#include "azint/curves.hpp"

#include "base/parallel.hpp"

namespace beamcl::azint {
namespace {

constexpr std::size_t bins_per_thread = 16384;

void add_axis(Arrays& arrays, const std::string& name, const BinAxis& axis, double scale) {
  const auto centres = (arrays[name] = Array(DType::float64, {axis.count})).values<double>();
  const auto edges =
      (arrays[name + "_edges"] = Array(DType::float64, {axis.count + 1})).values<double>();
  const double low = scale * axis.low;
  const double width = scale * axis.width();
  for (std::size_t i = 0; i < edges.size(); ++i) edges[i] = low + static_cast<double>(i) * width;
  for (std::size_t i = 0; i < centres.size(); ++i) centres[i] = edges[i] + width / 2;
}

}  // namespace

Curves::Curves(const Options& options, const BinGrid& grid, bool given_variance)
    : grid_(grid),
      is_cake_(options.is_cake()),
      is_log_(options.log_bins),
      second_scale_(options.unit().second_scale()),
      model_(given_variance ? ErrorModel::poisson : options.error_model),
      has_std_(sigma_is_scatter() || (options.sigma_clip && options.clip_iterations > 0)),
      factor_(options.normalization_factor),
      empty_(static_cast<float>(options.empty)) {}

Arrays Curves::axes() const {
  Arrays arrays;
  add_axis(arrays, "radial", grid_.x, 1);
  for (auto& [name, axis] : arrays) {
    for (double& value : axis.values<double>()) value = is_log_ ? std::exp(value) : value;
  }
  if (is_cake_) add_axis(arrays, "azimuthal", *grid_.y, second_scale_);
  return arrays;
}

Arrays Curves::allocate(std::size_t frames) const {
  const Shape shape =
      is_cake_ ? Shape{frames, grid_.y->count, grid_.x.count} : Shape{frames, grid_.x.count};
  Arrays arrays;
  for (const char* name : {"intensity", "count", "normalization"})
    arrays[name] = Array(DType::float32, shape);
  if (model_ != ErrorModel::none) arrays["sigma"] = Array(DType::float32, shape);
  if (has_std_) arrays["std"] = Array(DType::float32, shape);
  return arrays;
}

void Curves::fill(const RebinnedBatch& batch, std::span<const double> monitor, Arrays& arrays,
                  std::size_t first_row) const {
  const std::size_t bins = grid_.count();
  const auto rows_of = [&](const char* name) {
    return arrays.contains(name) ? arrays.at(name).values<float>().data() + first_row * bins
                                 : nullptr;
  };
  float* const intensity = rows_of("intensity");
  float* const count = rows_of("count");
  float* const normalization = rows_of("normalization");
  float* const sigma = rows_of("sigma");
  float* const deviation = rows_of("std");

  const auto fill_bins = [&](std::size_t frame, std::size_t first, std::size_t end) {
    const bool is_bad = !batch.faults[frame].empty();
    const double factor = factor_ * (monitor.empty() ? 1 : monitor[frame]);
    const float blank = is_bad ? NAN : empty_;
    for (std::size_t i = first; i < end; ++i) {
      const BinSums& sums = batch.sums[i];
      const double divisor = sums.normalization * factor;
      const bool is_empty = is_bad || !std::isnormal(divisor);
      const double variance = sigma_is_scatter() ? batch.scatter[i].scatter : sums.variance;
      intensity[i] = is_empty ? blank : static_cast<float>(sums.signal / divisor);
      count[i] = is_empty ? 0 : sums.count;
      normalization[i] = is_empty ? 0 : static_cast<float>(divisor);
      if (sigma)
        sigma[i] = is_empty ? blank : static_cast<float>(std::sqrt(variance) / std::abs(divisor));
      if (!deviation) continue;
      deviation[i] = is_empty ? blank
                              : static_cast<float>(std::sqrt(variance / batch.scatter[i].weights) /
                                                   std::abs(factor));
    }
  };
  parallel_pieces(batch.frames.count * bins, bins_per_thread, [&](Range part) {
    for (std::size_t frame = part.first / bins; frame * bins < part.end(); ++frame) {
      fill_bins(frame, std::max(part.first, frame * bins),
                std::min(part.end(), (frame + 1) * bins));
    }
  });
}

}  // namespace beamcl::azint
