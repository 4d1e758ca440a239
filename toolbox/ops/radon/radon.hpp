// The parallel-beam Radon transform. At the angle t, pixel (i, j) of a slice lands on column
//   u = centre + (j - m) cos t - (i - m) sin t,   m = (size - 1) / 2.
// Sinograms are float (slices, angles, columns), and slices (slices, size, size).
#pragma once

#include "base/partition.hpp"
#include "device/device.hpp"

namespace beamcl {

struct RadonGeometry {
  // In radians.
  std::vector<double> angles;
  std::size_t columns = 0;
  std::size_t size = 0;

  // The length of a row's transform: a power of two at which nothing wraps into the field of view.
  std::size_t padded() const;
};

// In radians. Throws DataError unless they are a list of finite numbers, or if they look like
// radians and should be degrees.
std::vector<double> checked_angles(const Array& given, bool in_radians);

enum class RampWindow { ramp, shepp_logan, cosine, hann, hamming, parzen };

// What happens to each view before it is projected back.
struct ViewFilter {
  // Changes nothing: back-projection is then the adjoint of projection.
  static ViewFilter none(const RadonGeometry& geometry);
  // Makes it the inverse, given each view's angular interval.
  static ViewFilter ramp(const RadonGeometry& geometry, RampWindow window,
                         std::vector<double> weights);

  // For frequencies 0 to padded / 2.
  std::vector<double> response;
  std::vector<double> weights;
  // Extends rows by their last values, not by zeros.
  bool edge_padding = false;
};

// The axis's column, for all slices and in each.
struct Centres {
  double common = 0;
  std::vector<double> of_slices;
};

// Gold, for one slice.
enum class ViewInterpolation { linear, band_limited };
// Linear interpolation is on samples that are first moved from `centre` to `common`.
std::vector<double> back_project_gold(const RadonGeometry& geometry, const ViewFilter& filter,
                                      ViewInterpolation interpolation, double common, double centre,
                                      std::span<const double> sinogram);
// Band-limited.
std::vector<double> project_gold(const RadonGeometry& geometry, double centre,
                                 std::span<const double> slice);

// Slices 2n and 2n + 1 of a call share complex transforms, so all values must be finite.
class BackProjector {
 public:
  virtual ~BackProjector() = default;

  virtual void set_centres(const Centres& centres) = 0;
  // Enqueues. The buffers hold these slices from their start.
  virtual void back_project(const Buffer& sinograms, const Buffer& slices, Range numbers) = 0;
};

// By linear interpolation. `slices` is how many set_centres() will give.
std::unique_ptr<BackProjector> make_direct_back_projector(Device& device,
                                                          const RadonGeometry& geometry,
                                                          const ViewFilter& filter,
                                                          std::size_t slices);
// The slices that it does in one pass.
std::size_t direct_back_projection_batch(const Device& device);

}  // namespace beamcl
