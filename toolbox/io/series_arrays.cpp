#include "series_arrays.hpp"

#include "elements.hpp"
#include "parallel.hpp"

namespace beamcl {

Array read_whole_series(const ImageSeries& series) {
  const FrameSource& run = *series.runs.at(0);
  if (series.runs.size() > 1) {
    fail<DataError>("{} is {}, but {} is {}; one array has one type", run.name(0),
                    dtype_name(run.dtype()), series.runs[1]->name(0),
                    dtype_name(series.runs[1]->dtype()));
  }
  Array stack(run.dtype(), {run.count(), run.shape()[0], run.shape()[1]});
  parallel_each(run.count(),
                [&](std::size_t frame) { run.read(frame, slice(stack, frame).data()); });
  return run.count() == 1 ? slice(stack, 0) : stack;
}

SeriesFrame first_good_frame(const ImageSeries& series) {
  std::size_t index = 0;
  for (const auto& run : series.runs) {
    for (std::size_t frame = 0; frame < run->count(); ++frame, ++index) {
      try {
        return {index, read_frame(*run, frame)};
      } catch (const Error&) {
        continue;
      }
    }
  }
  return {0, read_frame(*series.runs.at(0), 0)};
}

}  // namespace beamcl
