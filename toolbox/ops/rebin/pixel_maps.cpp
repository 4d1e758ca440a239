#include "ops/rebin/pixel_maps.hpp"

#include "base/elements.hpp"
#include "base/text.hpp"

namespace beamcl {
namespace {

ArrayFrames stack_of(const Arrays& inputs, const std::string& name, const Shape& shape,
                     bool may_be_several) {
  ArrayFrames stack(inputs.at(name), name);
  if (stack.shape() != shape || (stack.count() > 1 && !may_be_several)) {
    fail<DataError>("{} has the shape {}, but the frames have {}", name,
                    shape_text(inputs.at(name).shape()), shape_text(shape));
  }
  return stack;
}

}  // namespace

Array image_of(const Arrays& inputs, const std::string& name, const Shape& shape) {
  return slice(*stack_of(inputs, name, shape, false).array(), 0).converted(DType::float64);
}

Array mean_image_of(const Arrays& inputs, const std::string& name, const Shape& shape,
                    const PixelValidity& valid) {
  const ArrayFrames stack = stack_of(inputs, name, shape, true);
  Array mean(DType::float64, shape);
  const auto sums = mean.values<double>();
  std::vector<std::uint32_t> counts(sums.size());
  with_element_type(stack.dtype(), [&]<class T>(T) {
    if constexpr (std::is_arithmetic_v<T>) {
      const auto range = valid.range<PixelOnDevice<T>>();
      const T* raw = stack.array()->values<T>().data();
      for (std::size_t frame = 0; frame < stack.count(); ++frame) {
        for (std::size_t i = 0; i < sums.size(); ++i, ++raw) {
          if (!range.holds(static_cast<PixelOnDevice<T>>(*raw))) continue;
          sums[i] += static_cast<double>(*raw);
          ++counts[i];
        }
      }
    }
  });
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] = counts[i] > 0 ? sums[i] / counts[i] : NAN;
  return mean;
}

Array mask_among(const Arrays& inputs, const Shape& shape) {
  Array mask(DType::uint8, shape);
  if (!inputs.contains("mask")) return mask;
  const Array given = *stack_of(inputs, "mask", shape, false).array();
  with_element_type(given.dtype(), [&]<class T>(T) {
    const auto values = given.values<T>();
    std::transform(values.begin(), values.end(), mask.values<std::uint8_t>().begin(),
                   [](T value) { return value != T{}; });
  });
  return mask;
}

}  // namespace beamcl
