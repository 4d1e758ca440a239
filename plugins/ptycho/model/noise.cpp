#include "ptycho/model/noise.hpp"

#include <cmath>

namespace beamcl::ptycho {

double misfit_of_noise(double model) {
  if (model > 20) return 0.25 + 7 / (64 * model);
  const int terms = 12 + static_cast<int>(3 * model);
  double sum = 0, chance = std::exp(-model);
  for (int counts = 0; counts < terms; ++counts) {
    sum += chance * std::pow(std::sqrt(model) - std::sqrt(counts), 2);
    chance *= model / (counts + 1);
  }
  return sum;
}

}  // namespace beamcl::ptycho
