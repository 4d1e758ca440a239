#include "ptycho/model/multislice/blur.hpp"

#include <cmath>
#include <numeric>

namespace beamcl::ptycho {

Numbers blur_weights(double sigma) {
  const auto reach = static_cast<int>(std::ceil(3.5 * sigma));
  Numbers weights;
  for (int d = -reach; d <= reach; ++d) weights.push_back(std::exp(-d * d / (2 * sigma * sigma)));
  const double sum = std::reduce(weights.begin(), weights.end());
  for (double& weight : weights) weight /= sum;
  return weights;
}

Numbers blurred(Numbers frame, std::size_t columns, double sigma) {
  if (sigma == 0) return frame;
  const Numbers weights = blur_weights(sigma);
  for (const auto& [step, length] : {std::pair(columns, frame.size() / columns), {1, columns}}) {
    const Numbers before = frame;
    for (std::size_t pixel = 0; pixel < frame.size(); ++pixel) {
      frame[pixel] = 0;
      for (std::size_t i = 0; i < weights.size(); ++i) {
        // Negative offsets wrap round, as unsigned numbers do.
        const std::size_t offset = i - weights.size() / 2;
        if (pixel / step % length + offset < length)
          frame[pixel] += weights[i] * before[pixel + offset * step];
      }
    }
  }
  return frame;
}

}  // namespace beamcl::ptycho
