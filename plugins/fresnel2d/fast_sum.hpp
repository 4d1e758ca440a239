// The sum by NUFFTs. Each ray's wave is a plane wave, with its slope at the middle pixel, times a
// curvature that changes slowly from ray to ray. A ChebyshevExpansion separates that, a NUFFT for
// each term.
#pragma once

#include "fresnel2d/direct_sum.hpp"
#include "ops/nufft/nufft.hpp"

namespace beamcl::fresnel2d {

// For some rows of the image. Empty if no expansion of a useful size meets the tolerance.
std::optional<ChebyshevExpansion> expand_curvature(const Problem& problem, const Numbers& z);

class FastSum {
 public:
  FastSum(const DeviceRays& rays, const Numbers& z, const ChebyshevExpansion& expansion);

  std::size_t terms() const { return terms_; }
  // Enqueues one term for a group of rays, into totals of (z, x, 3).
  void add_term(std::size_t term, Range group, const WaveTotals& totals);

 private:
  const DeviceRays& rays_;
  std::size_t rows_;
  std::size_t terms_;
  Buffer x_;
  Buffer z_;
  Buffer nodes_;
  Buffer values_;
  Buffer modes_;
  ChebyshevExpansion::Weights weights_;
  std::optional<Nufft> nufft_;
  std::optional<Kernel> weigh_rays_;
  std::optional<Kernel> add_term_;
};

}  // namespace beamcl::fresnel2d
