#include "ptycho/data/counts.hpp"

#include <numeric>

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "ranks/communicator.hpp"

namespace beamcl::ptycho {
namespace {

bool has_counts(const Problem& problem, const Counts& counts, std::size_t frame) {
  std::vector<float> row(problem.columns);
  for (std::size_t i = 0; i < problem.rows; ++i) {
    // The middle row usually settles it.
    const std::size_t first = (i + problem.rows / 2) % problem.rows * problem.columns;
    counts.read(frame, {first, problem.columns}, row.data());
    if (*std::max_element(row.begin(), row.end()) > 0) return true;
  }
  return false;
}

}  // namespace

void Counts::read(std::size_t frame, Range pixels, float* counts) const {
  const std::size_t offset = frame * problem_.frame_pixels() + pixels.first;
  const std::size_t row = std::ranges::lower_bound(problem_.held, frame) - problem_.held.begin();
  with_element_type(frames_.dtype(), [&]<class T>(T) {
    if constexpr (std::is_arithmetic_v<T>) {
      const T* raw = frames_.values<T>().data() + row * problem_.frame_pixels() + pixels.first;
      for (std::size_t i = 0; i < pixels.count; ++i) {
        const auto value = static_cast<float>(raw[i]);
        counts[i] = is_count(raw[i]) ? value : masked;
      }
    }
  });
  if (!problem_.mask.empty()) {
    const std::uint8_t* bad = &problem_.mask[offset % problem_.mask.size()];
    for (std::size_t i = 0; i < pixels.count; ++i) counts[i] = bad[i] != 0 ? masked : counts[i];
  }
  if (problem_.dark.empty() && problem_.efficiency.empty() && problem_.exposure.empty()) return;
  const float exposure = problem_.exposure.empty() ? 1 : problem_.exposure[frame];
  for (std::size_t i = 0, pixel = pixels.first; i < pixels.count; ++i, ++pixel) {
    const float dark = problem_.dark.empty() ? 0 : problem_.dark[pixel];
    const float efficiency = problem_.efficiency.empty() ? 1 : problem_.efficiency[pixel];
    const bool good = counts[i] >= 0 && std::isfinite(dark) && efficiency > 0;
    counts[i] = good ? std::max(counts[i] - dark, 0.0F) / (efficiency * exposure) : masked;
  }
}

// Threads divide the pixels, not the frames, so that their number does not change the sums.
Summary summarise(const Problem& problem, const Counts& counts) {
  std::vector<double> sums(problem.frame_pixels());
  std::vector<std::uint32_t> good(problem.frame_pixels());
  parallel_for(problem.frame_pixels(), [&](Range pixels) {
    std::vector<float> values(pixels.count);
    for (const std::size_t frame : problem.held) {
      counts.read(frame, pixels, values.data());
      for (std::size_t i = 0; i < pixels.count; ++i) {
        const std::uint32_t counted = values[i] >= 0 ? 1 : 0;
        sums[pixels.first + i] += values[i] * static_cast<float>(counted);
        good[pixels.first + i] += counted;
      }
    }
  });
  Numbers good_in_all(good.begin(), good.end());
  Numbers is_empty(problem.frames);
  for (const std::size_t frame : problem.held)
    is_empty[frame] = has_counts(problem, counts, frame) ? 0 : 1;
  for (Numbers* own : {&sums, &good_in_all, &is_empty}) problem.processes.sum(*own);
  std::ranges::copy(good_in_all, good.begin());

  Summary summary{sums, std::accumulate(sums.begin(), sums.end(), 0.0)};
  for (std::size_t pixel = 0; pixel < sums.size(); ++pixel) {
    if (good[pixel] > 0) summary.mean_frame[pixel] /= good[pixel];
    summary.masked_samples += problem.frames - good[pixel];
  }
  if (summary.masked_samples == problem.frames * problem.frame_pixels()) {
    fail<DataError>("every pixel is masked; in a mask, zero marks a good pixel");
  }
  if (summary.total == 0) fail<DataError>("the frames hold no counts in any good pixel");

  for (std::size_t frame = 0; frame < problem.frames; ++frame) {
    if (is_empty[frame] > 0) summary.empty_frames.push_back(frame);
  }
  if (!summary.empty_frames.empty()) {
    problem.log.warn("{} of the {} frames are empty; --exclude empty leaves them out",
                     summary.empty_frames.size(), problem.frames);
  }
  return summary;
}

}  // namespace beamcl::ptycho
