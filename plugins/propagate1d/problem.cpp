#include "propagate1d/problem.hpp"

#include <numeric>

#include "base/double_double.hpp"
#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "physics/constants.hpp"

namespace beamcl::propagate1d {
namespace {

// In metres, as given.
PointSet checked_points(const Arrays& inputs, const std::string& name) {
  const Array& given = inputs.at(name);
  const Shape& shape = given.shape();
  const std::size_t axes = shape.size() == 1 ? 1 : shape.size() == 2 ? shape[1] : 0;
  if (axes < 1 || axes > 2 || shape[0] == 0 || shape[0] > 1 << 28 || is_complex(given.dtype())) {
    fail<DataError>("{}: found {} {}; expected x as (count), or x and z as (count, 2)", name,
                    dtype_name(given.dtype()), shape_text(shape));
  }
  if (const auto bad = first_not_finite(given))
    fail<DataError>("{}: point {} is not finite", name, *bad / axes);
  const auto values = to_vector<double>(given);
  PointSet points{Numbers(shape[0]), Numbers(shape[0])};
  for (std::size_t i = 0; i < shape[0]; ++i) {
    points.across[i] = values[axes * i];
    points.along[i] = axes == 2 ? values[axes * i + 1] : 0;
  }
  return points;
}

// As given, or from the middle between a source and one neighbour to that with the other.
Numbers source_widths(const Arrays& inputs, const Numbers& x) {
  if (inputs.contains("widths")) {
    const Array& given = inputs.at("widths");
    if ((given.size() != x.size() && given.size() != 1) || first_not_finite(given)) {
      fail<DataError>("widths: has the shape {}; expected 1 or {} finite numbers",
                      shape_text(given.shape()), x.size());
    }
    Numbers widths = to_vector<double>(given);
    widths.resize(x.size(), widths[0]);
    return widths;
  }
  std::vector<std::size_t> order(x.size());
  std::iota(order.begin(), order.end(), 0);
  if (!std::ranges::is_sorted(x))
    std::ranges::stable_sort(order, {}, [&](std::size_t i) { return x[i]; });
  if (x[order.front()] == x[order.back()])
    throw DataError("sources: all have one x, so give their widths");
  Numbers steps(x.size() - 1);
  for (std::size_t i = 0; i < steps.size(); ++i) steps[i] = x[order[i + 1]] - x[order[i]];
  // A long step between two even runs, as in a double slit, is a gap.
  const auto is_gap = [&](std::size_t i) {
    const auto is_even = [&](std::size_t first) {
      return std::abs(steps[first] - steps[first + 1]) < 0.01 * steps[first];
    };
    return i >= 2 && i + 2 < steps.size() &&
           steps[i] > 1.5 * std::max(steps[i - 1], steps[i + 1]) && is_even(i - 2) &&
           is_even(i + 1);
  };
  Numbers widths(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    const std::size_t before = i == 0 || is_gap(i - 1) ? i : i - 1;
    const std::size_t after = i == steps.size() || is_gap(i) ? i - 1 : i;
    widths[order[i]] = (steps[before] + steps[after]) / 2;
  }
  return widths;
}

void for_each_point(PointSet& points, const std::function<void(std::size_t)>& work) {
  points.factors.resize(points.count());
  parallel_pieces(points.count(), 8192, [&](Range part) {
    for (std::size_t i = part.first; i < part.end(); ++i) work(i);
  });
}

}  // namespace

const FieldList<Options>& option_fields() {
  static const auto fields =
      FieldList<Options>()
          .add(&Options::energy, {"energy", "Of the photons", "keV", 1e-9, 1e6})
          .add(&Options::wavelength, {"wavelength", "In place of the energy", "m", 1e-15, 1})
          .add(&Options::distance,
               {"distance", "Added to the targets' z; negative propagates back", "m"})
          .add(&Options::method, sum_method_field())
          .add(&Options::tolerance, wave_tolerance_field());
  return fields;
}

PointSet PointSet::take(const std::vector<std::size_t>& indices) const {
  PointSet some;
  for (const std::size_t index : indices) {
    some.across.push_back(across[index]);
    some.along.push_back(along[index]);
  }
  return some;
}

std::vector<Interval> PointSet::box() const {
  const auto [left, right] = std::ranges::minmax(across);
  const auto [near, far] = std::ranges::minmax(along);
  return {{left, right}, {near, far}};
}

Problem::Problem(const Settings& settings, const Arrays& inputs, const Log& log)
    : options(option_fields().parse(settings)),
      sources(checked_points(inputs, "sources")),
      targets(checked_points(inputs, "targets")),
      result_shape(inputs.at("field").shape()) {
  if (options.energy.has_value() == options.wavelength.has_value())
    throw UsageError("give either the energy, in keV, or the wavelength, in metres");
  if (result_shape.empty() || result_shape.back() != sources.count() ||
      element_count(result_shape) == 0) {
    fail<DataError>("field: has the shape {}; expected a last axis of {}, a value for each source",
                    shape_text(result_shape), sources.count());
  }
  batch = element_count(result_shape) / sources.count();
  result_shape.back() = targets.count();

  const auto from = sources.box();
  const auto to = targets.box();
  const Interval depths{options.distance + to[1].low - from[1].high,
                        options.distance + to[1].high - from[1].low};
  if (depths.low * depths.high <= 0) {
    fail<DataError>(
        "the targets are {:g} to {:g} m downstream of the sources; expected all on one side. Is "
        "the distance set?",
        depths.low, depths.high);
  }
  const double wavenumber =
      options.energy ? *options.energy / metre_kev : 1 / options.wavelength.value();
  const double depth = depths.at(0);
  const double nearest = std::min(std::abs(depths.low), std::abs(depths.high));
  const double farthest_offset = from[0].farthest_from(to[0]);
  turns = wavenumber * depth;
  is_planar = depths.width() == 0;
  largest_depth = 2 - nearest / std::abs(depth);
  largest_u = std::pow(farthest_offset / nearest, 2);

  const Numbers widths = source_widths(inputs, sources.across);
  const double period =
      nearest * static_cast<double>(sources.count()) / (wavenumber * from[0].width());
  if (farthest_offset > period) {
    log.warn(
        "the sources' spacing makes replicas {:.3g} m apart, and the targets reach {:.3g} m from "
        "them",
        period, farthest_offset);
  }
  for_each_point(sources, [&](std::size_t i) {
    sources.factors[i] =
        widths[i] * phasor(DoubleDouble{-sources.along[i]} * DoubleDouble{wavenumber});
    sources.across[i] = (sources.across[i] - to[0].at(0)) / depth;
    sources.along[i] = (sources.along[i] - from[1].at(0)) / depth;
  });
  const Complex root = 1.0 / std::sqrt(Complex(0, depth / wavenumber));
  for_each_point(targets, [&](std::size_t i) {
    targets.factors[i] =
        root * phasor((DoubleDouble{options.distance} + DoubleDouble{targets.along[i]}) *
                      DoubleDouble{wavenumber});
    targets.across[i] = (targets.across[i] - to[0].at(0)) / depth;
    targets.along[i] = 1 + (targets.along[i] - to[1].at(0)) / depth;
  });
}

double Problem::turns_between(double offset, double depth) const {
  return turns * depth * excess(offset * offset / (depth * depth));
}

}  // namespace beamcl::propagate1d
