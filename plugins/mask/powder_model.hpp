// What the image would be if it held only rings, and where it departs from that.
#pragma once

#include "mask/frame.hpp"
#include "ops/rebin/rebinner.hpp"
#include "physics/detector/geometry.hpp"

namespace beamcl::mask {

class PowderModel {
 public:
  PowderModel(const Devices& devices, const Geometry& geometry);

  // Must come before the others.
  void fit(const Frame& frame);
  // How far each pixel lies above its ring, in standard deviations.
  std::vector<float> excesses_in(const Frame& frame, double threshold) const;
  // Those of the beamstop and its holder.
  Flags find_shadows(const Frame& frame, double threshold) const;
  Flags find_spots(const Frame& frame, double threshold) const;
  // The pixels on or just beside the powder's peaks.
  Flags find_peaks() const;
  // Of the light that the peaks have above the background, the share in spots and hot pixels.
  double masked_share_of_peaks(const Frame& frame) const;

 private:
  // The mean of each ring's middle values, of those pixels that are not masked. NaN if it has none.
  std::vector<float> ring_means(const Frame& frame,
                                const std::function<float(std::size_t)>& value_of);
  double polarization_in(const Frame& frame) const;

  // For each pixel: its ring, its solid angle, and P = (1 - f * this) for the polarisation f.
  std::vector<std::uint32_t> ring_;
  std::vector<float> solid_angle_;
  std::vector<float> polarization_term_;
  // Of the innermost ring, in pixels.
  double first_radius_ = 0;
  std::size_t rings_ = 0;
  CachedMatrix matrix_;
  RebinPipelines pipelines_;
  std::unique_ptr<Rebinner> rebinner_;

  // A pixel's value is its correction times its ring's mean.
  std::vector<float> correction_;
  std::vector<float> means_;
  std::vector<float> deviations_;
};

}  // namespace beamcl::mask
