// What the gold code and a device share. A stands for all coils' F S_c, in scaled units.
#pragma once

#include "communicator.hpp"
#include "problem.hpp"
#include "solvers_gold.hpp"

namespace beamcl::mri {

// Each rank's has some coils, and all of the image. Every rank makes the same calls.
class Engine {
 public:
  virtual ~Engine() = default;

  // Takes all coils' samples, complex64, to be divided by `scale`. Estimates the sensitivities if
  // there are none, and finds b = A^H y; for gridding, with the density weights on y.
  virtual void load(Communicator& ranks, const Array& kspace, double scale) = 0;
  // The rms of the best multiple of b: a first guess at the image's.
  virtual double typical_value() = 0;
  // By conjugate gradients if the weight is 0.
  virtual void start(const AdmmSettings& settings) = 0;
  virtual void iterate() = 0;
  // For gridding, b.
  virtual Array image() = 0;
  virtual Array own_sensitivities() = 0;
};

// The problem must outlive them.
std::unique_ptr<Engine> make_gold_engine(const Problem& problem, double l2);
std::unique_ptr<Engine> make_device_engine(Device& device, const Problem& problem, double l2,
                                           Range coils);

std::unique_ptr<Algorithm> make_reconstruction(const Devices& devices, Problem problem);

// Given b and the normal operator's result for it.
template <class Vector>
double rms_of_best_multiple(const Vector& b, const Vector& normal_b) {
  double power = 0;
  double curvature = 0;
  for (std::size_t i = 0; i < b.size(); ++i) {
    const double real = b[i].real();
    const double imaginary = b[i].imag();
    power += real * real + imaginary * imaginary;
    curvature += real * normal_b[i].real() + imaginary * normal_b[i].imag();
  }
  return curvature > 0 ? power / curvature * std::sqrt(power / static_cast<double>(b.size())) : 1;
}

}  // namespace beamcl::mri
