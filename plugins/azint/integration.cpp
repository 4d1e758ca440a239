#include "azint/integration.hpp"

#include "azint/corrections.hpp"
#include "azint/layout.hpp"
#include "base/elements.hpp"
#include "base/fields.hpp"
#include "ops/rebin/rebin_matrix.hpp"

namespace beamcl::azint {
namespace {

struct Stages {
  Cached<Geometry> geometry;
  // Empty: it stands for the given angles, as the geometry does for its settings.
  Cached<Arrays> angles;
  Cached<PixelLayout> layout;
  Cached<Array> mask;
  Cached<BinGrid> grid;
  Cached<Array> dark;
  Cached<Array> finite_dark;
  Cached<Array> normalization;
  CachedMatrix matrix;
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

std::optional<std::array<double, 2>> quantiles_of(const Options& options) {
  const Numbers& given = options.quantiles;
  if (!options.median && given.empty()) return std::nullopt;
  if (options.sigma_clip || (options.median && !given.empty()))
    throw UsageError("give only one of sigma_clip, median and quantiles");
  if (options.median) return {{0.5, 0.5}};
  if (given[0] > given[1])
    fail<UsageError>("quantiles: expected the lower one first, found {} and {}", given[0],
                     given[1]);
  return {{given[0], given[1]}};
}

Arrays pixel_maps_of(const Geometry* geometry, Options options, const Arrays& inputs) {
  if (!geometry) throw UsageError("pixel_maps needs a detector's geometry, not angles");
  options.split = Split::none;
  options.log_bins = false;
  const Shape& shape = geometry->shape();
  const PixelLayout centres = layout_of(*geometry, options);
  Array radial(DType::float64, shape), azimuthal(DType::float64, shape);
  const auto places = centres.values.values<double>();
  for (std::size_t i = 0; i < places.size() / 2; ++i) {
    radial.values<double>()[i] = places[2 * i];
    azimuthal.values<double>()[i] = places[2 * i + 1] * options.unit().second_scale();
  }
  return {{"pixel_radial", radial},
          {"pixel_azimuthal", azimuthal},
          {"pixel_normalization",
           normalization_of(geometry, options, inputs, Array(DType::uint8, shape), nullptr)}};
}

// Those that decide where the pixels lie among the bins.
Settings layout_settings(const Settings& settings, const Options& options, bool has_geometry) {
  Settings radial = pick(settings, {"unit", "split", "wavelength", "log_bins", "incident_angle",
                                    "tilt_angle", "sample_orientation"});
  if (!options.unit().needs_wavelength()) radial.erase("wavelength");
  // Given angles must have a chi for any use of the azimuth.
  if (!has_geometry) radial.merge(pick(settings, {"azimuthal_bins", "azimuth_range"}));
  return radial;
}

}  // namespace

Integration::Integration(const Devices& devices, const Settings& settings, const Arrays& inputs,
                         const RebinInput& example, const Log& log, PluginCache& cache)
    : options_(option_fields().parse(settings)) {
  if (options_.normalization_factor == 0) throw UsageError("normalization_factor: it cannot be 0");
  require_one_geometry(options_, inputs);
  if (options_.log_bins && options_.unit().is_in_sample())
    fail<UsageError>("log_bins: the unit {} has no logarithmic bins", options_.unit().name);
  warn_of_idle_settings(
      option_fields().fields(), settings,
      {{{"polarization_offset"}, "polarization", options_.polarization.has_value()},
       {{"clip_iterations"}, "sigma_clip", options_.sigma_clip.has_value()},
       {{"delta_dummy"}, "dummy", options_.dummy.has_value()},
       {{"incident_angle", "tilt_angle", "sample_orientation"},
        "a unit such as qip_nm^-1",
        options_.unit().is_in_sample()}},
      log);
  RebinPlan plan = make_plan(settings, inputs, example.frames, log, cache);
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
  plan.quantiles = quantiles_of(options_);
  rebinner_ = make_rebinner(devices, plan, example, PluginCache::as<Stages>(cache.on_host).matrix,
                            PluginCache::as<RebinPipelines>(cache.on_devices));
}

Arrays Integration::fixed_results() const {
  Arrays fixed = curves().axes();
  fixed.insert(pixel_maps_.begin(), pixel_maps_.end());
  return fixed;
}

double Integration::pixel_solid_angle() const {
  if (!geometry_ || options_.no_solid_angle) return 1;
  const auto [height, width] = geometry_->detector().pixel;
  return height * width / std::pow(geometry_->distance(), 2);
}

RebinPlan Integration::make_plan(const Settings& settings, const Arrays& inputs,
                                 const FrameSource& frames, const Log& log, PluginCache& cache) {
  Stages& stages = PluginCache::as<Stages>(cache.on_host);
  const auto get = [&](auto& cached, const char* name, const CacheKey& key, const auto& make) {
    return cached.get(key, [&] {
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
    Settings placing = for_shape(geometry_settings());
    if (options_.parallax) placing.merge(pick(settings, {"wavelength"}));
    places = geometry =
        get(stages.geometry, "geometry", {placing, pick(inputs, Distortion::input_names())},
            [&] { return geometry_of(options_, inputs, shape, log); });
  }

  if (options_.pixel_maps) pixel_maps_ = pixel_maps_of(geometry.get(), options_, inputs);
  geometry_ = geometry;

  RebinPlan plan{.valid = valid_values(detector_in(geometry.get()), options_, frames.dtype())};
  plan.mask = get(stages.mask, "mask", {for_shape({"detector"}), pick(inputs, {"mask"})},
                  [&] { return mask_of(detector_in(geometry.get()), inputs, shape); });
  const Settings radial = layout_settings(settings, options_, geometry != nullptr);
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
  const CacheKey corrections{
      pick(settings, {"no_solid_angle", "polarization", "polarization_offset", "keep_negative"}),
      pick(inputs, {"flat", "absorption"}),
      {places, plan.mask, plan.dark}};
  plan.normalization = get(stages.normalization, "corrections", corrections, [&] {
    return normalization_of(geometry.get(), options_, inputs, *plan.mask, dark.get());
  });
  return plan;
}

}  // namespace beamcl::azint
