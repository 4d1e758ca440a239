// The two ways to sum the sources' waves at some targets. Both enqueue their work.
#pragma once

#include "ops/nufft/nufft.hpp"
#include "propagate1d/problem.hpp"

namespace beamcl::propagate1d {

struct DeviceSources {
  DeviceSources(Device& device, const Problem& problem);

  // [2][pitch], padded with the last point.
  Buffer upload(const PointSet& set, std::size_t pitch) const;
  Program build(Defines defines) const;

  Device& device;
  const Problem& problem;
  WavePrecision precision;
  Buffer points;
  Buffer turns;
  // Complex, in the precision of the sums.
  Buffer values;
};

class DirectSum {
 public:
  DirectSum(const DeviceSources& sources, const PointSet& targets);

  void add(Range some, const WaveTotals& totals);

 private:
  const DeviceSources& sources_;
  std::size_t group_size_;
  // For each work-item, and for each group.
  std::size_t reals_;
  std::size_t tile_;
  std::size_t pitch_;
  Buffer targets_;
  Program program_;
  Kernel sum_sources_ = program_.kernel("sum_sources");
  PartialSums partials_;
};

// Each source's wave is a plane wave, with its slope at the middle target, times a curvature that
// a ChebyshevExpansion separates. Each term is then a NUFFT of type 3: gridding, and one of
// type 2.
class FastSum {
 public:
  struct Plan {
    ChebyshevExpansion expansion;
    // Across, and along.
    std::array<double, 2> middle;
    // Of the plane waves, in turns a unit.
    Interval slopes;
    double slope_step;

    std::size_t cells() const;
  };
  // Empty if no expansion or grid of a useful size meets the tolerance.
  static std::optional<Plan> plan(const Problem& problem, const PointSet& targets);

  FastSum(const DeviceSources& sources, const PointSet& targets, const Plan& plan);

  void add_term(std::size_t term, const WaveTotals& totals);

 private:
  void prepare_sources(const Plan& plan, const GridLayout& layout);
  void prepare_targets(const Plan& plan, const GridLayout& layout, const PointSet& targets,
                       double tolerance);

  const DeviceSources& sources_;
  std::size_t count_;
  Buffer targets_;
  Buffer nodes_;
  Buffer chirp_;
  Buffer corrections_;
  Buffer weighted_;
  Buffer grid_;
  Buffer waves_;
  ChebyshevExpansion::Weights weights_;
  std::optional<Spreader> spread_;
  std::optional<Nufft> nufft_;
  std::optional<Kernel> weigh_sources_;
  std::optional<Kernel> add_term_;
};

}  // namespace beamcl::propagate1d
