// Refractive lenses, and stacks of them.
#pragma once

#include <cmath>
#include <complex>

#include "base/interval.hpp"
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

// Any other element, along one axis.
struct ThinOptic {
  using Amplitude = std::function<std::complex<double>(double x)>;

  // At an energy in keV: what it does besides focusing, and one over its focal length.
  std::function<Amplitude(double kev)> amplitude;
  std::function<double(double kev)> power = [](double /*kev*/) { return 0; };
  // The places that it blocks, and how far from the axis it has any structure.
  Interval stop;
  double reach = 0;
  // Its finest structure, and the rms angle by which that turns the light.
  double detail = HUGE_VAL;
  double scatter = 0;
  // A curved mirror is free of coma for a wave of this curvature. Another adds a path that is
  // `coma` x^3 times the difference, which is left out.
  double design_curvature = 0;
  double coma = 0;
};

// Something thin: two blades, and between them perhaps a lens or another element.
struct Sheet {
  bool is_closed() const { return std::isfinite(high - low); }
  bool acts_like(const Sheet& other) const {
    return low == other.low && high == other.high && lens == other.lens && optic == other.optic;
  }
  bool focuses() const { return lens || (optic && optic->power(1) != 0); }

  double position = 0;
  double low = -HUGE_VAL;
  double high = HUGE_VAL;
  std::optional<Lens> lens;
  // In the file.
  std::size_t line = 0;
  std::shared_ptr<const ThinOptic> optic;
};

// Adds its lenses, from the sheet's position on, and gives its length. It finishes the table.
double read_cartridge(Table& table, Sheet sheet, const Light& light, std::vector<Sheet>& sheets);

}  // namespace beamcl::beamline
