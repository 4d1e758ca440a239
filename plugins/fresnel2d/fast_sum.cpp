#include "fresnel2d/fast_sum.hpp"

#include <cstring>

#include "base/avx2_dispatch.hpp"
#include "base/double_double.hpp"
#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "kernels/fresnel2d/fresnel_fast.cl.hpp"
#include "kernels/ops/optics/expansion.cl.hpp"

namespace beamcl::fresnel2d {
namespace {

// One ray's wave over a lattice of pixels.
class Wave {
 public:
  Wave(const Problem& problem, const Numbers& z, std::span<const double> ray)
      : problem_(problem), z_(z), ray_(ray), middle_{problem.x.size() / 2, z.size() / 2} {}

  Complex at_middle() const { return falloff(middle_) * phasor({turns(middle_)}); }

  // Turns from the middle pixel to the next, along x and along z.
  std::array<double, 2> steps() const {
    const auto pitch = [](const Numbers& places) {
      return (places.back() - places.front()) /
             std::max(static_cast<double>(places.size()) - 1, 1.0);
    };
    const auto [dx, dz] = offset(middle_);
    const double rate = ray_[wavenumber] / (ray_[depth] * std::sqrt(1 + u(middle_)));
    return {rate * dx * pitch(problem_.x), rate * dz * pitch(z_)};
  }

  using Pixel = std::array<std::size_t, 2>;

  // The wave over its plane wave through the middle pixel.
  Complex curvature(Pixel pixel) const {
    double plane = turns(middle_);
    for (std::size_t axis = 0; axis < 2; ++axis) {
      plane +=
          steps()[axis] * (static_cast<double>(pixel[axis]) - static_cast<double>(middle_[axis]));
    }
    return falloff(pixel) / falloff(middle_) * phasor({turns(pixel) - plane});
  }

 private:
  std::array<double, 2> offset(Pixel pixel) const {
    return {problem_.x[pixel[0]] - ray_[along_x], z_[pixel[1]] - ray_[along_z]};
  }
  double u(Pixel pixel) const {
    const auto [dx, dz] = offset(pixel);
    return (dx * dx + dz * dz) / (ray_[depth] * ray_[depth]);
  }
  double turns(Pixel pixel) const { return ray_[wavenumber] * ray_[depth] * excess(u(pixel)); }
  double falloff(Pixel pixel) const { return problem_.falloff(ray_, u(pixel)); }

  const Problem& problem_;
  const Numbers& z_;
  std::span<const double> ray_;
  Pixel middle_;
};

// Each ray's steps along z and x, in radians.
LargeVector<double> find_points(const Problem& problem, const Numbers& z) {
  LargeVector<double> radians(2 * problem.rays.size());
  parallel_pieces(problem.rays.size(), 16384, [&](Range part) {
    with_avx2([&] {
      for (std::size_t i = part.first; i < part.end(); ++i) {
        const auto steps = Wave(problem, z, problem.rays[i].values).steps();
        for (std::size_t axis = 0; axis < 2; ++axis) {
          radians[2 * i + 1 - axis] = 2 * std::numbers::pi * (steps[axis] - std::rint(steps[axis]));
        }
      }
    });
  });
  return radians;
}

// As kernels/fresnel2d/fresnel_fast.cl has them.
Buffer upload_nodes(const DeviceRays& rays, const Numbers& z, const ChebyshevExpansion& expansion) {
  const std::size_t pitch = rays.record_bytes() / sizeof(double) + 2;
  Numbers words(expansion.terms() * pitch);
  for (std::size_t term = 0; term < expansion.terms(); ++term) {
    Ray node{};
    std::ranges::copy(expansion.node(term), node.values.begin());
    const Wave wave(rays.problem, z, node.values);
    node.amplitude[0] = 1.0 / wave.at_middle();
    rays.encode(node, 1, &words[term * pitch]);
    for (std::size_t axis = 0; axis < 2; ++axis) {
      words[(term + 1) * pitch - 2 + axis] = rays.precision.stored(wave.steps()[axis]);
    }
  }
  return rays.device.allocate_copy(words);
}

}  // namespace

std::optional<ChebyshevExpansion> expand_curvature(const Problem& problem, const Numbers& z) {
  // The corners, the middles of the edges, and the middle.
  const auto curvature = [&](const Numbers& ray, std::size_t probe) {
    return Wave(problem, z, ray)
        .curvature({probe % 3 * (problem.x.size() - 1) / 2, probe / 3 * (z.size() - 1) / 2});
  };
  return ChebyshevExpansion::fit(problem.box, 9, curvature, problem.options.tolerance / 2);
}

FastSum::FastSum(const DeviceRays& rays, const Numbers& z, const ChebyshevExpansion& expansion)
    : rays_(rays),
      rows_(z.size()),
      terms_(expansion.terms()),
      x_(rays.precision.upload(rays.device, rays.problem.x)),
      z_(rays.precision.upload(rays.device, z)),
      nodes_(upload_nodes(rays, z, expansion)) {
  const Problem& problem = rays.problem;
  const auto [dtype, tolerance] = rays.precision.transform_accuracy(problem.rays.extent().sizes);
  const bool in_double = dtype == DType::complex128;
  values_ = rays.device.allocate(problem.rays.size() * element_bytes(dtype));
  modes_ = rays.device.allocate(rows_ * problem.x.size() * element_bytes(dtype));
  weights_ = expansion.upload(
      rays.device, problem.rays.size(), in_double,
      [&](std::size_t ray, std::size_t axis) { return problem.rays.value(ray, axis); });
  const auto points = find_points(problem, z);
  nufft_.emplace(rays.device,
                 NufftDesign{.modes = {{rows_, problem.x.size()}},
                             .types = NufftDesign::Types::first,
                             .tolerance = tolerance,
                             .dtype = dtype},
                 points);
  const Program program = rays.build({{"DOUBLE", in_double}, {"SERIES_TERMS", 0}},
                                     {kernels::expansion, kernels::fresnel_fast});
  weigh_rays_ = program.kernel("weigh_rays");
  add_term_ = program.kernel("add_term");
}

void FastSum::add_term(std::size_t term, Range group, const WaveTotals& totals) {
  const Problem& problem = rays_.problem;
  const std::size_t count = problem.rays.size();
  const std::size_t columns = problem.x.size();
  const std::size_t group_size = rays_.device.group_size(128);
  for (std::size_t component = 0; component < 3; ++component) {
    if (problem.rays.extent().largest[component] == 0) continue;
    weigh_rays_.value()(Grid::covering(count, group_size), rays_.records, count, group.first,
                        group.end(), weights_.orders, weights_.places, term, component, x_, columns,
                        z_, rows_, values_);
    nufft_.value().type1(values_, modes_, 1);
    add_term_.value()(Grid::covering(rows_ * columns, group_size), modes_, nodes_, term, component,
                      x_, columns, z_, rows_, totals.buffer());
  }
}

}  // namespace beamcl::fresnel2d
