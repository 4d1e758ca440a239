#include "azint/merged_integration.hpp"

#include <utility>

#include "azint/frame_inputs.hpp"
#include "azint/integration.hpp"
#include "azint/layout.hpp"
#include "base/elements.hpp"
#include "base/frames/frame_views.hpp"

namespace beamcl::azint {
namespace {

const std::vector<std::string>& pose_names() {
  static const std::vector<std::string> names{"distance", "poni1", "poni2", "rot1", "rot2", "rot3"};
  return names;
}

SharedFrames one_frame(const FrameStack& stack, std::size_t frame) {
  auto run = stack.runs.begin();
  while (frame >= (*run)->count()) frame -= (*run++)->count();
  return select_frames(*run, {frame});
}

// Sums over the places, for each bin.
class MergedSums {
 public:
  explicit MergedSums(std::size_t bins)
      : signal_(bins), variance_(bins), norm_(bins), count_(bins) {}

  // `factor` multiplies the curve's normalisation.
  void add(const Arrays& curve, double factor) {
    const auto norm = curve.at("normalization").values<float>();
    for (std::size_t i = 0; i < norm.size(); ++i) {
      if (norm[i] == 0) continue;
      signal_[i] += double{curve.at("intensity").values<float>()[i]} * norm[i];
      norm_[i] += factor * norm[i];
      count_[i] += curve.at("count").values<float>()[i];
      if (curve.contains("sigma"))
        variance_[i] += std::pow(double{curve.at("sigma").values<float>()[i]} * norm[i], 2);
    }
  }

  void fill(Arrays& curve, double empty) const {
    const auto set = [&](const char* name, std::size_t i, double value) {
      if (curve.contains(name)) curve.at(name).values<float>()[i] = static_cast<float>(value);
    };
    for (std::size_t i = 0; i < norm_.size(); ++i) {
      set("intensity", i, norm_[i] == 0 ? empty : signal_[i] / norm_[i]);
      set("sigma", i, norm_[i] == 0 ? empty : std::sqrt(variance_[i]) / std::abs(norm_[i]));
      set("normalization", i, norm_[i]);
      set("count", i, count_[i]);
    }
  }

 private:
  Numbers signal_, variance_, norm_, count_;
};

// One place's matrix is made at a time, so any number of places fit.
class MergedIntegration final : public Computation {
 public:
  MergedIntegration(const Runtime& runtime, Settings settings, const Data& inputs,
                    PluginCache& cache)
      : runtime_(runtime), settings_(std::move(settings)), setup_(inputs.arrays), cache_(cache) {
    const FrameStack frames = inputs.frames("frames");
    if (setup_.at("poses").shape() != Shape{frames.count(), pose_names().size()}) {
      fail<DataError>("poses: expected {} numbers for each of the {} frames, found {}",
                      pose_names().size(), frames.count(), shape_text(setup_.at("poses").shape()));
    }
    const Options options = option_fields().parse(settings_);
    if (!options.scan_shape.empty() || options.pixel_maps)
      throw UsageError("frames that are merged have no scan_shape and no pixel_maps");
    poses_ = to_vector<double>(setup_.at("poses"));
    cover_all_places(frames);
    integration_at(0, {*one_frame(frames, 0), variances_of(inputs, frames).get()}, runtime.log());
  }

  Result execute(const Data& data, const Execution& execution) override {
    const FrameStack frames = data.frames("frames");
    const Numbers monitor = monitor_values(data, frames.count(), runtime_.log());
    const SharedFrames variances = variances_of(data, frames);
    std::optional<MergedSums> sums;
    Result result{
        .figures = {{"frames", static_cast<std::int64_t>(frames.count())}, {"bad_frames", 0}}};
    Arrays curve;
    std::size_t invalid_pixels = 0;
    for (std::size_t place = 0; place < frames.count(); ++place) {
      const SharedFrames frame = one_frame(frames, place);
      const SharedFrames variance =
          variances && variances->count() > 1 ? select_frames(variances, {place}) : variances;
      const Integration integration = integration_at(place, {*frame, variance.get()}, {});
      curve = integration.curves().allocate(1);
      std::string fault;
      integration.rebinner().run({*frame, variance.get()}, [&](const RebinnedBatch& batch) {
        fault = batch.faults[0];
        invalid_pixels += batch.invalid_pixels;
        integration.curves().fill(batch, std::span(monitor).subspan(monitor.empty() ? 0 : place),
                                  curve, 0);
        return true;
      });
      if (!fault.empty()) throw FileError(fault);
      if (!sums) sums.emplace(curve.at("count").size());
      sums->add(curve, integration.pixel_solid_angle());
      result.arrays = integration.fixed_results();
      if (!execution.progress({place + 1, frames.count()})) return {.cancelled = true};
    }
    result.figures["invalid_pixels"] = static_cast<std::int64_t>(invalid_pixels);
    curve.erase("std");
    sums.value().fill(curve, option_fields().parse(settings_).empty);
    if (execution.sink) {
      execution.sink->begin(std::exchange(result.arrays, {}), {}, 1);
      execution.sink->write({0, 1}, curve, {""});
      return result;
    }
    for (const auto& [name, row] : curve) result.arrays[name] = slice(row, 0);
    return result;
  }

 private:
  Settings settings_at(std::size_t place) const {
    Settings own = settings_;
    for (std::size_t i = 0; i < pose_names().size(); ++i)
      own[pose_names()[i]] = poses_[place * pose_names().size() + i];
    return own;
  }

  Integration integration_at(std::size_t place, const RebinInput& input, const Log& log) const {
    return {runtime_.devices(), settings_at(place), setup_, input, log, cache_};
  }

  // Fixes the ranges that the user has left open.
  void cover_all_places(const FrameStack& frames) {
    const Options common = option_fields().parse(settings_);
    const bool needs_second = common.is_cake() && common.azimuth_range.empty();
    if (!common.radial_range.empty() && !needs_second) return;
    const Shape shape = frames.runs[0]->shape();
    std::array<Numbers, 2> ranges{{{infinity, -infinity}, {infinity, -infinity}}};
    const auto widen = [](Numbers& range, const Array& edges) {
      range = {std::min(range[0], edges.values<double>().front()),
               std::max(range[1], edges.values<double>().back())};
    };
    for (std::size_t place = 0; place < frames.count(); ++place) {
      const Options options = option_fields().parse(settings_at(place));
      const Geometry geometry = geometry_of(options, setup_, shape, {});
      const Array mask = mask_of(&geometry.detector(), setup_, shape);
      const Arrays axes =
          Curves(options, grid_of(layout_of(geometry, options), mask, options), false).axes();
      widen(ranges[0], axes.at("radial_edges"));
      if (needs_second) widen(ranges[1], axes.at("azimuthal_edges"));
    }
    settings_["radial_range"] = ranges[0];
    if (!common.unit().is_component())
      ranges[1][1] = std::min(ranges[1][1], ranges[1][0] + 360 - 1e-9);
    if (needs_second) settings_["azimuth_range"] = ranges[1];
  }

  const Runtime& runtime_;
  Settings settings_;
  Arrays setup_;
  PluginCache& cache_;
  Numbers poses_;
};

}  // namespace

std::unique_ptr<Computation> make_merged_integration(const Runtime& runtime,
                                                     const Settings& settings, const Data& inputs,
                                                     PluginCache& cache) {
  return std::make_unique<MergedIntegration>(runtime, settings, inputs, cache);
}

}  // namespace beamcl::azint
