// The fast Radon transform and its adjoint. A view's spectrum is a line through the slice's, so
// both are a row of FFTs and a NUFFT on a polar grid.
#pragma once

#include "ops/nufft/nufft.hpp"
#include "ops/radon/radon_rows.hpp"

namespace beamcl {

class FourierRadon final : public BackProjector {
 public:
  // The first type of NUFFT is for back_project(), and the second for project().
  FourierRadon(Device& device, const RadonGeometry& geometry, const ViewFilter& filter,
               std::size_t slices, double tolerance, NufftDesign::Types types);

  void set_centres(const Centres& centres) override;
  void back_project(const Buffer& sinograms, const Buffer& slices, Range numbers) override;
  // With no edge padding, the adjoint of that.
  void project(const Buffer& slices, const Buffer& sinograms, Range numbers);

 private:
  std::size_t pixels_;
  std::size_t group_size_;
  std::size_t batch_;
  Nufft nufft_;
  Buffer spectra_;
  Buffer images_;
  Program program_;
  Kernel pack_;
  Kernel unpack_;
  std::optional<RadonRows> to_spectra_;
  std::optional<RadonRows> from_spectra_;
};

}  // namespace beamcl
