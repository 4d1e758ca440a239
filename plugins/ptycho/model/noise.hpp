#pragma once

namespace beamcl::ptycho {

// The mean of (sqrt(model) - sqrt(counts))^2, where the counts are Poisson's with that mean.
double misfit_of_noise(double model);

}  // namespace beamcl::ptycho
