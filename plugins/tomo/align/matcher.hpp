// One round of projection matching: warp the views, reconstruct, project again, and compare.
#pragma once

#include "ops/radon/radon.hpp"
#include "tomo/views/warp.hpp"

namespace beamcl::tomo {

// Line integrals at one binning.
struct BinnedViews {
  std::size_t views() const { return values.shape()[0]; }
  Shape frame() const { return {values.shape()[1], values.shape()[2]}; }

  // The unbinned rows and columns in one pixel.
  Shape bin;
  // float32, (views, rows, columns).
  Array values;
};

// What is compared in each pixel of a view. The first three take up a ramp. The slopes are those of
// the projected volume, along rows, along columns and for a turn about the pivot. The difference is
// the view less that projection.
enum Term : std::size_t {
  one,
  row_place,
  column_place,
  row_slope,
  column_slope,
  turn_slope,
  difference,
  term_count
};
// Of each view: the sums of the products of two terms, in the order (0, 0), (0, 1), ..., (6, 6).
constexpr std::size_t products_in_a_view = term_count * (term_count + 1) / 2;
// With fewer rows, no shift is sought along them.
constexpr std::size_t least_matched_rows = 8;

struct MatchDesign {
  RadonGeometry geometry;
  ViewFilter filter;
  // A pixel's height over its width.
  double aspect;
  // Whether the volume's negative values are cleared.
  bool is_positive;
};

class Matcher {
 public:
  virtual ~Matcher() = default;
  // The axis is at the warp's pivot.
  virtual std::vector<double> products(const Warp& warp) = 0;
};

// The views must outlive them.
std::unique_ptr<Matcher> make_gold_matcher(const BinnedViews& views, const MatchDesign& design);
std::unique_ptr<Matcher> make_device_matcher(Device& device, const BinnedViews& views,
                                             const MatchDesign& design);
// What that allocates for views of this shape, at most, and in its largest buffer.
std::array<std::size_t, 2> matcher_bytes(std::size_t views, const Shape& frame);

}  // namespace beamcl::tomo
