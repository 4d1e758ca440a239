// Sums of frames' pixels over bins, for any layout: the heart of azint and of undistort.
#pragma once

#include <limits>

#include "base/cached.hpp"
#include "base/frames/frame_source.hpp"
#include "base/partition.hpp"
#include "device/device.hpp"
#include "ops/rebin/pixel_layout.hpp"
#include "physics/pixel_validity.hpp"

namespace beamcl {

// No kernel needs fp64, so doubles are judged and summed as floats.
template <class T>
using PixelOnDevice = std::conditional_t<std::is_same_v<T, double>, float, T>;

// In each round, a bin drops for good its pixels whose s/n is more than cutoff * std from its mean.
//   cutoff = max(threshold, sqrt(2 ln(max(count, 3) / sqrt(2 pi))))        (Chauvenet's criterion)
//   std^2 = variance or scatter / weights
struct Clipping {
  // Of the mean, added to the limit so that rounding drops nothing.
  static constexpr double slack = 1e-6;

  double threshold = 0;
  int rounds = 0;
  bool by_scatter = false;
};

// Shared parts are compared by identity: what was made from them is kept while they stay.
struct RebinPlan {
  std::shared_ptr<const PixelLayout> layout;
  // uint8
  std::shared_ptr<const Array> mask;
  std::shared_ptr<const BinGrid> grid;
  // n, float32. Zero leaves a pixel out, and it is zero under the mask.
  std::shared_ptr<const Array> normalization;
  // Finite float32, or null.
  std::shared_ptr<const Array> dark;

  PixelValidity valid;
  bool wants_scatter = false;
  Clipping clipping;
  // In place of clipping, a bin keeps its pixels from one quantile of s/n to another. Each pixel
  // weighs w n. The lower limit is the least value up to which the pixels have its share of the
  // bin's weight, and the upper one the least up to which they have more than its share.
  std::optional<std::array<double, 2>> quantiles;

  bool has_scatter() const { return wants_scatter || clipping.rounds > 0 || quantiles; }
};

// Over a bin's valid pixels, each with its fraction w in the bin and its signal s = raw - dark.
struct BinSums {
  // w s
  float signal;
  // w^2 max(raw, 1), or w^2 times the given variance
  float variance;
  // w n
  float normalization;
  // w
  float count;
};

struct BinScatter {
  // w^2 (s - n signal / normalization)^2
  float scatter;
  // (w n)^2
  float weights;
  std::array<float, 2> unused;
};

struct RebinInput {
  const FrameSource& frames;
  // One for all frames, or one for each.
  const FrameSource* variances = nullptr;

  Range variances_of(Range part) const { return variances->count() == 1 ? Range{0, 1} : part; }
};

// Valid during the call that receives it.
struct RebinnedBatch {
  Range frames;
  // (frames, bins)
  const BinSums* sums = nullptr;
  // Null unless the plan has scatter.
  const BinScatter* scatter = nullptr;
  // For each frame: why its sums mean nothing, or "".
  std::vector<std::string> faults;
  // The pixels that their values ruled out, in the frames without a fault.
  std::size_t invalid_pixels = 0;
};

class Rebinner {
 public:
  using Receiver = std::function<bool(const RebinnedBatch&)>;

  virtual ~Rebinner() = default;
  // Batches arrive on this thread, in any order. After `receive` returns false, those under way
  // still arrive, so that the frames done are the first ones.
  virtual void run(const RebinInput& input, const Receiver& receive) = 0;
};

// What rebinners keep on the host and on the devices. Plugins hold these in their `Kept`.
struct RebinMatrix;
class RebinPipeline;
using CachedMatrix = Cached<RebinMatrix>;
using RebinPipelines = std::vector<std::shared_ptr<RebinPipeline>>;

// For inputs of the form of `example`: the types, the number of frames, and whether they are in
// memory. With no devices, the gold code.
std::unique_ptr<Rebinner> make_rebinner(const Devices& devices, const RebinPlan& plan,
                                        const RebinInput& example, CachedMatrix& matrix,
                                        RebinPipelines& pipelines);
std::unique_ptr<Rebinner> make_gold_rebinner(const RebinPlan& plan);

}  // namespace beamcl
