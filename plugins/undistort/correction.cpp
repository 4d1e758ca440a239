#include "undistort/correction.hpp"

#include "base/elements.hpp"
#include "base/fields.hpp"
#include "base/parallel.hpp"
#include "ops/rebin/pixel_maps.hpp"
#include "ops/rebin/rebin_matrix.hpp"
#include "physics/detector/distortion.hpp"
#include "plugin/rebin_stack.hpp"

namespace beamcl::undistort {
namespace {

constexpr std::size_t pixels_per_thread = 65536;

struct Stages {
  Cached<PixelLayout> layout;
  Cached<Array> mask;
  Cached<Array> normalization;
  Cached<BinGrid> grid;
  CachedMatrix matrix;
};

PixelLayout layout_of(const Arrays& inputs, const Shape& shape) {
  const auto distortion = Distortion::from(inputs, shape);
  if (!distortion)
    throw UsageError("the distortion is missing: give a spline, or displacement maps");
  const Displacement shift = distortion->at_corners({});
  Array corners(DType::float64, {shape[0] + 1, shape[1] + 1, 2});
  const double* x = shift.x.values<double>().data();
  const double* y = shift.y.values<double>().data();
  double* place = corners.values<double>().data();
  for (std::size_t row = 0; row <= shape[0]; ++row) {
    for (std::size_t column = 0; column <= shape[1]; ++column) {
      *place++ = static_cast<double>(column) + *x++;
      *place++ = static_cast<double>(row) + *y++;
    }
  }
  return {PixelLayout::Form::corners, corners};
}

BinGrid grid_of(const PixelLayout& layout, const Array& mask, bool expand) {
  const BinGrid extent = expand ? extent_of(layout, mask) : BinGrid{{}, BinAxis{}};
  const auto axis = [&](const BinAxis& covered, std::size_t pixels) {
    const auto side = static_cast<double>(pixels);
    const double low = std::min(0.0, std::floor(covered.low + 1e-9));
    const double high = std::max(side, std::ceil(covered.high - 1e-9));
    if (high - low > 4 * side + 64) {
      fail<DataError>("the displacements spread {} pixels over {}; are they in pixels?", pixels,
                      high - low);
    }
    return BinAxis{low, high, static_cast<std::size_t>(high - low)};
  };
  return {axis(extent.x, mask.shape()[1]), axis(*extent.y, mask.shape()[0])};
}

double part_outside(const PixelLayout& layout, const Array& mask, const BinGrid& grid) {
  const Footprints footprints(layout);
  const auto masked = mask.values<std::uint8_t>();
  const auto holds = [](const BinAxis& axis, const std::array<double, 4>& corners) {
    const double centre = (corners[0] + corners[1] + corners[2] + corners[3]) / 4;
    return centre >= axis.low && centre < axis.high;
  };
  double used = 0;
  double outside = 0;
  for (std::size_t row = 0, i = 0; row < mask.shape()[0]; ++row) {
    for (std::size_t column = 0; column < mask.shape()[1]; ++column) {
      if (masked[i++]) continue;
      const Footprint pixel = footprints.at(row, column);
      ++used;
      if (!holds(grid.x, pixel.x) || !holds(*grid.y, pixel.y)) ++outside;
    }
  }
  return outside / std::max(used, 1.0);
}

class StackCorrection final : public Computation {
 public:
  StackCorrection(const Runtime& runtime, const Settings& settings, const Data& inputs,
                  PluginCache& cache)
      : runtime_(runtime) {
    const FrameStack frames = inputs.frames("frames");
    const auto make = [&runtime, settings, setup = inputs.arrays,
                       &cache](const FrameSource& example) {
      return Correction(runtime.devices(), settings, setup, example, runtime.log(), cache);
    };
    correction_.emplace(make(*frames.runs[0]));
    if (frames.runs.size() > 1) make_for_each_run_ = make;
  }

