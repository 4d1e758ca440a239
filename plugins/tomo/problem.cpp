#include "tomo/problem.hpp"

#include <cmath>
#include <numbers>

#include "base/elements.hpp"
#include "base/fields.hpp"
#include "tomo/view_weights.hpp"

namespace beamcl::tomo {
namespace {

constexpr std::size_t most_tried_centres = 1000;

// A frame with fewer rows than that keeps them.
Shape bin_of(const Options& options, const Shape& detector) {
  if (options.bin > 1 && detector[1] / options.bin < 4)
    fail<UsageError>("bin: {} leaves too few of the {} columns", options.bin, detector[1]);
  return {detector[0] < options.bin ? 1 : options.bin, options.bin};
}

// The binned rows that hold them.
Range chosen_rows(const Numbers& numbers, std::size_t height, std::size_t bin) {
  if (numbers.empty()) return {0, height / bin};
  const auto ends = whole_numbers(numbers, "rows");
  if (ends[0] >= ends[1] || ends[1] > height) {
    fail<UsageError>(
        "rows: found {} {}; expected the first row and the one after the last, within 0 {}",
        ends[0], ends[1], height);
  }
  const std::size_t first = std::min(ends[0] / bin, height / bin - 1);
  return {first, std::min(ceil_div(ends[1], bin), height / bin) - first};
}

// Opposite views of laminography differ, and each counts half.
std::vector<double> weigh_laminography(const std::vector<double>& angles, double degrees,
                                       const Log& log) {
  constexpr double turn = 2 * std::numbers::pi;
  const std::vector<Direction> directions = directions_of(angles, turn);
  if (directions.size() < 2)
    throw DataError("angles: all views look along one line; expected a turn");
  if (has_missing_wedge(directions, turn))
    log.warn(
        "laminography needs a full turn, and the angles cover {:.1f} degrees, so the slices will "
        "be faint and smeared",
        directions.back().angle * 360 / turn);
  std::vector<double> weights = view_weights(directions, turn);
  for (double& weight : weights) weight *= std::cos(degrees * turn / 360) / 2;
  return weights;
}

std::vector<double> weigh_views(const std::vector<double>& angles, const Options& options,
                                const Log& log) {
  if (options.lamino_angle != 0) return weigh_laminography(angles, options.lamino_angle, log);
  const bool half_acquisition = options.half_acquisition;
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

void refuse_combinations(const Problem& problem, const Scan& scan) {
  const Options& options = problem.options;
  const bool is_sweep = !options.try_centers.empty(), is_lamino = problem.is_laminography();
  const bool has_slope = options.center_slope != 0;
  const std::vector<std::pair<bool, const char*>> faults{
      {options.bits != 8 && options.bits != 16 && options.bits != 32, "bits: expected 8, 16 or 32"},
      {!options.value_range.empty() && options.value_range[0] >= options.value_range[1],
       "value_range: the second value must be above the first"},
      {has_slope && options.tilt.value_or(0) != 0, "give tilt or center_slope, not both"},
      {has_slope && (options.align || is_lamino || is_sweep),
       "center_slope cannot go with align, lamino_angle or try_centers; give tilt"},
      {options.zingers && options.line_integrals,
       "zingers: they are sought in intensities, not in line integrals"},
      {is_lamino && (options.method == Method::tv || options.half_acquisition),
       "lamino_angle cannot go with the method tv, or with half_acquisition"},
      {options.align && (is_lamino || options.half_acquisition),
       "align cannot go with lamino_angle or half_acquisition"},
      {options.align && (problem.views() < 8 || problem.columns() < 8),
       "align: needs at least 8 views and 8 columns"},
      {options.fsc && (problem.views() < 8 || problem.rows.count < 8),
       "fsc: needs at least 8 views and 8 rows"},
      {(is_sweep || options.fsc) && !problem.makes_slices(),
       "try_centers and fsc need slices, so they cannot go with stop_at"},
      {scan.absorptions && !options.line_integrals, "absorptions: they need line_integrals"}};
  for (const auto& [is_fault, message] : faults) {
    if (is_fault) throw UsageError(message);
  }
  if (!is_sweep) return;
  const Numbers& sweep = options.try_centers;
  if (!(sweep[2] > 0) || sweep[1] < sweep[0] ||
      (sweep[1] - sweep[0]) / sweep[2] >= most_tried_centres) {
    fail<UsageError>(
        "try_centers: found {}; expected FROM, a higher TO, and a STEP that makes at most {} "
        "centres",
        value_text(sweep), most_tried_centres);
  }
  if (const std::size_t columns = scan.planes[0].projections->shape()[1];
      problem.binned_column(sweep[1]) > static_cast<double>(problem.columns() - 1) ||
      problem.binned_column(sweep[0]) < 0)
    fail<UsageError>("try_centers: found {}; expected centres on the detector's {} columns",
                     value_text(sweep), columns);
}

std::vector<Dependents> dependents(const Problem& problem) {
  const Rings rings = problem.options.rings;
  return {{{"tv", "iterations", "cg_steps"}, "method tv", problem.options.method == Method::tv},
          {{"align_rounds"}, "align", problem.options.align},
          {{"value_range"}, "bits 8 or 16", problem.options.bits < 32},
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
      bin(bin_of(options, scan.planes[0].projections->shape())),
      frame(bin_frames(scan.planes[0].projections, bin)->shape()),
      dtype(bin_frames(scan.planes[0].projections, bin)->dtype()),
      rows(chosen_rows(options.rows, scan.planes[0].projections->shape()[0], bin[0])),
      angles(checked_angles(scan.angles, options.radians)) {
  const std::size_t count = scan.planes[0].projections->count();
  if (angles.size() != count) {
    fail<DataError>(
        "there are {} angles for {} projections{}", angles.size(), count,
        angles.size() == frame[0] ? "; if the data are sinograms, set --sinogram-order" : "");
  }
  if (options.center) options.center = binned_column(*options.center);
  if (options.pixel_size) *options.pixel_size *= static_cast<double>(bin[1]);
  if (options.tie_period) *options.tie_period /= static_cast<double>(bin[1]);
  if (bin[0] != bin[1]) options.center_slope /= static_cast<double>(bin[1]);
  if (options.stop_at != Stage::transmission)
    phase = PhaseModel::from(options, scan.planes.size() > 1);
  else if (options.paganin || scan.planes.size() > 1)
    log.warn("the transmission comes before phase retrieval; --stop-at sinograms comes after it");
  require_compatible(*this);
  refuse_combinations(*this, scan);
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
  if (needs_axis()) weights = weigh_views(angles, options, log);
  if (needs_axis() && options.center) centres(*options.center);
  if (!scan.planes[0].flats && !options.line_integrals) {
    log.warn("there are no flats, so the projections are taken as transmission");
  }
}

double Problem::binned_column(double of_detector) const {
  const auto width = static_cast<double>(bin[1]);
  return (of_detector - (width - 1) / 2) / width;
}

double Problem::detector_column(double binned) const {
  const auto width = static_cast<double>(bin[1]);
  return binned * width + (width - 1) / 2;
}

Numbers Problem::tried_centres() const {
  const Numbers& sweep = options.try_centers;
  Numbers centres(static_cast<std::size_t>((sweep[1] - sweep[0]) / sweep[2] + 1e-6) + 1);
  for (std::size_t i = 0; i < centres.size(); ++i)
    centres[i] = binned_column(sweep[0] + static_cast<double>(i) * sweep[2]);
  return centres;
}

Problem Problem::alone() const {
  Problem own = *this;
  own.processes = {};
  return own;
}

Problem Problem::of_views(const std::vector<std::size_t>& numbers) const {
  Problem some = *this;
  some.angles.clear();
  for (const std::size_t view : numbers) some.angles.push_back(angles[view]);
  some.weights = weigh_views(some.angles, options, {});
  return some;
}

Centres Problem::centres(double middle) const {
  Centres all{middle};
  for (std::size_t row = rows.first; row < rows.end(); ++row) {
    const double own = middle + options.center_slope * (static_cast<double>(row) -
                                                        (static_cast<double>(frame[0]) - 1) / 2);
    if (std::min(own, middle) < 0 || std::max(own, middle) > static_cast<double>(columns() - 1)) {
      fail<UsageError>("center: the axis is at column {:g} in row {}; expected 0 to {}",
                       detector_column(own), row * bin[0], columns() * bin[1] - 1);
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
