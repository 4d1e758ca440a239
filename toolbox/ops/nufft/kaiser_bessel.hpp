// The window of gridding, and the error that it leaves.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace beamcl {

// I0(beta sqrt(u)) - 1 with u = 1 - (2 d / width)^2, scaled to a peak of 1. It is held as kernels
// evaluate it, u q(u)^power with a short polynomial q, and its spectrum is that form's own.
class KaiserBessel {
 public:
  struct Form {
    std::size_t degree;
    // The power is 2^squarings.
    int squarings;
  };

  KaiserBessel(std::size_t width, double beta, Form form);
  // The beta of least aliasing up to `band` cycles a cell, in the cheapest form that keeps it so.
  static KaiserBessel best(std::size_t width, double band);

  std::size_t width() const { return width_; }
  // At a distance in cells.
  double operator()(double distance) const;
  // At a frequency in cycles a cell.
  double spectrum(double frequency) const;
  // The rms relative error of one axis, over all places in a cell and modes up to `band`.
  double aliasing(double band, std::size_t modes) const;
  // The rms factor by which dividing by the spectrum raises rounding errors.
  double noise_gain(double band) const;
  // What kernels/ops/nufft/gridding.cl needs of it.
  std::string macros() const;

 private:
  struct Node {
    double distance;
    double weighted_value;
  };

  std::size_t width_;
  int squarings_;
  // Of q, from the constant on.
  std::vector<double> coefficients_;
  std::vector<Node> nodes_;
};

}  // namespace beamcl
