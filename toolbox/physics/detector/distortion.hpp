// A detector's spatial distortion: how far each place on it is from where it seems to be.
#pragma once

#include <array>
#include <optional>

#include "beamcl/array.hpp"
#include "beamcl/extension.hpp"

namespace beamcl {

// In pixels, to add to the columns (x) and the rows (y). Both are float64, of one shape.
struct Displacement {
  Array x;
  Array y;
};

class Distortion {
 public:
  // The optional inputs that describe one.
  static std::vector<Input> inputs();
  static std::vector<std::string> input_names();
  // Nothing if `arrays` has none of those inputs. Throws if they do not fit frames of `shape`.
  static std::optional<Distortion> from(const Arrays& arrays, const Shape& shape);

  // Displacements are then for the mirrored coordinates. A spline is looked up at those, as pyFAI
  // does; a map stays with its pixels.
  struct Mirror {
    bool rows = false;
    bool columns = false;
  };
  // (rows + 1, columns + 1)
  Displacement at_corners(Mirror mirror) const;
  // (rows, columns)
  Displacement at_centres(Mirror mirror) const;
  // Each pixel's area over an undistorted one's, as (1 + dx')(1 + dy') across its middle.
  Array area_factors(Mirror mirror) const;
  // A spline's pixel height and width, in metres.
  std::optional<std::array<double, 2>> pixel_size() const { return pixel_size_; }

 private:
  // A cubic B-spline surface.
  struct Surface {
    std::vector<double> x_knots;
    std::vector<double> y_knots;
    // y runs fastest.
    std::vector<double> coefficients;
  };

  void read_spline(const Array& numbers);
  // Where rows and columns are whole (edges) or half-way (middles).
  Displacement on_grid(bool row_edges, bool column_edges, Mirror mirror) const;

  Shape shape_;
  std::optional<Displacement> maps_;
  std::array<Surface, 2> surfaces_;
  std::optional<std::array<double, 2>> pixel_size_;
};

}  // namespace beamcl
