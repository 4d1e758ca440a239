#include "ptycho/data/raster.hpp"

#include <cmath>

#include "base/elements.hpp"
#include "base/text.hpp"

namespace beamcl::ptycho {

Arrays as_lists(Arrays inputs) {
  for (auto& [name, array] : inputs) {
    const Shape& shape = array.shape();
    if (shape.size() == 4 && (name == "frames" || name == "mask" || name == "dark"))
      array = array.reshaped({shape[0] * shape[1], shape[2], shape[3]});
    else if (shape.size() == 3 && name == "positions")
      array = array.reshaped({shape[0] * shape[1], shape[2]});
  }
  return inputs;
}

Array raster_positions(const Shape& frames, const Numbers& given) {
  const bool has_raster = frames.size() == 4;
  const std::size_t count = frames.empty() ? 0 : frames[0] * (has_raster ? frames[1] : 1);
  const auto side = static_cast<std::size_t>(std::llround(std::sqrt(count)));
  const Shape raster = !given.empty() ? whole_numbers(given, "scan_shape")
                       : has_raster   ? Shape{frames[0], frames[1]}
                                      : Shape{side, side};
  if (raster[0] * raster[1] != count) {
    given.empty()
        ? fail<DataError>("there are {} frames, which is no square raster; give scan_shape", count)
        : fail<DataError>("scan_shape is {}, but there are {} frames", shape_text(raster), count);
  }
  Numbers places;
  for (std::size_t frame = 0; frame < count; ++frame) {
    for (const std::size_t index : {frame / raster[1], frame % raster[1]})
      places.push_back(static_cast<double>(index));
  }
  return to_array(places, {count, 2});
}

}  // namespace beamcl::ptycho
