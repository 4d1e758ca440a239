// A row of labelled panels.
#pragma once

#include <optional>

#include "beamcl/array.hpp"
#include "canvas.hpp"

namespace beamcl {

enum class Colours { grey, blue_to_yellow };

class Figure {
 public:
  explicit Figure(int panels);

  // With a colour bar and a scale bar. `metres` is a pixel's height and width, if known.
  // NaN is blank, and blank margins are cut.
  void add_image(const std::string& title, const Array& image,
                 std::optional<std::array<double, 2>> metres, Colours colours);
  // Against 1, 2, 3, ... on a logarithmic axis.
  void add_log_curve(const std::string& title, const std::vector<double>& values,
                     const std::string& x_label);

  std::string png() const { return canvas_.png(); }

 private:
  Box next_panel(const std::string& title);
  void add_colour_bar(Box beside, double low, double high, Colours colours);
  void add_scale_bar(Box under, double length_per_dot, bool in_metres);

  Canvas canvas_;
  int used_ = 0;
};

}  // namespace beamcl