  Result execute(const Data& data, const Execution& execution) override {
    const RebinSteps steps{.rebinner_for = [&](const RebinInput& run) -> Rebinner& {
                             if (make_for_each_run_) correction_ = make_for_each_run_(run.frames);
                             return correction_->rebinner();
                           },
                           .allocate =
                               [&](std::size_t count) {
                                 return Arrays{{"corrected", correction_->allocate(count)}};
                               },
                           .fill =
                               [&](const RebinnedBatch& batch, std::span<const std::size_t>,
                                   Arrays& results, std::size_t first_row) {
                                 correction_->fill(batch, results.at("corrected"), first_row);
                               },
                           .fixed = {{"origin", correction_->origin()}},
                           .keeps_negative = correction_->options().keep_negative};
    Result result = rebin_stack(data.frames("frames"), nullptr, steps, runtime_, execution);
    result.figures["outside"] = correction_->outside();
    result.figures["origin"] = to_vector<double>(correction_->origin());
    return result;
  }

 private:
  const Runtime& runtime_;
  std::optional<Correction> correction_;
  // Only if the pixels' type changes within the stack.
  std::function<Correction(const FrameSource&)> make_for_each_run_;
};

}  // namespace

const FieldList<Options>& option_fields() {
  static const auto fields = [] {
    FieldList<Options> made;
    made.add(&Options::expand,
             {"expand", "Enlarge the result so that no pixel is displaced out of it"});
    add_valid_value_fields(made);
    made.add(&Options::empty, {.name = "empty",
                               .help = "The value where no valid pixel lands; may be nan",
                               .may_be_nan = true});
    return made;
  }();
  return fields;
}

Correction::Correction(const Devices& devices, const Settings& settings, const Arrays& inputs,
                       const FrameSource& example, const Log& log, PluginCache& cache)
    : options_(option_fields().parse(settings)) {
  warn_of_idle_settings(option_fields().fields(), settings,
                        {{{"delta_dummy"}, "dummy", options_.dummy.has_value()}}, log);
  Stages& stages = PluginCache::as<Stages>(cache.on_host);
  const Shape shape = example.shape();
  const Settings for_shape{{"shape", shape_text(shape)}};
  RebinPlan plan{.valid = usual_valid_values(example.dtype(), options_)};
  plan.layout = stages.layout.get({for_shape, pick(inputs, Distortion::input_names())},
                                  [&] { return layout_of(inputs, shape); });
  plan.mask = stages.mask.get({for_shape, pick(inputs, {"mask"})},
                              [&] { return mask_among(inputs, shape); });
  plan.normalization = stages.normalization.get({.parts = {plan.mask}}, [&] {
    Array ones = plan.mask->converted(DType::float32);
    for (float& value : ones.values<float>()) value = 1 - value;
    return ones;
  });
  plan.grid = stages.grid.get({pick(settings, {"expand"}), {}, {plan.layout, plan.mask}},
                              [&] { return grid_of(*plan.layout, *plan.mask, options_.expand); });
  grid_ = *plan.grid;
  outside_ = part_outside(*plan.layout, *plan.mask, grid_);
  rebinner_ = make_rebinner(devices, plan, {example}, stages.matrix,
                            PluginCache::as<RebinPipelines>(cache.on_devices));
}

Array Correction::origin() const {
  return to_array<double>({grid_.y->low, grid_.x.low}, {2});
}

Array Correction::allocate(std::size_t frames) const {
  return {DType::float32, {frames, grid_.y->count, grid_.x.count}};
}

void Correction::fill(const RebinnedBatch& batch, Array& images, std::size_t first) const {
  const std::size_t pixels = grid_.count();
  const auto empty = static_cast<float>(options_.empty);
  float* const values = images.values<float>().data() + first * pixels;
  parallel_pieces(batch.frames.count * pixels, pixels_per_thread, [&](Range part) {
    for (std::size_t i = part.first; i < part.end(); ++i) {
      values[i] = batch.sums[i].count > 0 ? batch.sums[i].signal : empty;
    }
  });
  for (std::size_t frame = 0; frame < batch.frames.count; ++frame) {
    if (!batch.faults[frame].empty()) std::fill_n(values + frame * pixels, pixels, NAN);
  }
}

std::unique_ptr<Computation> configure(const Runtime& runtime, const Settings& settings,
                                       const Data& inputs, PluginCache& cache) {
  return std::make_unique<StackCorrection>(runtime, settings, inputs, cache);
}

}  // namespace beamcl::undistort
