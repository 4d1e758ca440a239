#include "io/series/series_arrays.hpp"

namespace beamcl {

FrameStack stack_of(const ImageSeries& series) {
  return {{series.runs.begin(), series.runs.end()}, series.count() == 1};
}

SeriesFrame first_good_frame(const FrameStack& stack) {
  std::size_t index = 0;
  for (const auto& run : stack.runs) {
    for (std::size_t frame = 0; frame < run->count(); ++frame, ++index) {
      try {
        return {index, read_frame(*run, frame)};
      } catch (const Error&) {
        continue;
      }
    }
  }
  return {0, read_frame(*stack.runs.at(0), 0)};
}

}  // namespace beamcl
