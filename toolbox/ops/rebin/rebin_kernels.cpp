#include "ops/rebin/rebin_kernels.hpp"

#include "base/elements.hpp"
#include "device/transfer/frame_feed.hpp"
#include "kernels/ops/rebin/rebin.cl.hpp"

namespace beamcl {
namespace {

constexpr std::size_t wide_group = 64;
// A GPU gives a whole group to each bin from this many segments a bin.
constexpr std::size_t wide_bin = 16;

Array limits_of(const PixelValidity& valid, DType dtype) {
  return with_element_type(dtype, [&]<class T>(T) {
    if constexpr (std::is_arithmetic_v<T>) {
      const auto [lowest, highest, dummy_low, dummy_high] = valid.range<T>();
      return to_array<T>({lowest, highest, dummy_low, dummy_high}, {4});
    }
    return Array();
  });
}

}  // namespace

void RebinKernels::prepare(const RebinPlan& plan, const std::shared_ptr<const RebinMatrix>& matrix,
                           DType dtype) {
  plan_ = plan;
  matrix_.get({.parts = {matrix}}, [&] {
    const auto copy = [&](const Array& array) { return device_.allocate_copy(array); };
    return Matrix{copy(matrix->tile_starts),  copy(matrix->segment_starts),
                  copy(matrix->segment_bins), copy(matrix->places),
                  copy(matrix->fractions),    copy(matrix->bin_starts),
                  copy(matrix->bin_segments), matrix->segments()};
  });
  normalization_.get({.parts = {plan.normalization}},
                     [&] { return device_.allocate_copy(in_tiles(*plan.normalization)); });
  dark_.get({.parts = {plan.dark}},
            [&] { return plan.dark ? device_.allocate_copy(in_tiles(*plan.dark)) : Buffer(); });
  const Array limits = limits_of(plan.valid, dtype);
  limits_.get({.arrays = {{"limits", limits}}}, [&] { return device_.allocate_copy(limits); });

  const Defines defines{{"PIXEL", opencl_type(dtype)},
                        {"PIXEL_IS_FLOAT", dtype == DType::float32},
                        {"TILE_ROWS", macro(Tiling::rows)},
                        {"TILE_COLUMNS", macro(Tiling::columns)},
                        {"WIDTH", macro(device_.is_cpu() ? 16 : 1)},
                        {"WIDE_GROUP", macro(wide_group)},
                        {"SLACK", Clipping::slack}};
  kernels_.get({defines}, [&] {
    const Program program(device_, defines, {kernels::rebin});
    return Kernels{program.kernel("sum_segments"),   program.kernel("sum_bins"),
                   program.kernel("sum_wide_bins"),  program.kernel("centre_windows"),
                   program.kernel("narrow_windows"), program.kernel("bisect_windows")};
  });
}

void RebinKernels::enqueue(const RebinBuffers& batch) {
  sum(batch, all_pixels);
  if (!plan_.has_scatter()) return;
  const std::size_t bins = plan_.grid->count();
  const Grid each_bin = Grid::covering(bins, device_.group_size(64), batch.count);
  if (plan_.quantiles) {
    // One for each bit of a float. The scatter's buffer is free meanwhile.
    constexpr int steps = 32;
    for (const bool is_upper : {false, true}) {
      for (int step = 0; step <= steps; ++step) {
        kernels_->bisect_windows(each_bin, bins, batch.sums, step, steps, is_upper,
                                 plan_.quantiles->at(is_upper ? 1 : 0), batch.scatter,
                                 batch.windows);
        if (is_upper || step < steps) sum(batch, within_windows);
      }
    }
  }
  for (int round = 0; round <= plan_.clipping.rounds; ++round) {
    if (round > 0) {
      kernels_->narrow_windows(each_bin, bins, batch.sums, batch.scatter, plan_.clipping.threshold,
                               plan_.clipping.by_scatter, batch.windows);
      sum(batch, within_windows);
    }
    kernels_->centre_windows(each_bin, bins, batch.sums, round == 0 && !plan_.quantiles,
                             batch.windows);
    sum(batch, scatter_within_windows);
  }
}

void RebinKernels::sum(const RebinBuffers& batch, Pass pass) {
  const Shape& shape = plan_.mask->shape();
  const std::size_t bins = plan_.grid->count();
  const Matrix& matrix = *matrix_;
  const std::size_t tile_group = device_.is_cpu() ? 1 : device_.group_size(128);
  kernels_->sum_segments({{Tiling(shape).count() * batch.count, 1}, tile_group}, int{pass},
                         shape[0], shape[1], batch.count, batch.frames, *limits_, *normalization_,
                         *dark_, batch.variances, batch.shares_variance, matrix.tile_starts,
                         matrix.segment_starts, matrix.segment_bins, matrix.places,
                         matrix.fractions, matrix.segments, bins, batch.windows, batch.partials,
                         batch.status);

  const std::size_t group = device_.group_size(wide_group);
  const bool is_wide = !device_.is_cpu() && matrix.segments >= wide_bin * bins;
  (is_wide ? kernels_->sum_wide_bins : kernels_->sum_bins)(
      Grid::covering(is_wide ? bins * group : bins, group, batch.count), bins, matrix.segments,
      matrix.bin_starts, matrix.bin_segments, batch.partials,
      pass == scatter_within_windows ? batch.scatter : batch.sums);
}

}  // namespace beamcl
