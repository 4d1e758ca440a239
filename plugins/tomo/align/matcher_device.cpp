#include "base/elements.hpp"
#include "kernels/tomo/tomo_match.cl.hpp"
#include "ops/linalg/reduce.hpp"
#include "ops/radon/radon_fourier.hpp"
#include "tomo/align/matcher.hpp"

namespace beamcl::tomo {
namespace {

constexpr double matching_tolerance = 1e-3;

// The views, the volume and its projections all stay on the device.
class DeviceMatcher final : public Matcher {
 public:
  DeviceMatcher(Device& device, const BinnedViews& views, const MatchDesign& design)
      : device_(device),
        design_(design),
        views_(views.views()),
        rows_(views.frame()[0]),
        columns_(views.frame()[1]),
        measured_(device.allocate_copy(views.values)),
        warped_(device.allocate(measured_.bytes())),
        model_(device.allocate(measured_.bytes())),
        volume_(device.allocate(rows_ * columns_ * columns_ * sizeof(float))),
        column_sums_(device.allocate(views_ * products_in_a_view * columns_ * sizeof(float))),
        sums_(device.allocate(views_ * products_in_a_view * sizeof(float))),
        warp_(device, views.frame(), views_),
        reducer_(device),
        inverse_(device, design.geometry, design.filter, rows_, matching_tolerance,
                 NufftDesign::Types::first),
        forward_(device, design.geometry, ViewFilter::none(design.geometry), rows_,
                 matching_tolerance, NufftDesign::Types::second),
        program_(device, {{"TERMS", macro(term_count)}, {"LEAST_ROWS", macro(least_matched_rows)}},
                 {kernels::tomo_match}) {}

  std::vector<double> products(const Warp& warp) override {
    const Centres centres{warp.pivot[1], std::vector(rows_, warp.pivot[1])};
    inverse_.set_centres(centres);
    forward_.set_centres(centres);
    warp_.set(warp);
    warp_(measured_, {0, views_}, false, true, warped_);
    inverse_.back_project(warped_, volume_, {0, rows_});
    constrain_(Grid::covering(columns_ * columns_, device_.group_size(256), rows_), volume_,
               columns_, design_.is_positive);
    forward_.project(volume_, model_, {0, rows_});
    const std::array pivot{static_cast<float>(warp.pivot[0]), static_cast<float>(warp.pivot[1])};
    sum_products_(Grid::covering(columns_, device_.group_size(64), views_), warped_, model_, rows_,
                  columns_, warp_.shifts(), pivot, design_.aspect, column_sums_);
    reducer_.sum_short_rows(column_sums_, views_ * products_in_a_view, columns_, sums_, 0);
    return to_vector<double>(device_.read(sums_, DType::float32, {views_ * products_in_a_view}));
  }

 private:
  Device& device_;
  MatchDesign design_;
  std::size_t views_;
  std::size_t rows_;
  std::size_t columns_;
  Buffer measured_;
  Buffer warped_;
  Buffer model_;
  Buffer volume_;
  Buffer column_sums_;
  Buffer sums_;
  Warper warp_;
  Reducer reducer_;
  FourierRadon inverse_;
  FourierRadon forward_;
  Program program_;
  Kernel constrain_ = program_.kernel("constrain");
  Kernel sum_products_ = program_.kernel("sum_products");
};

}  // namespace

std::unique_ptr<Matcher> make_device_matcher(Device& device, const BinnedViews& views,
                                             const MatchDesign& design) {
  return std::make_unique<DeviceMatcher>(device, views, design);
}

std::array<std::size_t, 2> matcher_bytes(std::size_t views, const Shape& frame) {
  const std::size_t stack = views * element_count(frame) * sizeof(float),
                    volume = frame[1] * element_count(frame) * sizeof(float);
  const std::size_t padded = RadonGeometry{{}, frame[1], frame[1]}.padded();
  const std::size_t gridding = 128 * padded * (padded + views);
  return {3 * stack + volume + gridding + views * products_in_a_view * frame[1] * sizeof(float),
          std::max(stack, volume)};
}

}  // namespace beamcl::tomo
