#include "ops/radon/radon_fourier.hpp"

#include <cmath>
#include <numbers>

#include "base/parallel.hpp"
#include "kernels/ops/radon/radon_slices.cl.hpp"

namespace beamcl {
namespace {

Array polar_points(const RadonGeometry& geometry) {
  const std::size_t length = geometry.padded();
  Array points(DType::float64, {geometry.angles.size(), length + 1, 2});
  double* const first = points.values<double>().data();
  parallel_each(geometry.angles.size(), [&](std::size_t view) {
    const double cosine = std::cos(geometry.angles[view]);
    const double sine = std::sin(geometry.angles[view]);
    double* point = first + 2 * view * (length + 1);
    for (std::size_t k = 0; k <= length; ++k) {
      const double radius =
          std::numbers::pi * (2 * static_cast<double>(k) / static_cast<double>(length) - 1);
      *point++ = -radius * sine;
      *point++ = radius * cosine;
    }
  });
  return points;
}

// Mode 0 is pixel size / 2, which for an even size is half a pixel from the axis.
std::vector<double> mode_shifts(const RadonGeometry& geometry) {
  std::vector<double> shifts = geometry.angles;
  for (double& shift : shifts)
    shift = geometry.size % 2 == 0 ? (std::cos(shift) - std::sin(shift)) / 2 : 0;
  return shifts;
}

// Two pairs share the cost of gridding's window, where memory is ample.
std::size_t slices_at_once(const Device& device, const RadonGeometry& geometry) {
  const std::size_t length = geometry.padded();
  const std::size_t pair_bytes = 8 * length * (2 * length + 2 * geometry.angles.size());
  return 8 * pair_bytes < device.free_memory() ? 4 : 2;
}

}  // namespace

FourierRadon::FourierRadon(Device& device, const RadonGeometry& geometry, const ViewFilter& filter,
                           std::size_t slices, double tolerance, NufftDesign::Types types)
    : pixels_(geometry.size * geometry.size),
      group_size_(device.group_size(256)),
      batch_(slices_at_once(device, geometry)),
      nufft_(device, {{{geometry.size, geometry.size}}, types, tolerance, batch_ / 2},
             polar_points(geometry).values<double>()),
      spectra_(device.allocate(batch_ / 2 * geometry.angles.size() * (geometry.padded() + 1) *
                               sizeof(cl_float2))),
      images_(device.allocate(batch_ * pixels_ * sizeof(float))),
      program_(device, {}, {kernels::radon_slices}),
      pack_(program_.kernel("pack_slices")),
      unpack_(program_.kernel("unpack_slices")) {
  const std::vector<double> shifts = mode_shifts(geometry);
  if (types != NufftDesign::Types::second) {
    to_spectra_.emplace(device, geometry, filter, shifts, LineTransform::Kind::forward, batch_,
                        slices);
  }
  if (types != NufftDesign::Types::first) {
    from_spectra_.emplace(device, geometry, filter, shifts, LineTransform::Kind::inverse, batch_,
                          slices);
  }
}

void FourierRadon::set_centres(const Centres& centres) {
  if (to_spectra_) to_spectra_->set_centres(centres, 0);
  if (from_spectra_) from_spectra_->set_centres(centres, 0);
}

void FourierRadon::back_project(const Buffer& sinograms, const Buffer& slices, Range numbers) {
  for (std::size_t first = 0; first < numbers.count; first += batch_) {
    const Range part{first, std::min(batch_, numbers.count - first)};
    const std::size_t pairs = ceil_div(part.count, 2);
    to_spectra_.value()(sinograms, spectra_, part, numbers.first, {});
    nufft_.type1(spectra_, images_, pairs);
    unpack_(Grid::covering(pixels_, group_size_, pairs), images_, slices, pixels_, first,
            part.count);
  }
}

void FourierRadon::project(const Buffer& slices, const Buffer& sinograms, Range numbers) {
  for (std::size_t first = 0; first < numbers.count; first += batch_) {
    const Range part{first, std::min(batch_, numbers.count - first)};
    const std::size_t pairs = ceil_div(part.count, 2);
    pack_(Grid::covering(pixels_, group_size_, pairs), images_, slices, pixels_, first, part.count);
    nufft_.type2(images_, spectra_, pairs);
    from_spectra_.value()(sinograms, spectra_, part, numbers.first, {});
  }
}

}  // namespace beamcl
