#include "waves/screen.hpp"

#include <numeric>

#include "base/elements.hpp"
#include "beamline/peak_width.hpp"

namespace beamcl::waves {
namespace {

constexpr std::size_t usual_bins = 256;
constexpr std::size_t figure_bins = 2048;
// The screen covers where the profile has this share of its peak, and a margin.
constexpr double least_shown = 2e-3;
constexpr double screen_margin = 1.5;

using Values = Numbers Profile::*;

double sum_of(const Numbers& values) {
  return std::reduce(values.begin(), values.end());
}

Numbers summed(const std::vector<Weighted>& pictures, std::size_t axis, const Window& window,
               std::size_t bins, Values values = &Profile::powers) {
  Numbers sum(bins);
  for (const auto [picture, weight] : pictures) {
    const Window& own = picture->profiles[axis].window;
    const Numbers& powers = picture->profiles[axis].*values;
    if (powers.empty() || weight == 0) continue;
    const Numbers binned =
        Resampling(Resampling::Of::intensity, own, powers.size(), window, bins)(powers);
    for (std::size_t i = 0; i < bins; ++i) sum[i] += weight * binned[i];
  }
  return sum;
}

// Where the sum has this share of its peak. Bins are narrowed until many lie within that.
Window around_light(const std::vector<Weighted>& pictures, std::size_t axis, double share,
                    Values values = &Profile::powers) {
  Interval span;
  for (const Weighted& own : pictures) {
    if (own.picture->power() > 0) span.include(own.picture->profiles[axis].window.span());
  }
  if (!(span.width() > 0)) return {0, 1e-3};
  for (int zoom = 0; zoom < 6; ++zoom) {
    const Window window{span.at(0), span.width()};
    const Numbers sum = summed(pictures, axis, window, figure_bins, values);
    const double level = share * std::ranges::max(sum), cell = window.cell(figure_bins);
    span = {};
    for (std::size_t i = 0; i < sum.size(); ++i) {
      if (sum[i] >= level)
        span.include({window.place(i, figure_bins) - cell, window.place(i, figure_bins) + cell});
    }
    if (span.width() > window.width / 16) break;
  }
  return {span.at(0), screen_margin * span.width()};
}

void add_widths(const std::vector<Weighted>& pictures, std::size_t axis, Settings& figures) {
  const Window screen = around_light(pictures, axis, least_shown);
  const std::string ending = axis == 0 ? "_x_m" : "_z_m";
  const Window peak = around_light(pictures, axis, 0.25, &Profile::cut);
  figures["fwhm" + ending] =
      peak.cell(figure_bins) *
      beamline::width_at_half(summed(pictures, axis, peak, figure_bins, &Profile::cut));
  const Numbers powers = summed(pictures, axis, screen, figure_bins);
  const double total = sum_of(powers);
  double mean = 0, square = 0;
  for (std::size_t i = 0; i < powers.size(); ++i) {
    const double arm = screen.place(i, figure_bins) - screen.centre;
    mean += arm * powers[i] / total;
    square += arm * arm * powers[i] / total;
  }
  figures["mean" + ending] = screen.centre + mean;
  figures["rms" + ending] = std::sqrt(square - mean * mean);
}

}  // namespace

Stencil Profile::middle() const {
  const auto peak = std::ranges::max_element(powers);
  double moment = 0;
  for (std::size_t i = 0; i < powers.size(); ++i) moment += static_cast<double>(i) * powers[i];
  Stencil made = Stencil::around(*peak > 0 ? moment / sum_of(powers) : 0, 8);
  if (made.of(powers.data(), powers.size()) < *peak / 2) made = {peak - powers.begin(), {1}};
  for (double& weight : made.weights) weight /= window.cell(powers.size());
  return made;
}

double Picture::power() const {
  return sum_of(profiles[0].powers);
}

Counts Screen::counts() const {
  return {beamline_.screen_bins(), beamline_.screen_bins()};
}

Window Screen::window_for(const std::vector<Weighted>& pictures, std::size_t axis) const {
  return beamline_.screen_width[axis] > 0 ? Window{0, beamline_.screen_width[axis]}
                                          : around_light(pictures, axis, least_shown);
}

void Screen::frame(Picture& picture) const {
  picture.counts = counts();
  for (std::size_t axis = 0; axis < 2; ++axis) {
    picture.windows[axis] = window_for({{&picture, 1}}, axis);
    if (has_one_wave_ || beamline_.screen_width[axis] > 0) continue;
    picture.windows[axis].width *= 1.5;
    picture.counts[axis] = std::min<std::size_t>(picture.counts[axis] * 3 / 2, 768);
  }
}

std::pair<Windows, Counts> Screen::describe(const std::vector<Weighted>& pictures,
                                            Result& result) const {
  const Windows windows{window_for(pictures, 0), window_for(pictures, 1)};
  const Counts bins = counts();
  Numbers image(bins[0] * bins[1]);
  double transmission = 0;
  for (const auto [picture, weight] : pictures) {
    if (picture->image.empty()) continue;
    const std::vector<float> own =
        has_one_wave_ ? picture->image
                      : resampled(Resampling::Of::bins, picture->image, picture->windows,
                                  picture->counts, windows, bins);
    // Interpolation rings a little at a sharp edge.
    for (std::size_t i = 0; i < own.size(); ++i) image[i] += weight * std::max(own[i], 0.0F);
    transmission += weight * picture->power();
  }
  result.arrays["intensity"] = to_array(image, {bins[1], bins[0]});
  for (std::size_t axis = 0; axis < 2; ++axis) {
    Numbers places;
    for (std::size_t i = 0; i < bins[axis]; ++i)
      places.push_back(windows[axis].place(i, bins[axis]));
    result.arrays[axis == 0 ? "x" : "z"] = to_array(places, {places.size()});
    add_widths(pictures, axis, result.figures);
  }
  beamline_.source.add_flux(transmission, result.figures);
  return {windows, bins};
}

double change_between(const std::vector<Weighted>& before, const std::vector<Weighted>& after) {
  double worst = 0;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    for (const double share : {0.25, least_shown}) {
      const Window window = around_light(after, axis, share);
      const Numbers old = summed(before, axis, window, usual_bins),
                    now = summed(after, axis, window, usual_bins);
      const double change =
          std::transform_reduce(old.begin(), old.end(), now.begin(), 0.0, std::plus(),
                                [](double a, double b) { return std::abs(a - b); });
      worst = std::max(worst, sum_of(now) > 0 ? change / sum_of(now) : HUGE_VAL);
    }
  }
  return worst;
}

}  // namespace beamcl::waves
