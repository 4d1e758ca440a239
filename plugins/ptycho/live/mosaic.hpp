// The picture of a growing scan, into which each round blends the patch that it has solved.
#pragma once

#include "beamcl/plugin.hpp"
#include "ptycho/model/state.hpp"

namespace beamcl::ptycho {

class Mosaic {
 public:
  // Origins are the positions of first pixels, and differ from the first by whole pixels.
  Mosaic(const State& first, const Array& coverage);

  // Ground that has had no light takes the mean of the rest.
  Array patch(const RowColumn& origin, const Shape& shape);
  // The patch may differ from the mosaic by a factor, which is taken out of it. Gives that factor.
  std::complex<float> blend(const RowColumn& origin, const Array& object, const Array& coverage);

  // Every so many pixels of the part that has patches, as "object" and "coverage", with "origin".
  Arrays images(std::size_t stride) const;
  std::size_t longest_side() const;

 private:
  // In pixels from the first origin.
  struct Box {
    bool holds(const Box& other) const;
    Box joined_with(const Box& other) const;
    std::size_t length(std::size_t axis) const {
      return static_cast<std::size_t>(end[axis] - first[axis]);
    }

    std::array<std::ptrdiff_t, 2> first, end;
  };

  Box box_of(const RowColumn& origin, const Shape& shape) const;
  std::size_t index_of(const Box& box, std::size_t row) const;
  void make_room(const Box& box);

  RowColumn origin_;
  Box used_, stored_;
  Array object_, coverage_;
};

}  // namespace beamcl::ptycho
