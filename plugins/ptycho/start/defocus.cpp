#include "ptycho/start/defocus.hpp"

#include <numeric>

#include "base/interval.hpp"
#include "base/parallel.hpp"
#include "ranks/communicator.hpp"

namespace beamcl::ptycho {
namespace {

constexpr std::size_t most_anchors = 48;
constexpr std::size_t neighbours_of_each = 4;
constexpr std::size_t most_bright_pixels = 3000;
constexpr double least_defocus = 0.1;
constexpr double defocus_ratio = 1.04;
// By how much the shadows must agree better than at the opposite defocus, which any likeness of
// neighbouring frames favours equally.
constexpr double least_contrast = 0.15;

class Shadows {
 public:
  Shadows(const Problem& problem, const Counts& counts, const std::vector<double>& mean)
      : problem_(problem) {
    find_bright_pixels(mean);
    for (std::size_t anchor = 0; anchor < problem.frames;
         anchor += ceil_div(problem.frames, most_anchors))
      add_pairs(anchor);
    std::vector<std::pair<const std::size_t, std::vector<float>>*> all;
    for (auto& each : shadows_) all.push_back(&each);
    parallel_each(all.size(),
                  [&](std::size_t i) { all[i]->second = shadow_of(all[i]->first, counts, mean); });
    for (auto& each : shadows_) problem.processes.sum(each.second);
  }

  // The share of the detector's width that the beam shifted probes.
  double opening() const { return (across_.width() + 1) / static_cast<double>(problem_.columns); }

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
  // Those with a fifth of what the median photon's pixel has.
  void find_bright_pixels(const std::vector<double>& mean) {
    std::vector<double> sorted = mean;
    std::ranges::sort(sorted);
    double rest = std::accumulate(sorted.begin(), sorted.end(), 0.0) / 2;
    const double level =
        0.2 * *std::ranges::find_if(sorted, [&](double value) { return (rest -= value) <= 0; });
    index_.assign(mean.size(), -1);
    for (std::size_t pixel = 0; pixel < mean.size(); ++pixel) {
      if (mean[pixel] <= level) continue;
      index_[pixel] = static_cast<std::int32_t>(bright_.size());
      bright_.push_back({pixel / problem_.columns, pixel % problem_.columns});
      across_.include(static_cast<double>(bright_.back()[1]));
    }
  }

  void add_pairs(std::size_t anchor) {
    std::vector<std::pair<double, std::size_t>> others;
    for (std::size_t frame = 0; frame < problem_.frames; ++frame) {
      const RowColumn& here = problem_.positions[anchor];
      const double distance = std::hypot(problem_.positions[frame][0] - here[0],
                                         problem_.positions[frame][1] - here[1]);
      if (distance >= 1) others.emplace_back(distance, frame);
    }
    std::ranges::sort(others);
    others.resize(std::min(others.size(), neighbours_of_each));
    for (const auto& other : others) {
      pairs_.emplace_back(anchor, other.second);
      shadows_[anchor];
      shadows_[other.second];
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
  Interval across_;
  std::vector<std::pair<std::size_t, std::size_t>> pairs_;
  std::map<std::size_t, std::vector<float>> shadows_;
};

}  // namespace

RowColumn find_defocus(const Problem& problem, const Counts& counts, const Summary& summary) {
  // One distance from the focus gives both.
  const double row_share = static_cast<double>(problem.columns) /
                           static_cast<double>(problem.rows) /
                           std::pow(problem.options.pixel_aspect, 2);
  const auto both = [&](double defocus) { return RowColumn{row_share * defocus, defocus}; };
  if (problem.options.defocus) return both(*problem.options.defocus);
  const Shadows shadows(problem, counts, summary.mean_frame);
  // Up to a beam somewhat wider than the window.
  Numbers trials{least_defocus, -least_defocus};
  while (-trials.back() < 1.5 / shadows.opening())
    trials.insert(trials.end(), {-defocus_ratio * trials.back(), defocus_ratio * trials.back()});
  Numbers scores(trials.size());
  parallel_each(trials.size(),
                [&](std::size_t i) { scores[i] = shadows.agreement(both(trials[i])); });
  std::optional<std::size_t> best;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const bool stands_out = scores[i] > std::max(scores[i ^ 1U], 0.0) + least_contrast;
    if (stands_out && (!best || scores[i] > scores[*best])) best = i;
  }
  return best ? both(trials[*best]) : RowColumn{};
}

}  // namespace beamcl::ptycho
