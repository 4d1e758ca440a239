#include "integration.hpp"

#include "corrections.hpp"
#include "elements.hpp"
#include "fields.hpp"
#include "layout.hpp"
#include "rebin_matrix.hpp"
#include "rebin_runs.hpp"

namespace beamcl::azint {
namespace {

struct Stages {
  Memo<Geometry> geometry;
  // Empty: it stands for the given angles, as the geometry does for its settings.
  Memo<Arrays> angles;
  Memo<PixelLayout> layout;
  Memo<Array> mask;
  Memo<BinGrid> grid;
  Memo<Array> dark;
  Memo<Array> finite_dark;
  Memo<Array> normalization;
  KeptMatrix matrix;
};

void require_one_geometry(const Options& options, const Arrays& inputs) {
  const Arrays angles = pick(inputs, angle_inputs());
  if (angles.empty()) return;
  if (!angles.contains("two_theta")) fail<UsageError>("{} needs two_theta", angles.begin()->first);
  if (options.distance || !options.fit2d.empty() || !options.detector.empty() ||
      !pick(inputs, Distortion::input_names()).empty()) {
    throw UsageError("give the pixels' angles or a detector's geometry, not both");
  }
}

// The frames of execute(), with their variances.
struct Data {
  explicit Data(const Arrays& data) : frames(data.at("frames"), "frames") {
    if (!data.contains("variance")) return;
    variances.emplace(data.at("variance"), "variance");
    check_variances(*variances, frames.count(), frames.shape());
  }

  RebinInput input() const { return {frames, variances ? &*variances : nullptr}; }

  ArrayFrames frames;
  std::optional<ArrayFrames> variances;
};

class InMemory : public Algorithm {
 public:
  InMemory(Integration integration, Log log)
      : integration_(std::move(integration)), log_(std::move(log)) {}

  Result execute(const Arrays& arrays, const ProgressCallback& progress) override {
    const Data data(arrays);
    const std::size_t total = data.frames.count();
    std::vector<double> monitor;
    if (arrays.contains("monitor")) monitor = monitor_values(arrays.at("monitor"), total, log_);

    const Curves& curves = integration_.curves();
    Result result{curves.allocate(total)};
    const RebinTally tally = rebin_in_memory(
        integration_.rebinner(), data.input(), progress, [&](const RebinnedBatch& batch) {
          curves.fill(batch,
                      monitor.empty() ? monitor : std::span(monitor).subspan(batch.frames.first),
                      result.arrays, batch.frames.first);
        });
    for (auto& [name, array] : result.arrays)
      array = like_frames(array, arrays.at("frames"), tally.frames);
    result.arrays.merge(curves.axes());
    tally.report_in(result);
    result.figures["rebuilt"] = integration_.rebuilt();
    return result;
  }

