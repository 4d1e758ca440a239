// What a run shows while it goes on.
#pragma once

#include <functional>

#include "beamcl/array.hpp"
#include "beamcl/settings.hpp"

namespace beamcl {

// An image, or with one axis a curve. Its values are in even bins, and NaN is blank.
struct Panel {
  struct Axis {
    // Of `count` bins of this size. Lengths in metres are shown in a unit that suits them.
    static Axis in_metres(const std::string& name, double first_edge, double bin,
                          std::size_t count);
    static Axis of_places(const std::string& name, const Array& middles);

    std::string name;
    std::string unit;
    // At the edges of the first bin and of the last. An image's first row is at the top if
    // `rows_run_down`.
    double first = 0, last = 1;
  };

  std::string title;
  Array values;
  Axis x, y;
  // Of the values.
  std::string unit;
  bool rows_run_down = false;
  // Whether x and y have one scale.
  bool is_to_scale = false;
  bool is_logarithmic = false;
  bool is_grey = false;
};
using Panels = std::vector<Panel>;

// A longer side is thinned out for the page.
constexpr std::size_t longest_shown_side = 1024;

class Display {
 public:
  virtual ~Display() = default;
  // Whether anybody has looked in the last seconds.
  virtual bool is_watched() const = 0;
  // `draw` is called later, on another thread, and only for a viewer. It must own what it uses.
  virtual void show(std::function<Panels()> draw, const Settings& figures) = 0;
};

}  // namespace beamcl
