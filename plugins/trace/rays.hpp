// Rays, and what their source and the elements need of the light.
#pragma once

#include "base/partition.hpp"
#include "beamcl/array.hpp"
#include "beamline/ray.hpp"

namespace beamcl::trace {

using beamline::Beamline;
using beamline::Pair;
using beamline::Ray;
using beamline::RayOf;

// With less, a ray is lost.
constexpr double least_power = 1e-30;

// A material's constants over the source's energies, with straight lines between them.
struct ConstantsTable {
  static constexpr std::size_t points = 2049;
  OpticalConstants at(double detuning) const;

  Pair detunings;
  std::vector<OpticalConstants> values;
};

// All that decides the rays.
struct Setup {
  // `given` are SHADOW's columns, in metres, if the source is a file.
  Setup(Beamline described, std::uint64_t seed, const Array& given);

  Beamline beamline;
  std::uint64_t seed;
  std::vector<Ray> given;
  // The length of the path to the source's plane, if the rays were given.
  double path_before = 0;
  // The lowest and the highest.
  Pair detunings{HUGE_VAL, -HUGE_VAL};
  // For each of the source's cells, the random numbers below which it or an earlier one is chosen.
  std::vector<std::uint32_t> cell_limits;
  // For each element; null if it has no material.
  std::vector<std::shared_ptr<const ConstantsTable>> constants;
};

// (rays, 18), in metres. Wavenumbers are per centimetre, as SHADOW has them.
Array shadow_columns(const Setup& setup, const std::vector<Ray>& rays);

}  // namespace beamcl::trace
