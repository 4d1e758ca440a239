// What the gold code and a device share. A stands for all coils' F S_c, in scaled units.
#pragma once

#include "mri/problem.hpp"
#include "ops/linalg/solvers_gold.hpp"
#include "ranks/communicator.hpp"

namespace beamcl::mri {

// Each rank's has some coils, and all of the image. Every rank makes the same calls.
class Engine {
 public:
  virtual ~Engine() = default;

  // Takes all coils' samples, complex64, to be divided by `scale`. Estimates the sensitivities if
  // there are none, and finds b = A^H y; for gridding, with the density weights on y.
  virtual void load(Communicator& ranks, const Array& kspace, double scale) = 0;
  // The rms of the image after one step of conjugate gradients.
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

std::unique_ptr<Algorithm> make_reconstruction(const Runtime& runtime, Problem problem);

}  // namespace beamcl::mri
