// The pass over whole projections: flats and darks, zingers, phase retrieval, and the warp.
#pragma once

#include "device/transfer/threaded_batches.hpp"
#include "tomo/views/flat_field.hpp"
#include "tomo/views/warp.hpp"

namespace beamcl::tomo {

// Takes the number of projections or rows done; false stops the pass.
using GoOn = std::function<bool(std::size_t)>;
// Takes the chosen rows of some views, as (views, rows, columns). It may be called on another
// thread.
using ViewSink = std::function<void(Range, const float*)>;

// A zinger exceeds the ring of pixels around it by so many times the ring's spread, and this share.
constexpr double zinger_spreads = 1.5;
constexpr double zinger_share = 0.05;
// In a ring with fewer pixels, its extremes count.
constexpr std::size_t full_ring = 8;

class ViewPass {
 public:
  virtual ~ViewPass() = default;
  // False if it was stopped. The warp is for the views of these planes.
  virtual bool run(const Planes& planes, const Warp& warp, const ViewSink& sink, Tallies& tallies,
                   const GoOn& go_on) = 0;
};

// The problem must outlive them.
std::unique_ptr<ViewPass> make_gold_view_pass(const Problem& problem, bool warps);
std::unique_ptr<ViewPass> make_device_view_pass(const Devices& devices, const Problem& problem,
                                                std::size_t views, bool warps);

inline std::unique_ptr<ViewPass> make_view_pass(const Devices& devices, const Problem& problem,
                                                std::size_t views, bool warps) {
  return devices.empty() ? make_gold_view_pass(problem, warps)
                         : make_device_view_pass(devices, problem, views, warps);
}

}  // namespace beamcl::tomo
