// A beamline as its file describes it. Lengths are metres, and positions count from the source.
#pragma once

#include <cmath>

#include "fresnel1d/beamline/table.hpp"
#include "physics/material.hpp"

namespace beamcl::fresnel1d {

struct Source {
  enum class Type { plane, point, gaussian, gauss_schell };
  // Its energy is `ratio` times the mean. The weights add up to 1.
  struct Line {
    double ratio;
    double weight;
  };

  bool is_unbounded() const { return type == Type::plane || type == Type::point; }
  // Makes the lines those of a Gaussian spectrum, over `band_span` times its FWHM.
  void sample_band(std::size_t count);
  static constexpr double band_span = 3;

  Type type = Type::plane;
  double kev = 0;
  std::vector<Line> lines;
  double bandwidth = 0;
  // 0 leaves it to the layout.
  std::size_t bandwidth_steps = 0;
  // The rms of the intensity.
  double size = 0;
  double divergence = 0;
};

struct Lens {
  // On the axis of the beam, at a distance from the lens's own.
  double thickness(double x) const;
  bool operator==(const Lens&) const = default;

  Material material;
  double radius = 0;
  double aperture = HUGE_VAL;
  double web = 0;
  double faces = 2;
  bool is_circle = false;
  // Extra thickness, at even steps across the aperture.
  Numbers figure_error;
  double centre = 0;
  // Of lenses that act as one.
  double count = 1;
};

// Something thin: two blades, a lens, or a lens in its frame.
struct Sheet {
  bool is_closed() const { return std::isfinite(high - low); }
  bool acts_like(const Sheet& other) const {
    return low == other.low && high == other.high && lens == other.lens;
  }

  double position = 0;
  double low = -HUGE_VAL;
  double high = HUGE_VAL;
  std::optional<Lens> lens;
  // In the file.
  std::size_t line = 0;
};

struct Steps {
  double at(std::size_t step) const {
    return count < 2
               ? from
               : std::lerp(from, to, static_cast<double>(step) / static_cast<double>(count - 1));
  }

  double from = 0;
  double to = 0;
  std::size_t count = 0;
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
