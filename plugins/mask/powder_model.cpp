#include "mask/powder_model.hpp"

#include <algorithm>

#include "base/elements.hpp"
#include "base/vector_trig.hpp"

namespace beamcl::mask {
namespace {

constexpr std::array middle_values{0.2, 0.8};
// Of a normal distribution: the mean of those among its absolute values.
constexpr float middle_deviation = 0.7F;
// A powder's own grains reach so much further than a normal distribution would.
constexpr double tail_of_grains = 4;
constexpr std::size_t most_rings = 50000;
// In pixels, from the top to the foot.
constexpr std::size_t widest_peak = 16;
// A peak over its baseline.
constexpr float peak_contrast = 1.5F;
// Of the light that the rings would give.
constexpr float deep_shadow = 0.65F;
constexpr float half_shadow = 0.88F;
// The light outside the beamstop's edge, over that inside.
constexpr float beamstop_step = 2.5F;

// For each ring, the least or the most among its neighbours.
template <class Better>
std::vector<float> envelope_of(const std::vector<float>& values, std::size_t before,
                               std::size_t after, Better is_better) {
  std::vector<float> envelope = values;
  for (std::size_t i = 0; i < values.size(); ++i) {
    for (std::size_t k = i - std::min(i, before); k < std::min(i + after + 1, values.size()); ++k) {
      if (std::isnan(envelope[i]) || is_better(values[k], envelope[i])) envelope[i] = values[k];
    }
  }
  return envelope;
}

// The light under the peaks. On a mere slope it is the rings' own.
std::vector<float> baseline_of(const std::vector<float>& means) {
  std::vector<float> baseline = envelope_of(means, widest_peak, 0, std::less());
  const std::vector<float> outer = envelope_of(means, 0, widest_peak, std::less());
  for (std::size_t i = 0; i < outer.size(); ++i) baseline[i] = std::fmax(baseline[i], outer[i]);
  return baseline;
}

// The rings under the beamstop are dark all round. Gives the last such ring and the first clear
// one.
std::optional<std::array<std::size_t, 2>> beamstop_edge(const std::vector<float>& means,
                                                        double first_radius, float gain) {
  const std::vector<float> background = envelope_of(means, 0, 8, std::less());
  for (std::size_t ring = 2; ring < means.size() / 4; ++ring) {
    const auto width =
        static_cast<std::size_t>(6 + 0.4 * (first_radius + static_cast<double>(ring)));
    if (width > 80 || ring + 2 * width >= means.size()) break;
    const float inside = std::max({means[ring], means[ring - 1], means[ring - 2], 0.0F});
    const double lacking =
        background[ring + width] * std::pow(first_radius + static_cast<double>(ring), 2);
    if (!(background[ring + width] > beamstop_step * inside && lacking > 25 * gain)) continue;
    const auto beyond = std::span(background).subspan(ring, 2 * width);
    float top = 0;
    for (const float value : beyond) top = std::max(top, value);
    const auto clear =
        std::ranges::find_if(beyond, [&](float value) { return value > 0.9F * top; });
    return {{ring, ring + static_cast<std::size_t>(clear - beyond.begin())}};
  }
  return std::nullopt;
}

}  // namespace

PowderModel::PowderModel(const Devices& devices, const Geometry& geometry) {
  const Shape& shape = geometry.shape();
  const std::size_t pixels = element_count(shape);
  Numbers angles(pixels);
  solid_angle_.resize(pixels);
  polarization_term_.resize(pixels);
  geometry.visit_centres([&](std::size_t row, std::span<const Ray> rays) {
    for (std::size_t i = row * rays.size(); const auto& [t1, t2, t3] : rays) {
      const double squared = t1 * t1 + t2 * t2 + t3 * t3;
      angles[i] = angle_of(std::sqrt(t1 * t1 + t2 * t2), t3);
      solid_angle_[i] =
          static_cast<float>(std::pow(geometry.distance(), 3) / (squared * std::sqrt(squared)));
      polarization_term_[i++] = static_cast<float>((t2 * t2 - t1 * t1) / (squared + t3 * t3));
    }
  });
  const auto [least, most] = std::ranges::minmax(angles);
  const double width = std::max(std::ranges::min(geometry.detector().pixel) / geometry.distance(),
                                (most - least) / most_rings);
  first_radius_ = least / width;
  Array places(DType::float64, {shape[0], shape[1], 2});
  for (std::size_t i = 0; i < pixels; ++i) {
    places.values<double>()[2 * i] = ring_.emplace_back((angles[i] - least) / width) + 0.5;
    rings_ = std::max<std::size_t>(rings_, ring_[i] + 1);
  }
  const RebinPlan plan{
      .layout = std::make_shared<PixelLayout>(PixelLayout{PixelLayout::Form::points, places}),
      .mask = std::make_shared<Array>(DType::uint8, shape),
      .grid = std::make_shared<BinGrid>(BinGrid{{0, static_cast<double>(rings_), rings_}}),
      .normalization = std::make_shared<Array>(to_array(std::vector<float>(pixels, 1), shape)),
      .valid = {.keeps_negative = true},
      .quantiles = middle_values};
  rebinner_ = make_rebinner(devices, plan, {ArrayFrames(*plan.normalization, "frames")}, matrix_,
                            pipelines_);
}

std::vector<float> PowderModel::ring_means(const Frame& frame,
                                           const std::function<float(std::size_t)>& value_of) {
  Array image(DType::float32, {frame.rows, frame.columns});
  const auto values = image.values<float>();
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = frame.reasons[i] == none ? value_of(i) : NAN;
  std::vector<float> means;
  rebinner_->run({ArrayFrames(image, "frames")}, [&](const RebinnedBatch& batch) {
    for (const BinSums& sums : std::span(batch.sums, rings_))
      means.push_back(sums.count > 0 ? sums.signal / sums.count : NAN);
    return true;
  });
  return means;
}

// By the regression of each pixel's share of its ring on the term, within the rings.
double PowderModel::polarization_in(const Frame& frame) const {
  struct Sums {
    double count = 0, x = 0, y = 0, xx = 0, xy = 0;
  };
  std::vector<Sums> of_rings(rings_);
  for (std::size_t i = 0; i < ring_.size(); ++i) {
    const double x = polarization_term_[i],
                 y = frame.values[i] / (solid_angle_[i] * means_[ring_[i]]);
    if (frame.reasons[i] != none || !(y >= 0 && y < 3)) continue;
    Sums& sums = of_rings[ring_[i]];
    sums = {sums.count + 1, sums.x + x, sums.y + y, sums.xx + x * x, sums.xy + x * y};
  }
  double covariance = 0, variance = 1e-30;
  for (const auto& [count, x, y, xx, xy] : of_rings) {
    covariance += count > 0 ? xy - x * y / count : 0;
    variance += count > 0 ? xx - x * x / count : 0;
  }
  return std::clamp(-covariance / variance, -0.99, 0.99);
}

void PowderModel::fit(const Frame& frame) {
  const auto corrected = [&](std::size_t i) { return frame.values[i] / correction_[i]; };
  correction_ = solid_angle_;
  means_ = ring_means(frame, corrected);
  const auto polarization = static_cast<float>(polarization_in(frame));
  for (std::size_t i = 0; i < correction_.size(); ++i)
    correction_[i] *= 1 - polarization * polarization_term_[i];
  means_ = ring_means(frame, corrected);
  deviations_ = ring_means(frame, [&](std::size_t i) {
    return std::abs(corrected(i) - means_[ring_[i]]) / middle_deviation;
  });
}

Flags PowderModel::find_shadows(const Frame& frame, double threshold) const {
  // Grains make the rings uneven, so the light between them counts for most.
  std::vector<float> background = envelope_of(means_, 3, 3, std::less());
  for (std::size_t ring = 0; const float baseline : baseline_of(means_)) {
    background[ring] = std::fmin(background[ring], baseline);
    ++ring;
  }
  const auto edge = beamstop_edge(means_, first_radius_, frame.gain);
  if (edge) std::fill_n(background.begin(), (*edge)[1] + 3, means_[(*edge)[1]]);
  const std::size_t pixels = ring_.size();
  std::vector<float> seen(pixels), expected(pixels);
  for (std::size_t i = 0; i < pixels; ++i) {
    const float low = background[ring_[i]], own = std::max(means_[ring_[i]], low);
    if (frame.reasons[i] != none || !(low > 0)) continue;
    expected[i] = low * correction_[i] * low / own;
    seen[i] = std::min(frame.values[i] * low / own * low / own, 3 * expected[i] + 3 * frame.gain);
  }
  Flags deep(pixels), likely(pixels), half(pixels);
  for (const std::size_t reach : {2, 4, 8}) {
    const std::vector<float> found = frame.box_sums(seen, reach),
                             wanted = frame.box_sums(expected, reach);
    for (std::size_t i = 0; i < pixels; ++i) {
      const double deficit = found[i] < deep_shadow * wanted[i]
                                 ? (wanted[i] - found[i]) / std::sqrt(frame.gain * wanted[i])
                                 : 0;
      deep[i] |= deficit > threshold;
      likely[i] |= deficit > threshold / 2;
      half[i] |= reach == 2 && found[i] < half_shadow * wanted[i];
    }
  }
  for (std::size_t i = 0; i < pixels && edge; ++i) deep[i] |= ring_[i] <= (*edge)[0];
  frame.spread(deep, pixels, likely);
  frame.spread(deep, 8, half);
  return deep;
}

std::vector<float> PowderModel::excesses_in(const Frame& frame, double threshold) const {
  // A ring may lie a pixel from its place.
  const std::vector<float> means = envelope_of(means_, 1, 1, std::greater());
  const std::vector<float> deviations = envelope_of(deviations_, 1, 1, std::greater());
  std::vector<float> excesses(ring_.size());
  for (std::size_t i = 0; i < ring_.size(); ++i) {
    const float expected = means[ring_[i]] * correction_[i];
    // Counts have a longer tail than the normal distribution.
    const double counting = std::sqrt(frame.gain * (std::max(expected, 0.0F) + frame.gain)) +
                            frame.gain * threshold / 6;
    const double graininess = std::max(deviations[ring_[i]] * correction_[i] - counting, 0.0);
    excesses[i] =
        static_cast<float>((frame.values[i] - expected) / (counting + tail_of_grains * graininess));
  }
  return excesses;
}

Flags PowderModel::find_spots(const Frame& frame, double threshold) const {
  const std::vector<float> excesses = excesses_in(frame, threshold);
  Flags bright(excesses.size()), raised(excesses.size());
  for (std::size_t i = 0; i < excesses.size(); ++i) {
    bright[i] = frame.reasons[i] == none && excesses[i] > threshold;
    raised[i] = excesses[i] > threshold / 3;
  }
  frame.spread(bright, 8, raised);
  return bright;
}

Flags PowderModel::find_peaks() const {
  const std::vector<float> tops = envelope_of(means_, 2, 2, std::greater()),
                           baseline = baseline_of(means_);
  Flags peaks(ring_.size());
  for (std::size_t i = 0; i < peaks.size(); ++i)
    peaks[i] = tops[ring_[i]] > peak_contrast * baseline[ring_[i]];
  return peaks;
}

double PowderModel::masked_share_of_peaks(const Frame& frame) const {
  const Flags peaks = find_peaks();
  const std::vector<float> baseline = baseline_of(means_);
  double kept = 0, masked = 0;
  for (std::size_t i = 0; i < peaks.size(); ++i) {
    if (!peaks[i]) continue;
    const double light = frame.values[i] - baseline[ring_[i]] * correction_[i];
    if (frame.reasons[i] == none) kept += light;
    if (frame.reasons[i] == spot || frame.reasons[i] == hot_or_dead) masked += light;
  }
  return kept > 0 && masked > 0 ? masked / (kept + masked) : 0;
}

}  // namespace beamcl::mask
