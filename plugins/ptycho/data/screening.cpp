#include "ptycho/data/screening.hpp"

#include <algorithm>
#include <numeric>

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "ptycho/data/bad_pixels.hpp"
#include "ptycho/data/neighbours.hpp"

namespace beamcl::ptycho {
namespace {

// Threads divide the pixels in fixed pieces, so that their number does not change the sums.
constexpr std::size_t pixels_in_a_piece = 1024;
// Noise does not give so many samples the very highest value, if it is this high.
constexpr double least_clipped_samples = 12;
constexpr float least_clipped_value = 255;
// Below that, more pixels must end on it than on the value before it.
constexpr float least_piled_value = 7;
// Of the typical frame's counts. Overlapping spots cannot go from the one to the other in one step.
constexpr double dark_share = 0.03;
constexpr double bright_share = 0.6;
constexpr std::size_t most_named = 6;

struct ScanStatistics {
  PixelStatistics pixels;
  Numbers frame_totals;
};

float total_of(std::span<const float> values) {
  std::array<float, 16> lanes{};
  std::size_t i = 0;
  for (; i + lanes.size() <= values.size(); i += lanes.size()) {
    for (std::size_t k = 0; k < lanes.size(); ++k)
      lanes[k] += values[i + k] > 0 ? values[i + k] : 0;
  }
  for (; i < values.size(); ++i) lanes[0] += std::max(values[i], 0.0F);
  return std::accumulate(lanes.begin(), lanes.end(), 0.0F);
}

void join_processes(const Communicator& processes, ScanStatistics& own) {
  if (processes.size() == 1) return;
  auto& [sums, good, lowest, highest] = own.pixels;
  Numbers good_in_all(good.begin(), good.end());
  for (Numbers* numbers : {&sums, &good_in_all, &own.frame_totals}) processes.sum(*numbers);
  std::ranges::copy(good_in_all, good.begin());
  for (const Array& theirs : processes.all_gather(to_array(lowest, {lowest.size()})))
    std::ranges::transform(lowest, theirs.values<float>(), lowest.begin(), std::ranges::min);
  for (const Array& theirs : processes.all_gather(to_array(highest, {highest.size()})))
    std::ranges::transform(highest, theirs.values<float>(), highest.begin(), std::ranges::max);
}

ScanStatistics gather_statistics(const Problem& problem, const Counts& counts, bool is_raw) {
  ScanStatistics all{PixelStatistics(problem.frame_pixels()), Numbers(problem.frames)};
  const auto parts = pieces({0, problem.frame_pixels()}, pixels_in_a_piece);
  std::vector<std::vector<float>> totals(parts.size());
  parallel_each(parts.size(), [&](std::size_t part) {
    std::vector<float> values(parts[part].count);
    for (const std::size_t frame : problem.held) {
      is_raw ? counts.read_raw(frame, parts[part], values.data())
             : counts.read(frame, parts[part], values.data());
      all.pixels.add(parts[part], values.data());
      totals[part].push_back(total_of(values));
    }
  });
  for (const std::vector<float>& of_part : totals) {
    for (std::size_t i = 0; i < of_part.size(); ++i)
      all.frame_totals[problem.held[i]] += of_part[i];
  }
  join_processes(problem.processes, all);
  return all;
}

std::string first_few(std::vector<std::string> names) {
  if (names.size() <= most_named) return joined(names);
  names.resize(most_named);
  return joined(names) + ", ...";
}

bool mask_bad_pixels(const Problem& problem, PixelStatistics statistics, Counts& counts) {
  statistics.subtract(problem.dark);
  const std::vector<std::uint8_t> faults = find_bad_pixels(statistics, problem.columns);
  for (const auto& [fault, kind] :
       {std::pair(stuck_pixel, "stuck at one value"), {hot_pixel, "hot"}, {dead_pixel, "dead"}}) {
    std::vector<std::string> places;
    for (std::size_t pixel = 0; pixel < faults.size(); ++pixel) {
      if (faults[pixel] == fault)
        places.push_back(shape_text({pixel / problem.columns, pixel % problem.columns}));
    }
    if (places.empty()) continue;
    problem.log.warn("left out {} pixel{} {}: {}", places.size(),
                     places.size() == 1 ? " that is" : "s that are", kind, first_few(places));
    counts.bad_pixels = faults;
  }
  return !counts.bad_pixels.empty();
}

// A detector that saturates gives many samples the same, highest value.
bool mask_clipped_samples(const Problem& problem, const PixelStatistics& statistics,
                          Counts& counts) {
  const float top = std::ranges::max(statistics.highest);
  const bool is_piled =
      top >= least_piled_value && std::ranges::count(statistics.highest, top) >
                                      8 + 3 * std::ranges::count(statistics.highest, top - 1);
  if ((top < least_clipped_value && !is_piled) || problem.options.saturation) return false;
  Numbers clipped{0};
  bool varies = false;
  for (std::size_t pixel = 0; pixel < problem.frame_pixels(); ++pixel) {
    varies |= statistics.highest[pixel] == top && statistics.lowest[pixel] < top;
    for (std::size_t i = 0; statistics.highest[pixel] == top && i < problem.held.size(); ++i) {
      float value = 0;
      counts.read_raw(problem.held[i], {pixel, 1}, &value);
      clipped[0] += value == top ? 1 : 0;
    }
  }
  problem.processes.sum(clipped);
  if (!varies || clipped[0] < least_clipped_samples) return false;
  problem.log.warn(
      "left out {:.0f} samples whose pixels seem saturated at {:.9g}; --saturation sets the value",
      clipped[0], top);
  counts.saturation = top;
  return true;
}

// Empty frames, and runs of dark ones beside a bright one. The other dark frames show an opaque
// sample.
std::vector<std::size_t> frames_without_beam(const Problem& problem, const Numbers& totals) {
  const double typical = level_of_median_photon(totals);
  std::vector<std::size_t> dark, excluded;
  for (std::size_t frame = 0; frame < totals.size(); ++frame) {
    if (totals[frame] <= dark_share * typical) dark.push_back(frame);
  }
  const auto borders_on_light = [&](std::size_t frame) {
    return std::ranges::any_of(nearest_frames(problem.positions, frame, 3), [&](std::size_t other) {
      return totals[other] > bright_share * typical;
    });
  };
  for (const Range run : runs_in(dark)) {
    const std::vector<std::size_t> frames = indices_in(run);
    // The beam is lost and comes back at the ends of a run, so a few frames there tell.
    const auto ends = std::ranges::count_if(frames, [&](std::size_t frame) {
      return (frame == run.first || frame + 1 == run.end()) && borders_on_light(frame);
    });
    std::ranges::copy_if(frames, std::back_inserter(excluded),
                         [&](std::size_t frame) { return ends > 0 || totals[frame] == 0; });
  }
  return excluded;
}

void warn_of_frames(const Problem& problem, const std::vector<std::size_t>& excluded) {
  std::vector<std::string> runs;
  for (const Range run : runs_in(excluded))
    runs.push_back(run.count == 1 ? std::to_string(run.first)
                                  : fmt::format("{}-{}", run.first, run.end() - 1));
  problem.log.warn(
      "{} of the {} frames are empty or were taken without beam, and are left out. Their "
      "numbers among these are {}",
      excluded.size(), problem.frames, first_few(runs));
}

// No pixel's highest value can be a small part of a photon, unless it had none.
bool are_photons(const PixelStatistics& pixels, double total) {
  double in_fractions = 0;
  for (std::size_t pixel = 0; pixel < pixels.sums.size(); ++pixel)
    in_fractions += pixels.highest[pixel] < 0.5 ? pixels.sums[pixel] : 0;
  return in_fractions < 0.002 * total;
}

}  // namespace

Summary screen(const Problem& problem, Counts& counts) {
  ScanStatistics all = gather_statistics(problem, counts, true);
  Summary summary;
  if (mask_bad_pixels(problem, all.pixels, counts)) all = gather_statistics(problem, counts, true);
  if (mask_clipped_samples(problem, all.pixels, counts) || counts.are_corrected())
    all = gather_statistics(problem, counts, false);
  if (std::ranges::max(all.pixels.good) == 0)
    fail<DataError>("every pixel is masked; in a mask, zero marks a good pixel");
  if (std::ranges::max(all.frame_totals) == 0)
    fail<DataError>("the frames hold no counts in any good pixel");
  for (const std::size_t good : all.pixels.good) summary.masked_samples += problem.frames - good;

  summary.excluded_frames = frames_without_beam(problem, all.frame_totals);
  if (!summary.excluded_frames.empty()) {
    warn_of_frames(problem, summary.excluded_frames);
    counts.bad_frames.resize(problem.frames);
    for (const std::size_t frame : summary.excluded_frames) counts.bad_frames[frame] = 1;
    all = gather_statistics(problem, counts, false);
  }
  summary.total = std::accumulate(all.pixels.sums.begin(), all.pixels.sums.end(), 0.0);
  summary.are_photons = are_photons(all.pixels, summary.total);
  summary.frame_totals = std::move(all.frame_totals);
  summary.mean_frame = std::move(all.pixels.sums);
  for (std::size_t pixel = 0; pixel < problem.frame_pixels(); ++pixel)
    summary.mean_frame[pixel] /= std::max(all.pixels.good[pixel], 1U);
  return summary;
}

}  // namespace beamcl::ptycho
