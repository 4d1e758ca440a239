#include "ptycho/start/defocus.hpp"

#include <numeric>

#include "base/interval.hpp"
#include "base/parallel.hpp"
#include "ptycho/data/neighbours.hpp"
#include "ranks/communicator.hpp"

namespace beamcl::ptycho {
namespace {

constexpr std::size_t most_shadow_anchors = 48;
constexpr std::size_t neighbours_of_each = 4;
constexpr std::size_t most_bright_pixels = 3000;
constexpr double least_defocus = 0.1;
constexpr double defocus_ratio = 1.04;
// By how much the shadows must agree better than at the opposite defocus, which any likeness of
// neighbouring frames favours equally.
constexpr double least_contrast = 0.15;

// Each axis is then varied by itself.
constexpr double astigmatism_ratio = 1.2;
constexpr int astigmatism_steps = 7;
constexpr double least_gain_of_astigmatism = 0.03;

double bright_level(const Numbers& mean_frame) {
  return 0.2 * level_of_median_photon(mean_frame);
}

class Shadows {
 public:
  Shadows(const Problem& problem, const Counts& counts, const std::vector<double>& mean)
      : problem_(problem) {
    find_bright_pixels(mean);
    for (std::size_t anchor = 0; anchor < problem.frames;
         anchor += ceil_div(problem.frames, most_shadow_anchors))
      add_pairs(anchor);
    std::vector<std::pair<const std::size_t, std::vector<float>>*> all;
    for (auto& each : shadows_) all.push_back(&each);
    parallel_each(all.size(),
                  [&](std::size_t i) { all[i]->second = shadow_of(all[i]->first, counts, mean); });
    for (auto& each : shadows_) problem.processes.sum(each.second);
  }

  // The correlation where the shadows overlap; 0 if they hardly do.
  double agreement(const RowColumn& defocus) const {
    double sum = 0;
    std::size_t count = 0;
    const std::size_t stride = ceil_div(bright_.size(), most_bright_pixels);
    for (const auto& [first, second] : pairs_) {
      const auto shift = [&, a = first, b = second](std::size_t axis) {
        return static_cast<std::size_t>(std::llround(
            (problem_.positions[b][axis] - problem_.positions[a][axis]) / defocus[axis]));
      };
      const std::array moved{shift(0), shift(1)};
      const std::vector<float>& own = shadows_.at(first);
      const std::vector<float>& other = shadows_.at(second);
      for (std::size_t i = 0; i < bright_.size(); i += stride) {
        const std::size_t row = bright_[i][0] + moved[0];
        const std::size_t column = bright_[i][1] + moved[1];
        const std::int32_t index = row < problem_.rows && column < problem_.columns
                                       ? index_[row * problem_.columns + column]
                                       : -1;
        if (index < 0) continue;
        sum += own[index] * other[i];
        ++count;
      }
    }
    return 20 * count * stride > pairs_.size() * bright_.size() ? sum / static_cast<double>(count)
                                                                : 0;
  }

 private:
  void find_bright_pixels(const std::vector<double>& mean) {
    const double level = bright_level(mean);
    index_.assign(mean.size(), -1);
    for (std::size_t pixel = 0; pixel < mean.size(); ++pixel) {
      if (mean[pixel] <= level) continue;
      index_[pixel] = static_cast<std::int32_t>(bright_.size());
      bright_.push_back({pixel / problem_.columns, pixel % problem_.columns});
    }
  }

  void add_pairs(std::size_t anchor) {
    for (const std::size_t other :
         nearest_frames(problem_.positions, anchor, neighbours_of_each, 1)) {
      pairs_.emplace_back(anchor, other);
      shadows_[anchor];
      shadows_[other];
    }
  }

  // A frame over the mean frame at the bright pixels, with a mean of 0 and a variance of 1. Zeros
  // if another process holds it.
  std::vector<float> shadow_of(std::size_t frame, const Counts& counts,
                               const std::vector<double>& mean) const {
    if (!std::ranges::binary_search(problem_.held, frame))
      return std::vector<float>(bright_.size());
    std::vector<float> values(problem_.frame_pixels());
    counts.read(frame, {0, values.size()}, values.data());
    std::vector<float> shadow;
    for (const auto& [row, column] : bright_) {
      const std::size_t pixel = row * problem_.columns + column;
      shadow.push_back(values[pixel] < 0 ? 1 : static_cast<float>(values[pixel] / mean[pixel]));
    }
    const auto size = static_cast<double>(shadow.size());
    const auto level =
        static_cast<float>(std::accumulate(shadow.begin(), shadow.end(), 0.0) / size);
    for (float& value : shadow) value -= level;
    const auto spread = static_cast<float>(
        std::sqrt(std::inner_product(shadow.begin(), shadow.end(), shadow.begin(), 1e-20) / size));
    for (float& value : shadow) value /= spread;
    return shadow;
  }

  const Problem& problem_;
  std::vector<std::array<std::size_t, 2>> bright_;
  // Of each pixel among those, or -1.
  std::vector<std::int32_t> index_;
  std::vector<std::pair<std::size_t, std::size_t>> pairs_;
  std::map<std::size_t, std::vector<float>> shadows_;
};

}  // namespace

RowColumn along_both_axes(const Problem& problem, double defocus) {
  const double row_share = static_cast<double>(problem.columns) /
                           static_cast<double>(problem.rows) /
                           std::pow(problem.options.pixel_aspect, 2);
  return {row_share * defocus, defocus};
}

double widest_defocus(const Problem& problem, const Summary& summary) {
  const double level = bright_level(summary.mean_frame);
  Interval across;
  for (std::size_t pixel = 0; pixel < problem.frame_pixels(); ++pixel) {
    if (summary.mean_frame[pixel] > level)
      across.include(static_cast<double>(pixel % problem.columns));
  }
  return static_cast<double>(problem.columns) / (across.width() + 1);
}

std::vector<RowColumn> defoci_from_shadows(const Problem& problem, const Counts& counts,
                                           const Summary& summary) {
  const Shadows shadows(problem, counts, summary.mean_frame);
  // Up to a beam somewhat wider than the window.
  Numbers trials{least_defocus, -least_defocus};
  const double largest = 1.5 * widest_defocus(problem, summary);
  while (-trials.back() < largest)
    trials.insert(trials.end(), {-defocus_ratio * trials.back(), defocus_ratio * trials.back()});
  Numbers scores(trials.size());
  parallel_each(trials.size(), [&](std::size_t i) {
    scores[i] = shadows.agreement(along_both_axes(problem, trials[i]));
  });
  std::optional<std::size_t> best;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const bool stands_out = scores[i] > std::max(scores[i ^ 1U], 0.0) + least_contrast;
    if (stands_out && (!best || scores[i] > scores[*best])) best = i;
  }
  if (!best) return {};
  const RowColumn round = along_both_axes(problem, trials[*best]);
  std::vector<RowColumn> others;
  for (int down = -astigmatism_steps; down <= astigmatism_steps; ++down) {
    for (int across = -astigmatism_steps; across <= astigmatism_steps; ++across)
      others.push_back({round[0] * std::pow(astigmatism_ratio, down),
                        round[1] * std::pow(astigmatism_ratio, across)});
  }
  Numbers other_scores(others.size());
  parallel_each(others.size(),
                [&](std::size_t i) { other_scores[i] = shadows.agreement(others[i]); });
  const auto top = std::ranges::max_element(other_scores);
  if (*top < scores[*best] + least_gain_of_astigmatism) return {round};
  return {round, others[top - other_scores.begin()]};
}

}  // namespace beamcl::ptycho