 private:
  Integration integration_;
  Log log_;
};

}  // namespace

Integration::Integration(const Devices& devices, const Settings& settings, const Arrays& inputs,
                         const RebinInput& example, const Log& log, Kept& kept)
    : options_(option_fields().parse(settings)) {
  if (options_.normalization_factor == 0) throw UsageError("normalization_factor: it cannot be 0");
  require_one_geometry(options_, inputs);
  warn_of_idle_settings(
      option_fields().fields(), settings,
      {{{"polarization_offset"}, "polarization", options_.polarization.has_value()},
       {{"clip_iterations"}, "sigma_clip", options_.sigma_clip.has_value()},
       {{"delta_dummy"}, "dummy", options_.dummy.has_value()}},
      log);
  RebinPlan plan = make_plan(settings, inputs, example.frames, log, kept);
  if (std::ranges::count(rebuilt_, "mask") > 0 && !inputs.contains("mask") &&
      has_unknown_dead_areas(options_.detector)) {
    log.warn("the gaps or blind edges of the {} are not built in; give a mask", options_.detector);
  }
  curves_.emplace(options_, *plan.grid, example.variances != nullptr);
  plan.wants_scatter = curves_->sigma_is_scatter();
  if (options_.sigma_clip) {
    if (options_.error_model == ErrorModel::none && !example.variances) {
      throw UsageError("sigma_clip needs an error model, or variances");
    }
    plan.clipping = {*options_.sigma_clip, options_.clip_iterations, curves_->clips_by_scatter()};
  }
  rebinner_ = make_rebinner(devices, plan, example, Kept::as<Stages>(kept.on_host).matrix,
                            Kept::as<KeptLanes>(kept.on_devices));
}

RebinPlan Integration::make_plan(const Settings& settings, const Arrays& inputs,
                                 const FrameSource& frames, const Log& log, Kept& kept) {
  Stages& stages = Kept::as<Stages>(kept.on_host);
  const auto get = [&](auto& memo, const char* name, const Recipe& recipe, const auto& make) {
    return memo.get(recipe, [&] {
      rebuilt_.emplace_back(name);
      return make();
    });
  };
  const Shape shape = frames.shape();
  const auto for_shape = [&](const std::vector<std::string>& names) {
    Settings picked = pick(settings, names);
    picked["shape"] = shape_text(shape);
    return picked;
  };

  std::shared_ptr<const Geometry> geometry;
  std::shared_ptr<const void> places;
  if (inputs.contains("two_theta")) {
    places = get(stages.angles, "geometry", {for_shape({}), pick(inputs, angle_inputs())},
                 [] { return Arrays(); });
  } else {
    places = geometry =
        get(stages.geometry, "geometry",
            {for_shape(geometry_settings()), pick(inputs, Distortion::input_names())},
            [&] { return Geometry(options_, inputs, shape, log); });
  }

  RebinPlan plan{.valid = valid_values(geometry.get(), options_, frames.dtype())};
  plan.mask = get(stages.mask, "mask", {for_shape({"detector"}), pick(inputs, {"mask"})},
                  [&] { return mask_of(geometry.get(), inputs, shape); });
  Settings radial = pick(settings, {"unit", "split", "wavelength"});
  if (!options_.unit().needs_wavelength()) radial.erase("wavelength");
  // Given angles must have a chi for any use of the azimuth.
  if (!geometry) radial.merge(pick(settings, {"azimuthal_bins", "azimuth_range"}));
  plan.layout = get(stages.layout, "angles", {radial, {}, {places}}, [&] {
    return geometry ? layout_of(*geometry, options_) : layout_of_angles(inputs, options_, shape);
  });
  const Settings binning = pick(
      settings, {"bins", "azimuthal_bins", "radial_range", "azimuth_range", "azimuth_from_zero"});
  plan.grid = get(stages.grid, "bins", {binning, {}, {plan.layout, plan.mask}},
                  [&] { return grid_of(*plan.layout, *plan.mask, options_); });
  std::shared_ptr<const Array> dark;
  if (inputs.contains("dark")) {
    dark = get(stages.dark, "dark",
               {for_shape({"keep_negative", "detector", "pixel1"}), pick(inputs, {"dark"})},
               [&] { return dark_of(geometry.get(), options_, inputs, shape); });
    plan.dark =
        stages.finite_dark.get({.parts = {dark}}, [&] { return with_finite_values(*dark); });
  }
  const Recipe corrections{
      pick(settings, {"no_solid_angle", "polarization", "polarization_offset", "keep_negative"}),
      pick(inputs, {"flat", "absorption"}),
      {places, plan.mask, plan.dark}};
  plan.normalization = get(stages.normalization, "corrections", corrections, [&] {
    return normalization_of(geometry.get(), options_, inputs, *plan.mask, dark.get());
  });
  return plan;
}

void check_variances(const FrameSource& variances, std::size_t frames, const Shape& shape) {
  if (variances.shape() != shape) {
    fail<DataError>("variance has the shape {}, but the frames have {}",
                    shape_text(variances.shape()), shape_text(shape));
  }
  if (variances.count() != 1 && variances.count() != frames) {
    fail<DataError>("variance: expected one image, or one for each of the {} frames; found {}",
                    frames, variances.count());
  }
}

std::vector<double> monitor_values(const Array& monitor, std::size_t frames, const Log& log) {
  if (monitor.size() != frames) {
    fail<DataError>("monitor: expected one value for each of the {} frames, found {}", frames,
                    monitor.size());
  }
  auto values = to_vector<double>(monitor);
  const auto unusable = std::find_if_not(values.begin(), values.end(),
                                         [](double value) { return std::isnormal(value); });
  if (unusable != values.end()) {
    log.warn("the monitor is {} for frame {}; the bins of such frames are empty", *unusable,
             unusable - values.begin());
  }
  return values;
}

std::unique_ptr<Algorithm> configure(const Devices& devices, const Settings& settings,
                                     const Arrays& inputs, const Log& log, Kept& kept) {
  return std::make_unique<InMemory>(
      Integration(devices, settings, inputs, Data(inputs).input(), log, kept), log);
}

}  // namespace beamcl::azint
