#include "azint/frame_inputs.hpp"

#include <algorithm>
#include <cmath>

#include "base/elements.hpp"
#include "base/fields.hpp"

namespace beamcl::azint {
namespace {

void check_variances(const FrameSource& variances, std::size_t frames, const Shape& shape) {
  if (variances.shape() != shape) {
    fail<DataError>("variance has the shape {}, but the frames have {}",
                    shape_text(variances.shape()), shape_text(shape));
  }
  if (variances.count() != 1 && variances.count() != frames) {
    fail<DataError>("variance: expected one image, or one for each of the {} frames; found {}",
                    frames, variances.count());
  }
}

}  // namespace

Data with_flat_stacks(Data data) {
  if (!data.arrays.contains("frames")) return data;
  const std::size_t axes = data.arrays.at("frames").shape().size();
  for (const char* name : {"frames", "variance"}) {
    if (axes <= 3 || !data.arrays.contains(name)) continue;
    Array& stack = data.arrays.at(name);
    const Shape shape = stack.shape();
    if (shape.size() != axes) continue;
    stack = stack.reshaped(
        {element_count({shape.begin(), shape.end() - 2}), shape[axes - 2], shape[axes - 1]});
  }
  return data;
}

Shape scan_shape_of(const Numbers& given, const Data& data) {
  Shape shape = whole_numbers(given, "scan_shape");
  const std::size_t frames = with_flat_stacks(data).frames("frames").count();
  if (!shape.empty() && element_count(shape) != frames) {
    fail<UsageError>("scan_shape: {} needs {} frames, but there are {}", shape_text(shape),
                     element_count(shape), frames);
  }
  if (!shape.empty() || !data.arrays.contains("frames")) return shape;
  const Shape& own = data.arrays.at("frames").shape();
  return own.size() > 3 ? Shape(own.begin(), own.end() - 2) : Shape();
}

Numbers monitor_values(const Data& data, std::size_t frames, const Log& log) {
  if (!data.contains("monitor")) return {};
  const Array& monitor = data.arrays.at("monitor");
  if (monitor.size() != frames) {
    fail<DataError>("monitor: expected one value for each of the {} frames, found {}", frames,
                    monitor.size());
  }
  auto values = to_vector<double>(monitor);
  const auto unusable = std::find_if_not(values.begin(), values.end(),
                                         [](double value) { return std::isnormal(value); });
  if (unusable != values.end()) {
    log.warn("the monitor is {} for frame {}; the bins of such frames are empty", *unusable,
             unusable - values.begin());
  }
  return values;
}

SharedFrames variances_of(const Data& data, const FrameStack& frames) {
  if (!data.contains("variance")) return nullptr;
  const FrameStack variances = data.frames("variance");
  if (variances.runs.size() > 1) throw DataError("variance: expected images of one type");
  check_variances(*variances.runs[0], frames.count(), frames.runs[0]->shape());
  return variances.runs[0];
}

}  // namespace beamcl::azint
