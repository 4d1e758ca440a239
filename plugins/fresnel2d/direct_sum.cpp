#include "fresnel2d/direct_sum.hpp"

#include <cstring>
#include <numbers>

#include "base/avx2_dispatch.hpp"
#include "base/parallel.hpp"
#include "kernels/fresnel2d/fresnel_pairs.cl.hpp"
#include "kernels/fresnel2d/fresnel_rays.cl.hpp"
#include "kernels/fresnel2d/fresnel_separable.cl.hpp"
#include "kernels/fresnel2d/fresnel_tiles.cl.hpp"
#include "kernels/ops/optics/partial_sums.cl.hpp"

namespace beamcl::fresnel2d {
namespace {

template <class Scalar>
void put_scalars(const std::array<double, 8>& values, char* target) {
  std::array<Scalar, 8> converted{};
  std::ranges::transform(values, converted.begin(),
                         [](double x) { return static_cast<Scalar>(x); });
  std::memcpy(target, converted.data(), sizeof converted);
}

Buffer upload_padded(const DeviceRays& rays, Numbers places, std::size_t count) {
  places.resize(count, places.back());
  return rays.precision.upload(rays.device, places);
}

// The largest phase that is in neither a column's factor nor a row's, in radians.
double cross_phase(const Problem& problem) {
  return std::numbers::pi / 2 * problem.largest_depth_turns() * problem.largest_u(along_x) *
         problem.largest_u(along_z);
}

}  // namespace

bool is_separable(const Problem& problem) {
  const double u_x = problem.largest_u(along_x);
  const double u_z = problem.largest_u(along_z);
  // The kernel has the phase's term in u_x u_z to first order, and not the amplitude's.
  const double cross = cross_phase(problem);
  const Interval& depths = problem.box[depth];
  Interval obliquity;
  for (const double cosine : {problem.box[direction].low, problem.box[direction].high}) {
    for (const double d : {depths.low, depths.high})
      obliquity.include(cosine + problem.distance / d);
  }
  if (obliquity.low * obliquity.high <= 0) return false;
  const double share = std::abs(problem.distance) / depths.low /
                       std::min(std::abs(obliquity.low), std::abs(obliquity.high));
  const double error =
      cross * cross / 2 + 0.75 * cross * (u_x + u_z) + (1 + share + share * share) * u_x * u_z;
  return error <= problem.options.tolerance / 10;
}

DeviceRays::DeviceRays(Device& device, const Problem& problem)
    : device(device),
      problem(problem),
      precision(device, problem.options.tolerance, problem.largest_depth_turns(),
                problem.largest_u(along_x) + problem.largest_u(along_z)),
      scale(std::max(std::ranges::max(problem.rays.extent().largest), 1e-300)),
      records(device.allocate(problem.rays.size() * record_bytes())) {
  device.write_items(records, problem.rays.size(), record_bytes(), [&](Range some, void* place) {
    with_avx2([&] {
      for (std::size_t i = 0; i < some.count; ++i) {
        if (i % 8 == 0) problem.rays.prefetch(some.first + i + 32);
        encode(problem.rays[some.first + i], scale, static_cast<char*>(place) + i * record_bytes());
      }
    });
  });
}

void DeviceRays::encode(const Ray& ray, double amplitude_unit, void* record) const {
  const auto& values = ray.values;
  const std::array stored{precision.stored(values[along_x]), precision.stored(values[along_z]),
                          precision.stored(1 / values[depth]),
                          precision.stored(values[wavenumber] * values[depth])};
  std::array<double, 8> scalars{values[direction], problem.distance / values[depth]};
  const double per_unit = 1 / amplitude_unit;
  for (std::size_t i = 0; i < 3; ++i) {
    scalars[2 + 2 * i] = ray.amplitude[i].real() * per_unit;
    scalars[3 + 2 * i] = ray.amplitude[i].imag() * per_unit;
  }
  std::memcpy(record, stored.data(), sizeof stored);
  char* const rest = static_cast<char*>(record) + sizeof stored;
  precision.in_double ? put_scalars<double>(scalars, rest) : put_scalars<float>(scalars, rest);
}

Program DeviceRays::build(Defines defines, std::vector<bcl_source> sources) const {
  defines["DOUBLE_RAYS"] = precision.in_double;
  sources.insert(sources.begin(), kernels::fresnel_rays);
  return precision.build(device, defines, sources);
}

DirectSum::Tile DirectSum::tile_for(const DeviceRays& rays, bool separable) {
  const bool is_light = !rays.precision.in_double && (separable || !rays.precision.paired);
  if (rays.device.is_cpu()) return is_light ? Tile{16, 1, 1, 1, 2, 8} : Tile{16, 1, 1, 1, 1, 16};
  const std::size_t items = rays.device.group_size(128);
  const std::size_t across = std::min<std::size_t>(items, 8);
  // Where factors are cheap, finding them again for each tile costs less than loading them.
  if (separable && is_light && !rays.precision.paired && items == 128) {
    const std::size_t staged = usable_local_memory(rays.device.info()) >= 48 << 10 ? 32 : 16;
    return {1, across, items / across, 4, 2, 1, staged, true};
  }
  return {
      1, across, items / across, is_light ? 4U : 2U, is_light ? 2U : 1U, 1, is_light ? 16U : 8U};
}

Program DirectSum::build(const DeviceRays& rays, const Tile& tile, bool separable) {
  Defines defines{{"ACROSS", macro(tile.across)},     {"DOWN", macro(tile.down)},
                  {"COLUMNS", macro(tile.columns)},   {"ROWS", macro(tile.rows)},
                  {"ROW_SETS", macro(tile.row_sets)}, {"STAGED", macro(tile.staged)}};
  if (tile.lanes > 1) defines["VECTORISED"] = true;
  const double u = rays.problem.largest_u(along_x) + rays.problem.largest_u(along_z);
  defines["LINEAR_FALLOFF"] = !separable && u * u < rays.precision.tolerance / 50;
  defines["CROSS_TERM"] = separable && cross_phase(rays.problem) > rays.precision.tolerance / 5;
  defines["OWN_FACTORS"] = tile.has_own_factors;
  // Stored factors are few, so one program may serve all geometries.
  if (separable && !tile.has_own_factors) defines["SERIES_TERMS"] = 0;
  return rays.build(defines, {kernels::partial_sums,
                              separable ? kernels::fresnel_separable : kernels::fresnel_pairs,
                              kernels::fresnel_tiles});
}

DirectSum::DirectSum(const DeviceRays& rays, const Numbers& x, const Numbers& z, bool separable)
    : rays_(rays),
      tile_(tile_for(rays, separable)),
      columns_(round_up(x.size(), tile_.lanes * tile_.across * tile_.columns)),
      rows_(round_up(z.size(), tile_.down * tile_.rows * tile_.row_sets)),
      x_(upload_padded(rays, x, columns_)),
      z_(upload_padded(rays, z, rows_)),
      program_(build(rays, tile_, separable)) {
  const bool stores_factors = separable && !tile_.has_own_factors;
  const std::size_t scalar_bytes = stores_factors ? (rays.precision.in_double ? 8 : 4) : 0;
  const std::size_t column_bytes = 4 * scalar_bytes * columns_;
  const std::size_t row_bytes = 8 * scalar_bytes * rows_;
  partials_.emplace(rays.device, rays.precision, program_, Shape{rows_, columns_, 3},
                    rays.problem.rays.size(), column_bytes + row_bytes);
  if (!stores_factors) return;
  find_factors_ = program_.kernel("find_factors");
  column_factors_ = rays.device.allocate(partials_->launch_size() * column_bytes);
  row_factors_ = rays.device.allocate(partials_->launch_size() * row_bytes);
}

void DirectSum::add(Range some, const WaveTotals& totals) {
  const std::size_t column_units = columns_ / tile_.lanes;
  const std::size_t row_units = rows_ / tile_.lanes;
  const std::size_t tiles = column_units / (tile_.across * tile_.columns) * rows_ /
                            (tile_.down * tile_.rows * tile_.row_sets);
  for (const Range launch : pieces(some, partials_->launch_size())) {
    const std::size_t parts = ceil_div(launch.count, partials_->part_size());
    const auto sum = [&](const auto&... sources) {
      sum_rays_({{tiles, parts}, tile_.across * tile_.down}, sources..., launch.count,
                partials_->part_size(), column_units, row_units, partials_->buffer());
    };
    if (find_factors_) {
      const std::size_t group = rays_.device.group_size(tile_.lanes > 1 ? 1 : 128);
      (*find_factors_)(Grid::covering(launch.count * (column_units + row_units), group),
                       rays_.records, launch.first, launch.count, x_, column_units, z_, row_units,
                       column_factors_, row_factors_);
      sum(column_factors_, row_factors_);
    } else {
      sum(rays_.records, launch.first, x_, z_);
    }
    partials_->add_to(totals, parts);
  }
}

}  // namespace beamcl::fresnel2d
