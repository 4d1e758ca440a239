#include "base/double_double.hpp"
#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "propagate1d/sums.hpp"

namespace beamcl::propagate1d {
namespace {

using Place = std::array<double, 2>;

// Cycles a cell, at the farthest target.
constexpr double target_band = 0.25;
constexpr std::size_t widest_slope_window = 16;
constexpr double most_slope_cells = 1 << 26;

// The plane wave that touches a source's wave at the middle target.
struct Tangent {
  Tangent(const Problem& problem, Place source, Place middle)
      : depth(middle[1] - source[1]),
        turns(problem.turns_between(middle[0] - source[0], depth)),
        slope(problem.turns * (middle[0] - source[0]) / std::hypot(middle[0] - source[0], depth)) {}

  double depth;
  double turns;
  double slope;
};

KaiserBessel slope_window(double tolerance) {
  for (std::size_t width = 4; width < widest_slope_window; ++width) {
    KaiserBessel window = KaiserBessel::best(width, target_band);
    if (window.aliasing(target_band, 64) <= tolerance) return window;
  }
  return KaiserBessel::best(widest_slope_window, target_band);
}

// A point in radians and a factor for each index. The factors go to the device.
std::pair<Numbers, Buffer> tabulate(
    Device& device, std::size_t count, DType dtype,
    const std::function<std::pair<double, Complex>(std::size_t)>& entry) {
  Numbers radians(count);
  Array factors(DType::complex128, {count});
  const auto values = factors.values<Complex>();
  parallel_pieces(count, 4096, [&](Range part) {
    for (std::size_t i = part.first; i < part.end(); ++i)
      std::tie(radians[i], values[i]) = entry(i);
  });
  return {radians, device.allocate_copy(factors.converted(dtype))};
}

}  // namespace

// A power of two, so that few sizes of transform are ever compiled.
std::size_t FastSum::Plan::cells() const {
  return std::bit_ceil(static_cast<std::size_t>(slopes.width() / slope_step) +
                       4 * widest_slope_window);
}

std::optional<FastSum::Plan> FastSum::plan(const Problem& problem, const PointSet& targets) {
  const auto to = targets.box();
  const auto from = problem.sources.box();
  const Place middle{to[0].at(0), to[1].at(0)};
  Interval slopes;
  for (const double across : {from[0].low, from[0].high}) {
    for (const double along : {from[1].low, from[1].high})
      slopes.include(Tangent(problem, {across, along}, middle).slope);
  }
  // Targets in a line along the beam allow any step.
  const double step = std::min(2 * target_band / to[0].width(), slopes.width() + 1);
  if (slopes.width() / step > most_slope_cells) return std::nullopt;

  const auto curvature = [&](const Numbers& source, std::size_t probe) {
    constexpr std::array places{-1, 1, 0};
    const double across = to[0].at(places.at(probe % 3));
    const double depth = to[1].at(places.at(probe / 3)) - source[1];
    const Tangent tangent(problem, {source[0], source[1]}, middle);
    return std::sqrt(tangent.depth / depth) *
           phasor({problem.turns_between(across - source[0], depth) - tangent.turns -
                   tangent.slope * (across - middle[0])});
  };
  const auto expansion = ChebyshevExpansion::fit(from, to[1].width() > 0 ? 9 : 3, curvature,
                                                 problem.options.tolerance / 2);
  if (!expansion) return std::nullopt;
  return Plan{*expansion, middle, slopes, step};
}

FastSum::FastSum(const DeviceSources& sources, const PointSet& targets, const Plan& plan)
    : sources_(sources), count_(targets.count()), targets_(sources.upload(targets, count_)) {
  const auto terms = static_cast<double>(sources.problem.sources.count());
  const auto [dtype, tolerance] = sources.precision.transform_accuracy({terms, std::sqrt(terms)});
  const GridLayout layout{{plan.cells()}, slope_window(tolerance), 1, dtype};
  grid_ = sources.device.allocate(plan.cells() * element_bytes(dtype));
  prepare_sources(plan, layout);
  prepare_targets(plan, layout, targets, tolerance);

  Numbers nodes;
  for (std::size_t term = 0; term < plan.expansion.terms(); ++term) {
    const Numbers node = plan.expansion.node(term);
    const Tangent tangent(sources.problem, {node[0], node[1]}, plan.middle);
    nodes.insert(nodes.end(),
                 {node[0], node[1], tangent.slope, tangent.turns - tangent.slope * plan.middle[0],
                  std::sqrt(tangent.depth)});
  }
  nodes_ = sources.precision.upload(sources.device, nodes);
  const Program program =
      sources.build({{"DOUBLE", dtype == DType::complex128}, {"SERIES_TERMS", 0}});
  weigh_sources_ = program.kernel("weigh_sources");
  add_term_ = program.kernel("add_term");
}

void FastSum::prepare_sources(const Plan& plan, const GridLayout& layout) {
  const PointSet& points = sources_.problem.sources;
  const double span = plan.slope_step * static_cast<double>(layout.shape[0]);
  Numbers radians;
  std::tie(radians, chirp_) =
      tabulate(sources_.device, points.count(), layout.dtype, [&](std::size_t i) {
        const Tangent tangent(sources_.problem, {points.across[i], points.along[i]}, plan.middle);
        return std::pair(2 * std::numbers::pi * (tangent.slope - plan.slopes.at(0)) / span,
                         phasor({tangent.turns}) / std::sqrt(tangent.depth));
      });
  spread_.emplace(sources_.device, layout, radians);
  weighted_ = sources_.device.allocate(chirp_.bytes());
  weights_ =
      plan.expansion.upload(sources_.device, points.count(), layout.dtype == DType::complex128,
                            [&](std::size_t i, std::size_t axis) {
                              return (axis == 0 ? points.across : points.along)[i];
                            });
}

void FastSum::prepare_targets(const Plan& plan, const GridLayout& layout, const PointSet& targets,
                              double tolerance) {
  Numbers radians;
  std::tie(radians, corrections_) =
      tabulate(sources_.device, count_, layout.dtype, [&](std::size_t i) {
        const double offset = targets.across[i] - plan.middle[0];
        return std::pair(2 * std::numbers::pi * plan.slope_step * offset,
                         phasor({plan.slopes.at(0) * offset}) /
                             layout.window.spectrum(plan.slope_step * offset));
      });
  nufft_.emplace(sources_.device,
                 NufftDesign{.modes = {layout.shape, -1},
                             .types = NufftDesign::Types::second,
                             .tolerance = tolerance,
                             .dtype = layout.dtype},
                 radians);
  waves_ = sources_.device.allocate(corrections_.bytes());
}

void FastSum::add_term(std::size_t term, const WaveTotals& totals) {
  const std::size_t sources = sources_.problem.sources.count();
  const std::size_t group_size = sources_.device.group_size(128);
  weigh_sources_.value()(Grid::covering(sources, group_size), sources_.values, chirp_, sources,
                         weights_.orders, weights_.places, term, weighted_);
  spread_.value()(weighted_, grid_, 1);
  nufft_.value().type2(grid_, waves_, 1);
  add_term_.value()(Grid::covering(count_, group_size), waves_, corrections_, nodes_, term,
                    targets_, count_, sources_.turns, totals.buffer());
}

}  // namespace beamcl::propagate1d
