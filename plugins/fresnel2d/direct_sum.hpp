// The rays on a device, and their direct sum at a lattice of pixels.
#pragma once

#include "fresnel2d/problem.hpp"

namespace beamcl::fresnel2d {

// Whether each wave is close enough to a product of a column's factor and a row's.
bool is_separable(const Problem& problem);

// Amplitudes on the device are in units of `scale`.
struct DeviceRays {
  DeviceRays(Device& device, const Problem& problem);

  // A Ray of kernels/fresnel2d/fresnel_rays.cl.
  std::size_t record_bytes() const { return precision.in_double ? 96 : 64; }
  void encode(const Ray& ray, double amplitude_unit, void* record) const;
  // With fresnel_rays.cl before the sources.
  Program build(Defines defines, std::vector<bcl_source> sources) const;

  Device& device;
  const Problem& problem;
  WavePrecision precision;
  double scale;
  Buffer records;
};

class DirectSum {
 public:
  DirectSum(const DeviceRays& rays, const Numbers& x, const Numbers& z, bool separable);

  // Enqueues the sums of some rays, into totals of (z, x, 3).
  void add(Range some, const WaveTotals& totals);

 private:
  // As kernels/fresnel2d/fresnel_tiles.cl names them.
  struct Tile {
    std::size_t lanes, across, down, columns, rows, row_sets, staged;
    bool has_own_factors = false;
  };
  static Tile tile_for(const DeviceRays& rays, bool separable);
  static Program build(const DeviceRays& rays, const Tile& tile, bool separable);

  const DeviceRays& rays_;
  Tile tile_;
  // In whole tiles.
  std::size_t columns_;
  std::size_t rows_;
  Buffer x_;
  Buffer z_;
  Program program_;
  Kernel sum_rays_ = program_.kernel("sum_rays");
  std::optional<PartialSums> partials_;
  std::optional<Kernel> find_factors_;
  Buffer column_factors_;
  Buffer row_factors_;
};

}  // namespace beamcl::fresnel2d
