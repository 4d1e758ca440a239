// A beamline as its file describes it. Lengths are metres, and positions count from the source.
#pragma once

#include <cmath>

#include "beamline/elements/cartridge.hpp"
#include "beamline/positions.hpp"

namespace beamcl::fresnel1d {

using beamline::Lens;
using beamline::Sheet;
using beamline::Steps;
using beamline::Table;

struct Source : beamline::Spectrum {
  enum class Type { plane, point, gaussian, gauss_schell };
  bool is_unbounded() const { return type == Type::plane || type == Type::point; }

  Type type = Type::plane;
  // The rms of the intensity.
  double size = 0;
  double divergence = 0;
};

struct Beamline {
  explicit Beamline(Table file);

  // The mean energies of the runs: the source's own, then the scan's.
  Numbers energies() const;
  bool has_lens() const;

  Source source;
  // Never empty, and in order.
  std::vector<Sheet> sheets;
  // Where the last cartridge in the beam ends.
  double lenses_end = 0;
  double screen = 0;
  std::optional<double> screen_width;
  // 0 leaves it to the profile's width.
  std::size_t screen_points = 0;
  // If `from` equals `to`, the range is chosen for each energy.
  Steps focus_scan;
  Steps energy_scan;
  std::optional<double> grid_width;
  std::optional<double> grid_step;
};

}  // namespace beamcl::fresnel1d
