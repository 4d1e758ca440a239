#include "tomo/rings/stripes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace beamcl::tomo {
namespace {

// Vo's test: a line through the middle half of the sorted values gives their noise. The columns
// that stand out from it are marked, and so are their neighbours.
std::vector<bool> outstanding(const std::vector<double>& values, double snr) {
  const std::size_t count = values.size();
  std::vector<bool> marked(count);
  if (count < 8) return marked;
  std::vector<double> sorted = values;
  std::ranges::sort(sorted);
  const Range middle{count / 4, count - 2 * (count / 4) - 1};
  const double mean_rank = static_cast<double>(middle.first + middle.end() - 1) / 2;
  double mean = 0;
  double moment = 0;
  double spread = 0;
  for (std::size_t i = middle.first; i < middle.end(); ++i) {
    const double rank = static_cast<double>(i) - mean_rank;
    mean += sorted[i] / static_cast<double>(middle.count);
    moment += rank * sorted[i];
    spread += rank * rank;
  }
  const double low = mean - moment / spread * mean_rank;
  const double high = low + moment / spread * static_cast<double>(count - 1);
  // Without noise, rounding would stand out.
  const double margin = snr * std::max(high - low, 1e-5);
  for (std::size_t i = 0; i < count; ++i) {
    if ((sorted.back() >= high + margin && values[i] > high + margin / 2) ||
        (sorted.front() <= low - margin && values[i] <= low - margin / 2)) {
      marked[i] = marked[mirrored(static_cast<std::int64_t>(i) - 1, count)] =
          marked[std::min(i + 1, count - 1)] = true;
    }
  }
  return marked;
}

}  // namespace

std::size_t mirrored(std::int64_t index, std::size_t count) {
  const std::size_t folded = static_cast<std::size_t>(index < 0 ? -1 - index : index) % (2 * count);
  return folded < count ? folded : 2 * count - 1 - folded;
}

std::vector<double> running_median(const std::vector<double>& values, std::size_t size) {
  const auto reach = static_cast<std::int64_t>(size / 2);
  const auto at = [&](std::int64_t index) { return values[mirrored(index, values.size())]; };
  std::vector<double> window;
  for (std::int64_t i = -reach; i <= reach; ++i) window.push_back(at(i));
  std::ranges::sort(window);
  std::vector<double> medians;
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    medians.push_back(window[reach]);
    window.erase(std::ranges::lower_bound(window, at(i - reach)));
    window.insert(std::ranges::lower_bound(window, at(i + reach + 1)), at(i + reach + 1));
  }
  return medians;
}

std::vector<std::array<std::int32_t, 2>> dead_column_anchors(const std::vector<double>& roughness,
                                                             const Options& options) {
  const auto count = static_cast<std::int32_t>(roughness.size());
  std::vector<double> ratios = running_median(roughness, options.ring_wide_size);
  const double mean = std::reduce(ratios.begin(), ratios.end()) / count;
  for (std::int32_t i = 0; i < count; ++i)
    ratios[i] = mean == 0 ? 1 : roughness[i] / (ratios[i] == 0 ? mean : ratios[i]);
  std::vector<bool> dead = outstanding(ratios, options.ring_snr);
  for (std::int32_t i = 0; i < count; ++i) dead[i] = dead[i] && i >= 2 && i + 2 < count;
  // So many would be the sample.
  if (std::count(dead.begin(), dead.end(), true) >= count / 3) dead.assign(count, false);
  std::vector<std::array<std::int32_t, 2>> anchors(count);
  for (std::int32_t i = 0; i < count; ++i) anchors[i][0] = dead[i] ? anchors[i - 1][0] : i;
  for (std::int32_t i = count; i-- > 0;) anchors[i][1] = dead[i] ? anchors[i + 1][1] : i;
  return anchors;
}

std::vector<double> wide_stripe_factors(std::vector<double> ratios, const Options& options) {
  const std::vector<bool> is_stripe = outstanding(ratios, options.ring_snr);
  for (std::size_t i = 0; i < ratios.size(); ++i) {
    if (is_stripe[i] || ratios[i] < 1e-6) ratios[i] = 0;
  }
  return ratios;
}

// Thomas's algorithm for (L + alpha) smooth = alpha means, with L the second difference.
std::vector<double> titarenko_offsets(const std::vector<double>& means, double alpha) {
  const std::size_t count = means.size();
  std::vector<double> carried(count);
  std::vector<double> smooth(count);
  for (std::size_t i = 0; i < count; ++i) {
    carried[i] = 1 / (alpha + (i > 0 ? 1 - carried[i - 1] : 0) + (i + 1 < count ? 1 : 0));
    smooth[i] = (alpha * means[i] + (i > 0 ? smooth[i - 1] : 0)) * carried[i];
  }
  for (std::size_t i = count - 1; i-- > 0;) smooth[i] += carried[i] * smooth[i + 1];
  for (std::size_t i = 0; i < count; ++i) smooth[i] -= means[i];
  return smooth;
}

}  // namespace beamcl::tomo
