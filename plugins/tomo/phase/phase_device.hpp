#pragma once

#include "ops/fft/line_transform.hpp"
#include "tomo/engines/normaliser.hpp"
#include "tomo/problem.hpp"

namespace beamcl::tomo {

// Phase retrieval on one device, of up to `batch` projections at a time.
class PhaseWorker {
 public:
  PhaseWorker(Device& device, const Problem& problem, const PhaseModel& model, std::size_t batch);

  // One for each plane.
  std::vector<Normaliser>& normalisers() { return normalisers_; }
  // From `count` whole frames of each plane in turn, to the chosen rows.
  void operator()(const Buffer& raw, std::size_t count, const Buffer& results);

 private:
  struct Tables {
    Buffer down;
    Buffer across;
  };

  void divide(const Buffer& images, const Tables& tables, std::size_t count);

  Shape frame_;
  Range rows_;
  Shape padded_;
  std::size_t group_size_;
  std::vector<Normaliser> normalisers_;
  // Rows forward, columns, rows back.
  std::vector<LineTransform> passes_;
  std::vector<Tables> divisors_;
  std::vector<Buffer> images_;
  Buffer spectra_;
  Buffer levels_;
  Program program_;
  Kernel subtract_first_ = program_.kernel("subtract_first");
  Kernel phase_curvature_ = program_.kernel("phase_curvature");
  Kernel side_levels_ = program_.kernel("side_levels");
  Kernel keep_rows_ = program_.kernel("keep_rows");
};

}  // namespace beamcl::tomo
