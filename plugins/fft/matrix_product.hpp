#pragma once

#include "device/program.hpp"
#include "fft/problem.hpp"

namespace beamcl::fft {

// Some rows of one axis's DFT matrix. The sums must start as zeros.
class MatrixProduct {
 public:
  MatrixProduct(Device& device, const Program& program, const Problem& problem, std::size_t axis,
                Range results);
  static Program build(Device& device, const Problem& problem);

  // sums (outer, results, inner) += these columns x values (outer, columns, inner)
  void add(const Buffer& values, std::size_t outer, Range columns, std::size_t inner,
           const Buffer& sums);
  // With the rows of an axis dealt into classes by their remainder, each class's spectrum is
  // (period, inner). It adds the part of these classes.
  void add_classes(const Buffer& spectra, Range classes, std::size_t period, std::size_t inner,
                   const Buffer& sums);

 private:
  Device* device_;
  Range results_;
  std::size_t length_;
  bool inverse_;
  Buffer turns_;
  Buffer growth_;
  Kernel multiply_;
  Kernel adjust_;
};

}  // namespace beamcl::fft
