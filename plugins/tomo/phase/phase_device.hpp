#pragma once

#include "ops/fft/line_transform.hpp"
#include "tomo/problem.hpp"

namespace beamcl::tomo {

// Phase retrieval on one device, of up to `batch` projections at a time.
class PhaseWorker {
 public:
  PhaseWorker(Device& device, const Problem& problem, const PhaseModel& model, std::size_t batch);

  // The images hold `count` frames of each plane, and then room for as many. This gives the one
  // that holds the results, and for TIE sets the level that each must lose.
  std::size_t operator()(const std::vector<Buffer>& images, std::size_t count,
                         const Buffer& levels);

 private:
  struct Tables {
    Buffer down;
    Buffer across;
  };

  void divide(const Buffer& images, const Tables& tables, std::size_t count);

  Shape frame_;
  Shape padded_;
  std::size_t group_size_;
  // Rows forward, columns, rows back.
  std::vector<LineTransform> passes_;
  std::vector<Tables> divisors_;
  Buffer spectra_;
  Program program_;
  Kernel subtract_first_ = program_.kernel("subtract_first");
  Kernel phase_curvature_ = program_.kernel("phase_curvature");
  Kernel side_levels_ = program_.kernel("side_levels");
};

}  // namespace beamcl::tomo
