// Refractive lenses, and stacks of them.
#pragma once

#include <cmath>

#include "beamline/spectrum.hpp"

namespace beamcl::beamline {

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

// Adds its lenses, from the sheet's position on, and gives its length. It finishes the table.
double read_cartridge(Table& table, Sheet sheet, const Light& light, std::vector<Sheet>& sheets);

}  // namespace beamcl::beamline
