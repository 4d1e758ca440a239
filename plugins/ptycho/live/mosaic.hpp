// The picture of a growing scan, into which each round blends the patch that it has solved.
#pragma once

#include "beamcl/plugin.hpp"
#include "ptycho/model/state.hpp"

namespace beamcl::ptycho {

// Its tiles never change, but are replaced. So neither a round nor a copy, which another thread may
// save, costs more as the scan grows.
class Mosaic {
 public:
  // Origins are the positions of first pixels, and differ from the first by whole pixels.
  Mosaic(const State& first, const Array& coverage);

  // Ground that has had no light takes the mean of the rest.
  Array patch(const RowColumn& origin, const Shape& shape) const;
  // The patch may differ from the mosaic by a factor, which is taken out of it. Gives that factor.
  std::complex<float> blend(const RowColumn& origin, const Array& object, const Array& coverage);

  // Every so many pixels of the part that has patches, as "object" and "coverage", with "origin".
  // It leaves the pool of threads to the rounds.
  Arrays images(std::size_t stride) const;
  std::size_t longest_side() const;

 private:
  // In pixels from the first origin.
  struct Box {
    Box joined_with(const Box& other) const;
    std::size_t length(std::size_t axis) const {
      return static_cast<std::size_t>(end[axis] - first[axis]);
    }

    std::array<std::ptrdiff_t, 2> first, end;
  };
  struct Pixels {
    explicit Pixels(const Shape& shape)
        : object(DType::complex64, shape), coverage(DType::float32, shape) {}

    Array object, coverage;
  };
  using Corner = std::array<std::ptrdiff_t, 2>;
  struct Tile;

  Box box_of(const RowColumn& origin, const Shape& shape) const;
  static std::vector<Corner> tiles_under(const Box& box);
  void read_tile(const Corner& corner, const Box& box, std::size_t stride, Pixels& target) const;
  Pixels read(const Box& box) const;
  void write(const Box& box, const Array& object, const Array& coverage);

  RowColumn origin_;
  Box used_;
  std::map<Corner, std::shared_ptr<const Tile>> tiles_;
};

}  // namespace beamcl::ptycho
