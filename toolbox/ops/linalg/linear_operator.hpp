// Linear maps between vectors on one device. A vector is floats, and a complex number two of them.
#pragma once

#include "device/program.hpp"
#include "ranks/communicator.hpp"

namespace beamcl {

// Copies share their work space.
struct LinearOperator {
  // Enqueues. The buffers differ, and the first is left as it is.
  using Apply = std::function<void(const Buffer& from, const Buffer& to)>;

  // In floats.
  std::size_t inputs;
  std::size_t outputs;
  Apply forward;
  Apply adjoint;

  static LinearOperator self_adjoint(std::size_t floats, const Apply& apply) {
    return {floats, floats, apply, apply};
  }
  LinearOperator adjoint_operator() const { return {outputs, inputs, adjoint, forward}; }
};

// Arithmetic on vectors and operators. It must outlive the operators that it makes.
class Algebra {
 public:
  explicit Algebra(Device& device);

  Device& device() const { return device_; }
  // Throws DataError past 32-bit indices.
  Buffer zeros(std::size_t floats) const;
  // Enqueues result = a x + b y, over all of `result`, which may be x or y.
  void combine(const Buffer& result, double a, const Buffer& x, double b, const Buffer& y);
  // See kernels/ops/linalg/vectors.cl.
  void shrink_groups(const Buffer& image, const Buffer& split, const Buffer& multipliers,
                     std::size_t group, double threshold, double relaxation);

  // outer(inner(x))
  LinearOperator compose(const LinearOperator& outer, const LinearOperator& inner) const;
  // A^H A
  LinearOperator normal_of(const LinearOperator& a) const {
    return compose(a.adjoint_operator(), a);
  }
  // A + shift I, for a self-adjoint A.
  LinearOperator shifted(const LinearOperator& a, double shift);
  // Periodic backward differences, as in BART, along each of 1 to 3 axes of `count` images. Those
  // of one pixel lie together.
  LinearOperator differences(const Shape& shape, std::size_t count, bool is_complex) const;

  // Replaces each rank's vector by the sum over ranks. With several, it waits for the device.
  void sum_over(Communicator& ranks, const Buffer& vector);

 private:
  Device& device_;
  std::size_t group_size_;
  Program program_;
  Kernel combine_;
  Kernel shrink_groups_;
  std::vector<float> on_host_;
};

}  // namespace beamcl
