#include "tomo/views/warp.hpp"

#include <cmath>

#include "base/elements.hpp"
#include "kernels/tomo/tomo_warp.cl.hpp"

namespace beamcl::tomo {
namespace {

// Keys's cubic.
double cubic_weight(double distance) {
  const double d = std::abs(distance);
  return d < 1 ? (1.5 * d - 2.5) * d * d + 1 : ((-0.5 * d + 2.5) * d - 4) * d + 2;
}

}  // namespace

Warp Warp::of(const RotationAxis& axis, const Shape& frame, std::size_t views) {
  const double cosine = std::cos(axis.tilt), sine = std::sin(axis.tilt);
  return {{cosine - 1, -sine, sine, cosine - 1},
          {static_cast<double>(frame[0] - 1) / 2, axis.centre},
          axis.shifts.empty() ? std::vector<Shift>(views) : axis.shifts};
}

Warp Warp::binned(const Shape& bin) const {
  const auto down = static_cast<double>(bin[0]), across = static_cast<double>(bin[1]);
  Warp coarse{{turn[0], turn[1] * across / down, turn[2] * down / across, turn[3]},
              {(pivot[0] + 0.5) / down - 0.5, (pivot[1] + 0.5) / across - 0.5},
              shifts};
  for (Shift& shift : coarse.shifts) shift = {shift[0] / down, shift[1] / across};
  return coarse;
}

std::vector<double> warp_gold(std::span<const double> image, const Shape& frame, const Warp& warp,
                              std::size_t view, bool are_intensities) {
  const auto index = [&](std::size_t axis, double place) {
    return static_cast<std::size_t>(std::clamp(place, 0.0, static_cast<double>(frame[axis] - 1)));
  };
  std::vector<double> result(image.size());
  for (std::size_t pixel = 0; pixel < result.size(); ++pixel) {
    const std::size_t row = pixel / frame[1];
    const Shift own{static_cast<double>(row), static_cast<double>(pixel % frame[1])};
    Shift at{};
    for (std::size_t axis = 0; axis < 2; ++axis) {
      at[axis] = own[axis] + warp.turn[2 * axis] * (own[0] - warp.pivot[0]) +
                 warp.turn[2 * axis + 1] * (own[1] - warp.pivot[1]) + warp.shifts[view][axis];
    }
    double least = HUGE_VAL;
    for (int i = -1; i <= 2; ++i) {
      for (int j = -1; j <= 2; ++j) {
        const double y = std::floor(at[0]) + i, x = std::floor(at[1]) + j;
        const double value = image[index(0, y) * frame[1] + index(1, x)];
        result[pixel] += cubic_weight(y - at[0]) * cubic_weight(x - at[1]) * value;
        if ((i == 0 || i == 1) && (j == 0 || j == 1)) least = std::min(least, value);
      }
    }
    if (are_intensities) result[pixel] = std::max(result[pixel], least - std::abs(least) / 2);
  }
  return result;
}

Warper::Warper(Device& device, Shape frame, std::size_t views)
    : device_(&device),
      frame_(std::move(frame)),
      shifts_(device.allocate(views * sizeof(cl_float2))),
      kernel_(Program(device, {}, {kernels::tomo_warp}).kernel("warp")) {}

void Warper::set(const Warp& warp) {
  std::ranges::copy(warp.turn, turn_.begin());
  std::ranges::copy(warp.pivot, pivot_.begin());
  std::vector<float> shifts;
  for (const Shift& shift : warp.shifts) shifts.insert(shifts.end(), shift.begin(), shift.end());
  device_->write(shifts_, shifts);
}

void Warper::operator()(const Buffer& images, Range views, bool are_intensities, bool by_row,
                        const Buffer& results) {
  kernel_(Grid::covering(element_count(frame_), device_->group_size(256), views.count), images,
          frame_[0], frame_[1], turn_, pivot_, shifts_, views.first, are_intensities, by_row,
          results);
}

}  // namespace beamcl::tomo
