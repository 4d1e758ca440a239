#pragma once

#include <array>
#include <complex>
#include <string>

namespace beamcl {

struct BraggReflection {
  // From xraylib, with no thermal motion. Throws DataError if there is no such reflection.
  static BraggReflection of(const std::string& crystal, const std::array<int, 3>& indices,
                            double kev);

  // Of the lattice planes, in metres.
  double spacing;
  // Fourier terms of the susceptibility, for waves that go as exp(+ikz). The second is the root of
  // the product of those for h and -h.
  std::complex<double> chi_0;
  std::complex<double> chi_h;
};

}  // namespace beamcl
