#include "mask/masking.hpp"

#include <algorithm>

#include "base/elements.hpp"
#include "base/frames/negative_noise.hpp"
#include "mask/powder_model.hpp"
#include "ops/rebin/pixel_maps.hpp"

namespace beamcl::mask {
namespace {

// Of the pixels, and of the light in the rings.
constexpr double doubtful_share = 0.2;
constexpr double doubtful_loss = 0.05;

class Masking final : public Algorithm {
 public:
  Masking(const Runtime& runtime, const Settings& settings, const Arrays& inputs)
      : log_(runtime.log()),
        options_(option_fields().parse(settings)),
        shape_(ArrayFrames(inputs.at("frames"), "frames").shape()),
        given_(mask_among(inputs, shape_)) {
    if (options_.distance || !options_.fit2d.empty()) {
      const Geometry geometry = geometry_of(options_, inputs, shape_, log_);
      detector_ = geometry.detector();
      model_.emplace(runtime.devices(), geometry);
    } else {
      if (find_model(options_.detector)) detector_ = detector_of(options_, inputs, shape_, log_);
      if (!options_.keep_shadows || !options_.keep_spots)
        log_.warn(
            "only gaps and hot or dead pixels are sought; the beamstop and spots need a geometry, "
            "such as a .poni file");
    }
  }

  Result execute(const Arrays& data, const ProgressCallback& progress) override {
    if (!progress({0, 2})) return {.cancelled = true};
    Frame frame = frame_of(data);
    frame.mark(find_blank_lines(frame), gap);
    frame.gain = estimate_gain(frame);
    Flags odd = find_hot_and_dead(frame, options_.threshold);
    if (!progress({1, 2})) return {.cancelled = true};
    if (model_) {
      model_->fit(frame);
      // A grain of the powder may light a single pixel too.
      const std::vector<float> excesses = model_->excesses_in(frame, options_.threshold);
      const Flags spared = options_.keep_spots ? model_->find_peaks() : Flags(odd.size());
      for (std::size_t i = 0; i < odd.size(); ++i)
        odd[i] &= excesses[i] < 0 || (excesses[i] > options_.threshold && !spared[i]);
    }
    frame.mark(odd, hot_or_dead);
    if (model_) {
      const auto mark_with_margin = [&](Flags flags, Reason reason) {
        frame.spread(flags, options_.margin);
        frame.mark(flags, reason);
      };
      if (!options_.keep_shadows)
        mark_with_margin(model_->find_shadows(frame, options_.threshold), shadow);
      if (!options_.keep_spots)
        mark_with_margin(model_->find_spots(frame, options_.threshold), spot);
      if (const double lost = model_->masked_share_of_peaks(frame); lost > doubtful_loss) {
        log_.warn(
            "the masked spots hold {:.0f}% of the light in the rings; if they are the sample's own "
            "grains, this changes the peaks' areas, and keep_spots keeps them",
            100 * lost);
      }
    }
    return result_of(frame);
  }

 private:
  // The mean of the frames.
  Frame frame_of(const Arrays& data) const {
    const Detector* detector = detector_ ? &*detector_ : nullptr;
    const PixelValidity valid = valid_values(detector, options_, data.at("frames").dtype());
    if (!valid.keeps_negative && data.at("frames").dtype() < DType::float32 &&
        has_negative_noise(data.at("frames")))
      log_.warn(
          "many pixels are negative and are masked as a detector's flags; if a dark was "
          "subtracted, keep_negative keeps them");
    Frame frame{shape_[0], shape_[1],
                to_vector<float>(mean_image_of(data, "frames", shape_, valid)),
                to_vector<std::uint8_t>(given_)};
    Flags gaps = to_vector<std::uint8_t>(mask_of(detector, {}, shape_));
    for (std::size_t i = 0; i < gaps.size(); ++i) gaps[i] |= !std::isfinite(frame.values[i]);
    frame.mark(gaps, gap);
    return frame;
  }

  Result result_of(const Frame& frame) const {
    const Array reasons = to_array(frame.reasons, shape_);
    Result result{{{"mask", mask_among({{"mask", reasons}}, shape_)}, {"reasons", reasons}}};
    const auto count = [&](Reason reason) {
      return static_cast<std::int64_t>(std::ranges::count(frame.reasons, reason));
    };
    result.figures = {{"masked_pixels", std::ssize(frame.reasons) - count(none)},
                      {"gap_pixels", count(gap)},
                      {"hot_or_dead_pixels", count(hot_or_dead)},
                      {"shadow_pixels", count(shadow)},
                      {"spot_pixels", count(spot)}};
    const double share = static_cast<double>(count(shadow) + count(spot)) /
                         static_cast<double>(frame.reasons.size());
    if (share > doubtful_share) {
      log_.warn(
          "{:.0f}% of the image is masked as shadows or spots; check the geometry, or for a "
          "textured sample set keep_spots and keep_shadows",
          100 * share);
    }
    return result;
  }

  const Log& log_;
  Options options_;
  Shape shape_;
  Array given_;
  std::optional<Detector> detector_;
  std::optional<PowderModel> model_;
};

}  // namespace

const FieldList<Options>& option_fields() {
  static const auto fields = [] {
    FieldList<Options> made;
    made.add(&Options::threshold,
             {"threshold", "How many standard deviations a pixel must stand out by", "", 2, 1000})
        .add(&Options::margin,
             {"margin", "Also mask so far around shadows and spots", "pixels", 0, 100})
        .add(&Options::keep_spots, {"keep_spots", "Do not mask the spots of single crystals"})
        .add(&Options::keep_shadows,
             {"keep_shadows", "Do not mask the beamstop and other shadows"});
    add_valid_value_fields(made);
    add_geometry_fields(made);
    return made;
  }();
  return fields;
}

std::unique_ptr<Algorithm> configure(const Runtime& runtime, const Settings& settings,
                                     const Arrays& inputs, PluginCache& /*cache*/) {
  return std::make_unique<Masking>(runtime, settings, inputs);
}

}  // namespace beamcl::mask
