#include "tomo/problem.hpp"

#include <cmath>
#include <numbers>

#include "base/elements.hpp"
#include "base/fields.hpp"
#include "tomo/view_weights.hpp"

namespace beamcl::tomo {
namespace {

Range chosen_rows(const Numbers& numbers, std::size_t height) {
  if (numbers.empty()) return {0, height};
  const auto ends = whole_numbers(numbers, "rows");
  if (ends[0] >= ends[1] || ends[1] > height) {
    fail<UsageError>(
        "rows: found {} {}; expected the first row and the one after the last, within 0 {}",
        ends[0], ends[1], height);
  }
  return {ends[0], ends[1] - ends[0]};
}

std::vector<double> weigh_views(const std::vector<double>& angles, bool half_acquisition,
                                const Log& log) {
  const double period = (half_acquisition ? 2 : 1) * std::numbers::pi;
  const std::vector<Direction> directions = directions_of(angles, period);
  if (directions.size() < 2)
    throw DataError("angles: all views look along one line; expected a turn");
  const double covered = directions.back().angle * 180 / std::numbers::pi;
  if (has_missing_wedge(directions, period)) {
    if (half_acquisition)
      fail<DataError>("half-acquisition needs a full turn, and the angles cover {:.1f} degrees",
                      covered);
    log.warn("the angles cover only {:.1f} of 180 degrees, so the slices will be smeared", covered);
  }
  return view_weights(directions, period);
}

void require_compatible(const Problem& problem) {
  const Options& options = problem.options;
  if (options.ring_size % 2 == 0 || options.ring_wide_size % 2 == 0) {
    fail<UsageError>("ring_size and ring_wide_size must be odd; found {} and {}", options.ring_size,
                     options.ring_wide_size);
  }
  if (options.line_integrals && (problem.phase || options.stop_at == Stage::transmission)) {
    throw UsageError(
        "line integrals hold no intensities, which phase retrieval and transmission need");
  }
  if (options.rings == Rings::vo && problem.has_line_integrals()) {
    throw UsageError(
        "rings: vo works on intensities; for line integrals or TIE use sorting, wavelet or "
        "titarenko");
  }
  constexpr std::size_t most_samples = std::size_t{1} << 28;
  if (problem.columns() > 16384 || problem.views() * problem.columns() > most_samples) {
    fail<DataError>(
        "a sinogram of {} angles and {} columns is too large; expected at most 16384 columns and "
        "{} samples",
        problem.views(), problem.columns(), most_samples);
  }
}

std::vector<Dependents> dependents(const Problem& problem) {
  const Rings rings = problem.options.rings;
  return {{{"tv", "iterations", "cg_steps"}, "method tv", problem.options.method == Method::tv},
          {{"magnification"}, "phase retrieval", problem.phase.has_value()},
          {{"ring_size"}, "rings sorting or vo", rings == Rings::sorting || rings == Rings::vo},
          {{"ring_wide_size", "ring_snr"}, "rings vo", rings == Rings::vo},
          {{"ring_levels", "ring_sigma"}, "rings wavelet", rings == Rings::wavelet},
          {{"ring_alpha"}, "rings titarenko", rings == Rings::titarenko}};
}

}  // namespace

Problem::Problem(const Settings& settings, const Scan& scan, const Log& log, Communicator processes)
    : options(option_fields().parse(settings)),
      processes(std::move(processes)),
      frame(scan.planes[0].projections->shape()),
      dtype(scan.planes[0].projections->dtype()),
      rows(chosen_rows(options.rows, frame[0])),
      angles(checked_angles(scan.angles, options.radians)) {
  const std::size_t count = scan.planes[0].projections->count();
  if (angles.size() != count) {
    fail<DataError>(
        "there are {} angles for {} projections{}", angles.size(), count,
        angles.size() == frame[0] ? "; if the data are sinograms, set --sinogram-order" : "");
  }
  if (options.stop_at != Stage::transmission)
    phase = PhaseModel::from(options, scan.planes.size() > 1);
  else if (options.paganin || scan.planes.size() > 1)
    log.warn("the transmission comes before phase retrieval; --stop-at sinograms comes after it");
  require_compatible(*this);
  warn_of_idle_settings(option_fields().fields(), settings, dependents(*this), log);
  if (options.method == Method::tv &&
      (options.filter != RampWindow::ramp || options.padding != Padding::zero))
    fail<UsageError>(
        "the method tv takes no filter and no padding; for a wide sample, give a size that holds "
        "it");
  if (options.method == Method::tv && options.size > 0 && options.size < columns())
    log.warn(
        "slices are narrower than the detector; tv gives wrong values unless they hold the whole "
        "sample");
  const double span = std::ranges::max(angles) - std::ranges::min(angles);
  if (options.radians && span > 80 && span < 361)
    log.warn("the angles span {:.0f} radians; are they degrees?", span);
  if (makes_slices()) weights = weigh_views(angles, options.half_acquisition, log);
  if (makes_slices() && options.center) centres(*options.center);
  if (!scan.planes[0].flats && !options.line_integrals) {
    log.warn("there are no flats, so the projections are taken as transmission");
  }
}

Centres Problem::centres(double middle) const {
  Centres all{middle};
  for (std::size_t row = rows.first; row < rows.end(); ++row) {
    const double own = middle + options.center_slope * (static_cast<double>(row) -
                                                        (static_cast<double>(frame[0]) - 1) / 2);
    if (std::min(own, middle) < 0 || std::max(own, middle) > static_cast<double>(columns() - 1)) {
      fail<UsageError>("center: the axis is at column {:g} in row {}; expected 0 to {}", own, row,
                       columns() - 1);
    }
    all.of_slices.push_back(own);
  }
  return all;
}

std::size_t Problem::slice_size(double centre) const {
  if (!size_depends_on_centre()) return options.size > 0 ? options.size : columns();
  return static_cast<std::size_t>(2 *
                                  std::max(centre, static_cast<double>(columns() - 1) - centre)) +
         1;
}

ViewFilter Problem::filter(std::size_t size) const {
  ViewFilter made = ViewFilter::ramp(geometry(size), options.filter, weights);
  made.edge_padding = options.padding == Padding::edge;
  return made;
}

}  // namespace beamcl::tomo
