// Rows of labelled panels.
#pragma once

#include <optional>

#include "beamcl/array.hpp"
#include "plot/canvas.hpp"

namespace beamcl {

enum class Colours { grey, blue_to_yellow };

class Plot {
 public:
  struct Axis {
    // With each value in the middle of its bin. It shows factor (value - origin).
    static Axis of_bins(const Array& array, const std::string& label, double factor,
                        double origin = 0);

    std::string label;
    double low;
    double high;
  };

  // Only images may go on to a further line.
  explicit Plot(int panels, int lines = 1);

  // With a colour bar and a scale bar. `metres` is a pixel's height and width, if known.
  // NaN is blank, and blank margins are cut.
  void add_image(const std::string& title, const Array& image,
                 std::optional<std::array<double, 2>> metres, Colours colours);
  // Likewise, and red where `marks`, which is uint8, is not zero.
  void add_marked_image(const std::string& title, const Array& image, const Array& marks);
  // Two panels: modulus, and phase where that is not faint. Of a volume, the middle plane.
  void add_complex_image(const Array& image);
  // Against 1, 2, 3, ... on a logarithmic axis.
  void add_log_curve(const std::string& title, const std::vector<double>& values,
                     const std::string& x_label);
  // These three take two panels. Values are in even bins along the axes, and NaN is blank. A curve
  // that spans decades is drawn logarithmically.
  void add_wide_curve(const std::string& title, const std::vector<double>& values, const Axis& x);
  // Each is an x and a y.
  void add_wide_dots(const std::string& title, const std::vector<std::array<double, 2>>& dots,
                     const Axis& x, const Axis& y);
  // `to_scale` is for axes of one unit: it keeps their proportions, unless those are extreme.
  void add_wide_map(const std::string& title, const Array& image, const Axis& x, const Axis& y,
                    bool to_scale = false);

  std::string png() const { return canvas_.png(); }

 private:
  // Gives where it is drawn, and which part of the image that is.
  std::array<Box, 2> draw_image(const std::string& title, const Array& image,
                                std::optional<std::array<double, 2>> metres, Colours colours);
  Box next_panel(const std::string& title);
  Box next_wide_panel(const std::string& title, const Axis& x, int width);
  // With `is_logarithmic`, the axis holds powers of ten.
  void add_y_ticks(Box box, const Axis& y, bool is_logarithmic);
  void add_colour_bar(Box beside, double low, double high, std::array<bool, 2> clips,
                      Colours colours);
  void add_scale_bar(Box under, double length_per_dot, bool in_metres);

  Canvas canvas_;
  int across_;
  int used_ = 0;
};

}  // namespace beamcl
