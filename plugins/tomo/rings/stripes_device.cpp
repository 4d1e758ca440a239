#include <bit>

#include "kernels/tomo/tomo_columns.cl.hpp"
#include "kernels/tomo/tomo_stripes.cl.hpp"
#include "tomo/rings/rings_device.hpp"

namespace beamcl::tomo {
namespace {

// The columns that one work-item takes medians of. Each stretch fills its window anew.
constexpr std::size_t median_stretch = 128;
constexpr std::size_t roughness_stretch = 32;

class StripeFilter final : public RingFilter {
 public:
  StripeFilter(Device& device, const Options& options, std::size_t views, std::size_t columns)
      : device_(device),
        options_(options),
        views_(views),
        columns_(columns),
        pitch_(round_up(views, 16)),
        keys_(std::bit_ceil(views)),
        has_local_keys_(keys_ * sizeof(cl_ulong) < device.info().local_memory),
        sort_grid_{{std::min(columns, 8 * device.info().compute_units), 1},
                   device.is_cpu() ? 1 : device.group_size(256)},
        group_size_(device.group_size(64)),
        program_(device,
                 {{"PITCH", macro(pitch_)},
                  {"KEYS", macro(keys_)},
                  {"LOCAL_KEYS", has_local_keys_},
                  {"GROUP", macro(sort_grid_.group_size)},
                  {"RANKS", device.is_cpu() ? "float16" : "float"},
                  {"NARROW", macro(options.ring_size)},
                  {"WIDE", macro(options.ring_wide_size)}},
                 {kernels::tomo_columns, kernels::tomo_stripes}),
        figures_(device.allocate(2 * columns * sizeof(float))) {
    if (options.rings == Rings::titarenko) return;
    scratch_ =
        device.allocate(has_local_keys_ ? 0 : sort_grid_.groups[0] * keys_ * sizeof(cl_ulong));
    for (Buffer* buffer : {&sorted_, &medians_, &sorted_views_, &zeros_}) {
      *buffer = device.allocate((buffer == &zeros_ ? 1 : pitch_) * columns * sizeof(float));
      device.zero(*buffer);
    }
  }

  void operator()(const Buffer& sinograms, std::size_t slice) override {
    const auto on_sinogram = [&](Kernel& kernel, const Grid& grid, const auto&... more) {
      kernel(grid, sinograms, slice, views_, columns_, more...);
    };
    const Grid each_column = Grid::covering(columns_, group_size_);
    const Grid each_sample = Grid::covering(columns_, group_size_, views_);
    if (options_.rings == Rings::titarenko) {
      on_sinogram(means_, each_column, figures_);
      write_figures(titarenko_offsets(read_figures(), options_.ring_alpha));
      return on_sinogram(add_, each_sample, figures_);
    }
    const Grid each_rank = Grid::covering(views_, group_size_, columns_);
    const Grid stretches =
        device_.is_cpu() ? Grid{{pitch_ / 16, ceil_div(columns_, median_stretch)}, 1}
                         : Grid::covering(pitch_, group_size_, ceil_div(columns_, median_stretch));
    if (options_.rings == Rings::vo) {
      const std::size_t parts = ceil_div(views_, roughness_stretch);
      on_sinogram(roughness_, Grid::covering(columns_, group_size_, parts), roughness_stretch,
                  medians_);
      means_(each_column, medians_, 0, parts, columns_, figures_);
      device_.write(figures_, dead_column_anchors(read_figures(), options_));
      on_sinogram(bridge_, each_sample, figures_);

      on_sinogram(sort_, sort_grid_, scratch_, sorted_, sorted_views_);
      wide_median_(stretches, sorted_, columns_, median_stretch, medians_);
      ratios_(each_column, sorted_, medians_, views_, columns_, dropped_ranks(views_), figures_);
      write_figures(wide_stripe_factors(read_figures(), options_));
      on_sinogram(unsort_, each_rank, sorted_, medians_, sorted_views_, figures_);
    }
    on_sinogram(sort_, sort_grid_, scratch_, sorted_, sorted_views_);
    narrow_median_(stretches, sorted_, columns_, median_stretch, medians_);
    on_sinogram(unsort_, each_rank, sorted_, medians_, sorted_views_, zeros_);
  }

 private:
  std::vector<double> read_figures() {
    std::vector<float> values(columns_);
    device_.read(figures_, values);
    return {values.begin(), values.end()};
  }
  void write_figures(const std::vector<double>& values) {
    device_.write(figures_, std::vector<float>(values.begin(), values.end()));
  }

  Device& device_;
  Options options_;
  std::size_t views_;
  std::size_t columns_;
  std::size_t pitch_;
  std::size_t keys_;
  bool has_local_keys_;
  Grid sort_grid_;
  std::size_t group_size_;
  Program program_;
  Kernel sort_ = program_.kernel("sort_columns");
  Kernel narrow_median_ = program_.kernel("narrow_median");
  Kernel wide_median_ = program_.kernel("wide_median");
  Kernel unsort_ = program_.kernel("unsort_columns");
  Kernel means_ = program_.kernel("column_means");
  Kernel ratios_ = program_.kernel("column_ratios");
  Kernel roughness_ = program_.kernel("column_roughness");
  Kernel bridge_ = program_.kernel("bridge_columns");
  Kernel add_ = program_.kernel("add_to_columns");
  // One or two for each column, on their way to or from the host.
  Buffer figures_;
  Buffer zeros_;
  Buffer scratch_;
  Buffer sorted_;
  Buffer medians_;
  Buffer sorted_views_;
};

}  // namespace

std::unique_ptr<RingFilter> make_stripe_filter(Device& device, const Options& options,
                                               std::size_t views, std::size_t columns) {
  return std::make_unique<StripeFilter>(device, options, views, columns);
}

}  // namespace beamcl::tomo
