#include "ptycho/files/detector_window.hpp"

#include "base/elements.hpp"
#include "ptycho/data/counts.hpp"

namespace beamcl::ptycho {

DetectorWindow::DetectorWindow(Shape detector, Shape size, const RowColumn& centre, std::size_t bin)
    : detector_(std::move(detector)), size_(std::move(size)), bin_(bin) {
  for (std::size_t axis = 0; axis < 2; ++axis) {
    if (size_[axis] < bin)
      fail<UsageError>("--bin: {} is more than the frames' {} pixels", bin, size_[axis]);
    const std::size_t before = shape()[axis] / 2 * bin;
    corner_[axis] = std::lround(centre[axis] - static_cast<double>(bin - 1) / 2) -
                    static_cast<std::ptrdiff_t>(before);
  }
}

DType DetectorWindow::type_for(DType frames) const {
  if (bin_ == 1 || frames == DType::float64) return frames;
  return element_bytes(frames) <= 2 ? DType::uint32 : DType::float32;
}

template <class T, class IsGood>
double DetectorWindow::sum_of(std::span<const T> frame, std::size_t bin,
                              const IsGood& is_good) const {
  const std::size_t columns = size_[1] / bin_;
  const std::size_t top = bin / columns * bin_ + corner_[0];
  const std::size_t left = bin % columns * bin_ + corner_[1];
  double sum = 0;
  for (std::size_t row = top; row != top + bin_; ++row) {
    for (std::size_t column = left; column != left + bin_; ++column) {
      if (row >= detector_[0] || column >= detector_[1] ||
          !is_good(frame[row * detector_[1] + column]))
        return NAN;
      sum += static_cast<double>(frame[row * detector_[1] + column]);
    }
  }
  return sum;
}

void DetectorWindow::cut_frame(const Array& frame, Array target) const {
  Numbers sums(target.size());
  with_element_type(frame.dtype(), [&]<class T>(T) {
    if constexpr (std::is_arithmetic_v<T>) {
      const auto values = frame.values<T>();
      const auto is_good = [&](T value) {
        return is_count(value) && static_cast<double>(value) < saturation;
      };
      for (std::size_t i = 0; i < sums.size(); ++i) sums[i] = sum_of(values, i, is_good);
    }
  });
  with_element_type(target.dtype(), [&]<class T>(T) {
    if constexpr (std::is_arithmetic_v<T>) {
      const T gap = std::is_floating_point_v<T> ? T(-1) : std::numeric_limits<T>::max();
      std::ranges::transform(sums, target.values<T>().begin(), [&](double sum) {
        return std::isnan(sum) ? gap : static_cast<T>(sum);
      });
    }
  });
}

Array DetectorWindow::cut(const Array& frames) const {
  const Array all = frames.converted(DType::float64);
  Shape result = frames.shape();
  std::ranges::copy(shape(), result.end() - 2);
  Array sums(DType::float64, result);
  const std::size_t bins = element_count(shape());
  const std::size_t pixels = element_count(detector_);
  for (std::size_t i = 0; i < sums.size(); ++i) {
    sums.values<double>()[i] = sum_of(all.values<double>().subspan(i / bins * pixels, pixels),
                                      i % bins, [](double) { return true; });
  }
  return sums;
}

}  // namespace beamcl::ptycho
