// A beamline in two dimensions, as its file describes it. Lengths are metres.
#pragma once

#include <variant>

#include "beamline/elements/aperture.hpp"
#include "beamline/elements/cartridge.hpp"
#include "beamline/elements/crystal.hpp"
#include "beamline/elements/grating.hpp"
#include "beamline/elements/ideal_lens.hpp"
#include "beamline/elements/mirror.hpp"
#include "beamline/elements/thin_object.hpp"
#include "beamline/positions.hpp"
#include "beamline/source.hpp"

namespace beamcl::beamline {

// A paraboloid, or a cylinder that is curved along one axis.
struct RefractiveLens {
  double thickness_at(const Pair& place) const;
  // That ends with its aperture.
  Aperture frame() const;

  Lens lens;
  // 1 for an axis along which it is curved, else 0.
  Pair axes;
  Pair centre;
  // Whether that frame stands before it.
  bool is_framed = false;
};

struct Element {
  // Null unless it reflects.
  const Surface* surface() const;
  // Null if it has none.
  const Material* material() const;

  // Along the beam's axis, from the source.
  double position;
  // In the file.
  std::size_t line;
  std::variant<Aperture, RefractiveLens, IdealLens, ZonePlate, ThinObject, Mirror, Crystal, Grating>
      kind;
};

struct Beamline {
  explicit Beamline(Table file);
  std::size_t screen_bins() const { return screen_points > 0 ? screen_points : 256; }

  Source source;
  // In order.
  std::vector<Element> elements;
  double screen = 0;
  // 0 leaves these to the beam.
  Pair screen_width{};
  std::size_t screen_points = 0;
  Steps focus_scan;
};

}  // namespace beamcl::beamline
