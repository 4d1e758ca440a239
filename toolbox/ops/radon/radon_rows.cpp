#include "ops/radon/radon_rows.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/ops/radon/radon_rows.cl.hpp"

namespace beamcl {

RadonRows::RadonRows(Device& device, const RadonGeometry& geometry, const ViewFilter& filter,
                     const std::vector<double>& view_shifts, LineTransform::Kind kind,
                     std::size_t batch, std::size_t slices)
    : device_(&device),
      views_(geometry.angles.size()),
      columns_(geometry.columns),
      length_(geometry.padded()),
      weights_(
          device.allocate_copy(std::vector<float>(filter.weights.begin(), filter.weights.end()))),
      view_shifts_(device.allocate_copy(as_fractions(view_shifts, 0))),
      slice_shifts_(device.allocate(slices * sizeof(cl_uint))),
      transform_(
          device,
          {.name = "filter_views",
           .kind = kind,
           .length = length_,
           .most_lines = views_ * ceil_div(batch, 2),
           .ends = {kernels::radon_rows},
           .defines = {{"EDGE_PADDING", filter.edge_padding},
                       {"SLICES", macro(kind == LineTransform::Kind::filter ? batch : 0)}}}) {
  std::vector<float> responses(filter.response.begin(), filter.response.end());
  for (float& response : responses) response /= static_cast<float>(length_);
  responses.back() /= 2;
  responses_ = device.allocate_copy(responses);
}

std::vector<cl_uint> RadonRows::as_fractions(const std::vector<double>& shifts,
                                             double common) const {
  std::vector<cl_uint> fractions;
  fractions.reserve(shifts.size());
  for (const double shift : shifts) {
    fractions.push_back(
        std::llround(std::ldexp((shift - common) / static_cast<double>(length_), 32)));
  }
  return fractions;
}

void RadonRows::set_centres(const Centres& centres, double target) {
  shifts_differ_ =
      std::ranges::any_of(centres.of_slices, [&](double own) { return own != centres.common; });
  device_->write(slice_shifts_, as_fractions(centres.of_slices, target));
}

void RadonRows::operator()(const Buffer& sinograms, const Buffer& transformed, Range part,
                           std::size_t first_slice, Window window) {
  for (const int pass : shifts_differ_ ? std::vector{1, 2} : std::vector{0}) {
    transform_(views_ * ceil_div(part.count, 2), sinograms, transformed, responses_, weights_,
               view_shifts_, slice_shifts_, views_, columns_, part.first, first_slice + part.first,
               part.count, pass, window.origin, window.span);
  }
}

}  // namespace beamcl
