#include "calibrate/calibration.hpp"

#include <algorithm>
#include <deque>

#include "base/elements.hpp"
#include "calibrate/report.hpp"
#include "calibrate/search/finding.hpp"
#include "ops/rebin/pixel_maps.hpp"

namespace beamcl::calibrate {
namespace {

constexpr std::size_t least_side = 32;
constexpr std::size_t least_points = 12;
// A slope that is this uncertain, and could well be zero, says nothing.
constexpr double vague_slope = 0.01;

// Where gaps are stored as zeros, whole rows or columns are.
void drop_blank_lines(std::span<float> values, std::size_t columns) {
  std::vector<bool> row_has_light(values.size() / columns), column_has_light(columns);
  std::size_t lit = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!(std::abs(values[i]) > 0)) continue;
    row_has_light[i / columns] = column_has_light[i % columns] = true;
    ++lit;
  }
  for (std::size_t i = 0; i < values.size() && 4 * lit > values.size(); ++i) {
    if (!row_has_light[i / columns] || !column_has_light[i % columns]) values[i] = NAN;
  }
}

bool has_vague_tilt(const Refinement& refinement) {
  const Place slope = refinement.best.poses[0].slope;
  double variance = 0;
  for (const Estimate& other : refinement.deviated)
    variance += std::norm(other.poses[0].slope - slope);
  return variance > vague_slope * vague_slope && std::norm(slope) < 4 * variance;
}

class Calibration final : public Algorithm {
 public:
  Calibration(const Runtime& runtime, const Settings& settings, const Arrays& inputs)
      : log_(runtime.log()),
        shape_(ArrayFrames(inputs.at("frames"), "frames").shape()),
        options_(options_for(settings, inputs, shape_, log_)),
        calibrant_(inputs.contains("d_spacings")
                       ? calibrant_of("d_spacings", to_vector<double>(inputs.at("d_spacings")))
                       : calibrant_named(options_.calibrant)),
        angles_(calibrant_.angles(options_.wavelength.value_or(1))),
        detector_(detector_of(options_, inputs, shape_, log_)),
        mask_(mask_of(&detector_, inputs, shape_)),
        scorer_(runtime.devices()) {
    const std::size_t count = ArrayFrames(inputs.at("frames"), "frames").count();
    if (options_.has_series() && options_.distance.size() != count)
      fail<UsageError>("distance: expected one, or one for each of the {} images; found {}", count,
                       options_.distance.size());
    if (options_.has_series() &&
        std::ranges::min(options_.distance) == std::ranges::max(options_.distance))
      throw UsageError("distance: they are all the same, so give just one");
    if (std::ranges::min(shape_) < least_side)
      fail<DataError>("the frames are {}; expected at least {} rows and columns",
                      shape_text(shape_), least_side);
    if (angles_.size() < 2)
      fail<UsageError>("{} has fewer than two rings at a wavelength of {:g} m", calibrant_.name,
                       options_.wavelength.value_or(0));
  }

  Result execute(const Arrays& data, const ProgressCallback& progress) override {
    const Array frames = *ArrayFrames(data.at("frames"), "frames").array();
    const std::size_t count = options_.has_series() ? options_.distance.size() : 1;
    std::size_t done = 0;
    const auto go_on = [&] { return progress({done, 2 * count + 1}); };
    Freedom freedom{options_.refine_wavelength || options_.has_series(), !options_.no_tilt};
    std::deque<Pattern> patterns;
    std::vector<View> views;
    std::vector<Pose> poses;
    Refinement refinement;
    double search_score = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const Pattern& pattern = patterns.emplace_back(
          pattern_of(options_.has_series() ? rows_of(frames, {i, 1}) : frames));
      const auto finding = find_in(pattern, i, go_on);
      if (++done; !finding || !go_on()) return {.cancelled = true};
      search_score += finding->search_score;
      refinement.best = {{finding->indexing.pose}, finding->indexing.stretch};
      const double position = options_.has_series() ? options_.distance[i] / pattern.pixel() : 0;
      views.push_back({&pattern, finding->binning, position});
      for (int round = 0; round < 2; ++round)
        refinement = measure_and_refine(views[i], refinement, freedom);
      poses.push_back(refinement.best.poses[0]);
      ++done;
    }
    if (options_.has_series())
      refinement = refine(views, angles_, {poses, refinement.best.stretch}, freedom);
    if (freedom.of_tilt && has_vague_tilt(refinement)) {
      freedom.of_tilt = false;
      refinement = refine(views, angles_, refinement.best, freedom);
      log_.warn(
          "the rings cannot tell the tilt from zero, so the detector is taken as square to the "
          "beam; no_tilt confirms that");
    }
    judge(refinement, views, angles_, options_, freedom, log_);
    Result result = result_of(refinement, views, angles_, options_);
    result.figures.merge(Settings{{"search_score", search_score},
                                  {"pixel1", detector_.pixel[0]},
                                  {"pixel2", detector_.pixel[1]},
                                  {"detector", options_.detector}});
    return result;
  }

 private:
  // The mean of the frames.
  Pattern pattern_of(const Array& frames) const {
    Array image = mean_image_of({{"frames", frames}}, "frames", shape_,
                                valid_values(&detector_, options_, frames.dtype()))
                      .converted(DType::float32);
    const auto values = image.values<float>();
    const auto count = static_cast<float>(frames.shape()[0]);
    bool are_counts = true;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (mask_.values<std::uint8_t>()[i] != 0 || std::isinf(values[i])) values[i] = NAN;
      are_counts &= !(std::abs(values[i] * count - std::rint(values[i] * count)) > 0.01F);
    }
    drop_blank_lines(values, shape_[1]);
    return {detector_, image, are_counts ? 1 / count : 0};
  }

  std::optional<Finding> find_in(const Pattern& pattern, std::size_t image,
                                 const std::function<bool()>& go_on) {
    Search search{scorer_,
                  calibrant_,
                  options_.wavelength.value_or(1),
                  options_.refine_wavelength || options_.has_series(),
                  {},
                  {},
                  go_on};
    if (options_.distance.size() == 1)
      search.guessed_height = options_.distance[0] / pattern.pixel();
    if (!options_.distance.empty() && options_.poni1 && options_.poni2)
      search.guess = Pose::from_poni({options_.distance[image], *options_.poni1, *options_.poni2,
                                      options_.rot1, options_.rot2},
                                     pattern.pixel());
    try {
      return find_pose(pattern, search, log_);
    } catch (const DataError& error) {
      if (!options_.has_series()) throw;
      fail<DataError>("the image at {} m: {}", options_.distance[image], error.what());
    }
  }

  Refinement measure_and_refine(View& view, const Refinement& so_far, Freedom freedom) const {
    view.points =
        measure_rings(*view.pattern, so_far.best.poses[0], so_far.angles_of(angles_), view.binning);
    if (view.points.size() < least_points)
      fail<DataError>(
          "the rings are too faint or too short to be measured: only {} points were found on them",
          view.points.size());
    return refine({view}, angles_, so_far.best, freedom);
  }

  const Log& log_;
  Shape shape_;
  Options options_;
  Calibrant calibrant_;
  Numbers angles_;
  Detector detector_;
  Array mask_;
  PoseSearch scorer_;
};

}  // namespace

std::unique_ptr<Algorithm> configure(const Runtime& runtime, const Settings& settings,
                                     const Arrays& inputs, PluginCache& /*cache*/) {
  return std::make_unique<Calibration>(runtime, settings, inputs);
}

}  // namespace beamcl::calibrate
