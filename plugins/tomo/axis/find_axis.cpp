#include "tomo/axis/find_axis.hpp"

#include <numbers>

#include "base/frames/loaded_frames.hpp"
#include "physics/constants.hpp"
#include "tomo/axis/mirror_match.hpp"

namespace beamcl::tomo {
namespace {

constexpr double full_turn = 2 * std::numbers::pi;
// The fine detail overrules the bands only by so many of its own doubts.
constexpr double disagreeing_doubts = 3;
constexpr double doubtful_columns = 1.5;

struct AxisEstimate {
  std::optional<CentreEstimate> centre;
  double tilt;
};

// Those that the search is likely to read whole.
std::vector<std::size_t> searched_views(const Problem& problem,
                                        const std::vector<Direction>& directions) {
  std::vector<std::size_t> views = mirrored_views(problem, directions);
  for (std::size_t i = 0; i < std::min(most_bad_views, directions.size()); ++i)
    views.insert(views.end(),
                 {directions[i].views[0], directions[directions.size() - 1 - i].views[0]});
  return views;
}

AxisEstimate estimate_axis(const Problem& problem, const CalibratedViews& given,
                           std::optional<double> tilt, const Log& log) {
  const std::vector<Direction> all = directions_of(problem.angles, full_turn);
  if (has_missing_wedge(all, full_turn / 2) || all.size() < 3)
    return {std::nullopt, tilt.value_or(0)};
  CalibratedViews views = lit_part(given);
  if (views.frames->block().frames > deepest_frame_block)
    views.frames = with_frames_loaded(views.frames, searched_views(problem, all));
  const std::vector<Direction> directions = without_bad_ends(problem, views, all);
  if (directions.size() < all.size())
    log.info(
        "{} views at the scan's ends are unlike their neighbours, so the search for the axis "
        "leaves them out",
        all.size() - directions.size());
  const bool has_slope = problem.options.center_slope != 0;
  const auto match =
      has_slope ? std::nullopt : match_mirror_images(problem, views, directions, tilt);
  const double found_tilt = match ? match->tilt : tilt.value_or(0);
  if (problem.options.center) return {std::nullopt, found_tilt};
  Problem sloped = problem;
  if (!has_slope) sloped.options.center_slope = std::tan(found_tilt);
  const auto bands =
      problem.is_laminography() ? std::nullopt : centre_from_bands(sloped, views, directions);
  if (!match) return {bands, found_tilt};
  const double leeway = std::max(least_disagreement, disagreeing_doubts * match->doubt);
  const bool agree = bands && std::abs(bands->centre - match->centre) < leeway;
  const bool keeps_bands = agree && (found_tilt == 0 || match->doubt > least_disagreement);
  return {keeps_bands ? bands : CentreEstimate{match->centre, match->doubt}, found_tilt};
}

void warn_of_offset(const Problem& problem, double centre, const Log& log) {
  const auto width = static_cast<double>(problem.columns() - 1);
  if (problem.options.half_acquisition || problem.is_laminography() ||
      std::abs(centre - width / 2) <= width / 20 ||
      has_missing_wedge(directions_of(problem.angles, full_turn), full_turn))
    return;
  log.warn(
      "the axis of this full turn is off the middle: a sample that reaches more than {:.0f} pixels "
      "from it needs --half-acquisition",
      std::min(centre, width - centre) * static_cast<double>(problem.bin[1]));
}

}  // namespace

void round_and_report(const Problem& problem, RotationAxis& axis, const Log& log) {
  if (!problem.options.center) {
    const double column = std::round(100 * problem.detector_column(axis.centre)) / 100;
    axis.centre = problem.binned_column(column);
    log.info("found the axis at column {:.2f}", column);
  }
  if (!problem.options.tilt && axis.tilt != 0) {
    const double degrees = std::round(1000 * axis.tilt * degrees_per_radian) / 1000;
    axis.tilt = degrees / degrees_per_radian;
    log.info("the axis has a tilt of {:.3f} degrees, so the projections are turned back", degrees);
  }
}

RotationAxis find_axis(const Problem& problem, const CalibratedViews& views, const Log& log) {
  const Options& options = problem.options;
  const double middle = static_cast<double>(problem.columns() - 1) / 2;
  RotationAxis axis{options.center.value_or(middle), options.tilt.value_or(0) / degrees_per_radian};
  if (!problem.needs_axis()) return axis;
  // Views that jump about match no mirror image.
  const bool seeks_tilt = !options.tilt && options.center_slope == 0 && !options.align &&
                          !problem.is_laminography() && problem.frame[0] >= least_rows_for_tilt;
  if (!options.center || seeks_tilt) {
    const auto [centre, tilt] =
        estimate_axis(problem, views, seeks_tilt ? std::nullopt : std::optional(axis.tilt), log);
    axis = {centre ? centre->centre : axis.centre, tilt};
    if (!centre && !options.center) {
      const char* failure =
          "cannot find the axis: no view matches the mirror image of its opposite";
      if (options.half_acquisition) fail<DataError>("{}; set --center", failure);
      log.warn("{}. Taking the detector's middle, {:g}; set --center", failure,
               problem.detector_column(middle));
      return axis;
    }
    round_and_report(problem, axis, log);
    if (centre && centre->doubt > doubtful_columns)
      log.warn(
          "the views show too little to place the axis better than {:.0f} columns; set --center",
          centre->doubt * static_cast<double>(problem.bin[1]));
  }
  warn_of_offset(problem, axis.centre, log);
  return axis;
}

}  // namespace beamcl::tomo
