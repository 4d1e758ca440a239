// Takes one of the results row by row, to a sink or into memory, in the type that `bits` asks for.
#pragma once

#include "tomo/reconstruction.hpp"

namespace beamcl::tomo {

class Delivery {
 public:
  struct Design {
    std::string name;
    std::size_t rows;
    Shape shape;
    std::size_t bits;
    // Empty for the extremes, which are known only at the end.
    Numbers value_range;
  };

  Delivery(Design design, Sink* sink, FrameSpool::Place place);

  void take(Range rows, const Array& images);
  // Adds the range of whole numbers to the result, and without a sink the array.
  void finish(Result& result);

 private:
  void begin();
  void pass_on(Range rows, const Array& images);

  Design design_;
  Sink* sink_;
  FrameSpool::Place place_;
  bool waits_;
  std::array<double, 2> range_{HUGE_VAL, -HUGE_VAL};
  std::size_t waiting_rows_ = 0;
  std::unique_ptr<FrameSpool> waiting_;
  Array kept_;
};

}  // namespace beamcl::tomo
