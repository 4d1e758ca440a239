#include "ptycho/model/noise.hpp"

#include <cmath>

namespace beamcl::ptycho {

double misfit_of_noise(double model) {
  if (model > 20) return 0.25 + 7 / (64 * model);
  double sum = 0, chance = std::exp(-model);
  for (int counts = 0; counts < 12 + 3 * model; chance *= model / ++counts)
    sum += chance * std::pow(std::sqrt(model) - std::sqrt(counts), 2);
  return sum;
}

}  // namespace beamcl::ptycho
