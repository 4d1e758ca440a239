#include "tomo/views/flat_field.hpp"

#include <map>
#include <numeric>

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "base/statistics.hpp"
#include "tomo/views/dead_pixels.hpp"
#include "tomo/views/frame_means.hpp"

namespace beamcl::tomo {
namespace {

// Shares of the beam. A flat has at least the first, and a dark at most the second.
constexpr double least_flat_beam = 0.5;
constexpr double most_dark_beam = 0.1;
constexpr double like_flats = 0.1;
constexpr double noticeable_drift = 0.02;
// A view without beam has less than this share of the usual one's, and the beam goes at once.
constexpr double unlit_share = 0.1;
constexpr double sudden_fall = 5;

using Frames = std::vector<std::size_t>;

Frames frames_where(std::size_t count, const std::function<bool(std::size_t)>& holds) {
  Frames frames = indices_in({0, count});
  std::erase_if(frames, std::not_fn(holds));
  return frames;
}

// A shutter that opens during a flat leaves it dimmer than any other.
Frames lit_flats(const Numbers& levels, double dark) {
  const double brightest = quantile(levels, levels.size() < 5 ? 1 : 0.9) - dark;
  const auto has_a_like = [&](std::size_t i) {
    return std::ranges::count_if(levels, [&](double other) {
             return std::abs(other - levels[i]) < like_flats * brightest;
           }) > 1;
  };
  const bool are_most_alike =
      3 * frames_where(levels.size(), has_a_like).size() >= 2 * levels.size();
  return frames_where(levels.size(), [&](std::size_t i) {
    return !(brightest > 0) ||
           (levels[i] - dark >= least_flat_beam * brightest && (has_a_like(i) || !are_most_alike));
  });
}

void keep_only(const Frames& kept, const SharedFrames& stack, FrameMeans& means, const char* kind,
               const char* fault, const Log& log) {
  if (kept.size() == stack->count() || kept.empty()) return;
  log.warn("{} of the {} {} {}, and are left out", stack->count() - kept.size(), stack->count(),
           kind, fault);
  FrameMeans of_kept = mean_without_zingers(*select_frames(stack, kept));
  means = {std::move(of_kept.pixels), means.levels, of_kept.noise};
}

// The root mean square of their relative difference over broad bands, where noise cannot explain
// it. Even and odd columns share no noise.
double drift_between(const Numbers& first, const Numbers& second, const Numbers& dark,
                     const Shape& shape) {
  constexpr std::size_t down = 16, across = 4;
  std::array<std::array<double, 4>, down * across> bands{};
  for (std::size_t row = 0, i = 0; row < shape[0]; ++row) {
    for (std::size_t column = 0; column < shape[1]; ++column, ++i) {
      if (!std::isfinite(first[i] + second[i] + dark[i])) continue;
      auto& band = bands[row * down / shape[0] * across + column * across / shape[1]];
      band[column % 2] += second[i] - first[i];
      band[2 + column % 2] += first[i] - dark[i];
    }
  }
  double shared = 0, noise = 0, beam = 1e-300;
  for (const auto& [even, odd, even_beam, odd_beam] : bands) {
    shared += even * odd;
    noise += std::pow(even - odd, 4) / 12;
    beam += even_beam * odd_beam;
  }
  return shared > 4 * std::sqrt(noise) ? std::sqrt(shared / beam) : 0;
}

// By their times. Without any, the first half comes before the scan, and the second after it.
std::map<double, Frames> groups_of(const Exposures& exposures, const Frames& lit) {
  std::map<double, Frames> groups;
  const std::size_t count = exposures.flats->count();
  const auto end = static_cast<double>(exposures.projections->count());
  for (const std::size_t flat : lit)
    groups[!exposures.flat_times.empty() ? exposures.flat_times[flat]
           : 2 * flat < count            ? 0
                                         : end]
        .push_back(flat);
  return groups;
}

// A flat at the time t lies between the views t - 1 and t.
std::vector<float> places_among(const Numbers& times, std::size_t views) {
  std::vector<float> places;
  for (std::size_t view = 0; view < views; ++view) {
    const double time = static_cast<double>(view) + 0.5;
    const auto after =
        std::clamp(std::ranges::upper_bound(times, time), times.begin() + 1, times.end() - 1);
    const double share = std::clamp((time - after[-1]) / (after[0] - after[-1]), 0.0, 1.0);
    places.push_back(static_cast<float>(static_cast<double>(after - times.begin() - 1) + share));
  }
  return places;
}

Calibration calibration_of(const Numbers& flat, const Numbers& dark) {
  Calibration calibration(dark.size());
  parallel_pieces(dark.size(), 65536, [&](Range part) {
    for (std::size_t i = part.first; i < part.end(); ++i) {
      const double gain = flat.empty() ? 1 : 1 / (flat[i] - dark[i]);
      calibration[i] = {static_cast<float>(dark[i]),
                        gain > 0 && gain < largest_value ? static_cast<float>(gain) : 0};
    }
  });
  return calibration;
}

// Empty if the flats are better averaged.
std::optional<CalibratedViews> over_time(const Exposures& exposures, const Frames& lit,
                                         const FrameMeans& flat, const Numbers& dark,
                                         FlatDrift wanted, const Log& log) {
  const std::map<double, Frames> groups = groups_of(exposures, lit);
  if (groups.size() < 2 && wanted == FlatDrift::on)
    log.warn("flat_drift: the flats are all from one time, so they are averaged");
  if (groups.size() < 2 || wanted == FlatDrift::off) return std::nullopt;
  if (exposures.flat_times.empty() && wanted == FlatDrift::automatic) {
    const double offset = std::reduce(dark.begin(), dark.end()) / static_cast<double>(dark.size());
    const double change =
        (flat.levels[lit.back()] - offset) / (flat.levels[lit.front()] - offset) - 1;
    if (std::abs(change) > 2 * noticeable_drift)
      log.info(
          "the last flat differs from the first by {:.0f}%; if half of them follow the scan, set "
          "--flat-drift on",
          100 * change);
    return std::nullopt;
  }
  CalibratedViews views{exposures.projections};
  Numbers times;
  double drift = 0;
  for (const auto& [time, flats] : groups) {
    const Numbers own = mean_without_zingers(*select_frames(exposures.flats, flats)).pixels;
    drift = std::max(drift, 2 * drift_between(flat.pixels, own, dark, exposures.flats->shape()));
    times.push_back(time);
    views.groups.push_back(calibration_of(own, dark));
  }
  if (wanted == FlatDrift::automatic && drift < noticeable_drift) return std::nullopt;
  log.info("the beam changes by {:.1f}%; interpolating between {} groups of flats", 100 * drift,
           times.size());
  views.places = places_among(times, exposures.projections->count());
  return views;
}

CalibratedViews calibrate_plane(const Exposures& exposures, FlatDrift drift, const Log& log) {
  FrameMeans flat = exposures.flats ? mean_without_zingers(*exposures.flats) : FrameMeans{{}, {1}};
  FrameMeans dark = exposures.darks
                        ? mean_without_zingers(*exposures.darks, median(flat.levels))
                        : FrameMeans{Numbers(element_count(exposures.projections->shape())), {0}};
  if (!exposures.flats) return {exposures.projections, {calibration_of({}, dark.pixels)}};
  const double darkest = std::ranges::min(dark.levels),
               beam = std::ranges::max(flat.levels) - darkest;
  const Frames unlit = frames_where(dark.levels.size(), [&](std::size_t i) {
    return dark.levels[i] - darkest <= most_dark_beam * beam;
  });
  if (exposures.darks) keep_only(unlit, exposures.darks, dark, "darks", "have seen the beam", log);
  const Frames lit = lit_flats(flat.levels, darkest);
  keep_only(lit, exposures.flats, flat, "flats", "lack the full beam", log);
  auto views = over_time(exposures, lit, flat, dark.pixels, drift, log);
  return without_dead_pixels(
      views ? *std::move(views)
            : CalibratedViews{exposures.projections, {calibration_of(flat.pixels, dark.pixels)}},
      dark.noise, log);
}

}  // namespace

Planes calibrate(const Problem& problem, const Scan& scan, const Log& log) {
  Planes planes;
  for (Exposures exposures : scan.planes) {
    for (SharedFrames* frames : {&exposures.projections, &exposures.flats, &exposures.darks}) {
      if (*frames) *frames = bin_frames(*frames, problem.bin);
    }
    planes.push_back(calibrate_plane(exposures, problem.options.flat_drift, log));
  }
  return planes;
}

CalibratedViews with_lit_views(CalibratedViews views, const Log& log) {
  const std::size_t count = views.frames->count(), columns = views.frames->shape()[1];
  const std::size_t row = views.frames->shape()[0] / 2;
  Array raw(views.frames->dtype(), {count, columns});
  Numbers levels(count);
  parallel_pieces(count, round_up(16, views.frames->block().frames), [&](Range some) {
    views.frames->read_band(some, {row, 1}, rows_of(raw, some).data());
    for (std::size_t view = some.first; view < some.end(); ++view) {
      Numbers line = to_vector<double>(slice(raw, view));
      Tallies ignored;
      views.normalise(view, row, line, ignored);
      for (const double value : line)
        levels[view] +=
            std::isnan(value) ? 0 : std::clamp(value, 0.0, 2.0) / static_cast<double>(columns);
    }
  });
  const double usual = median(levels);
  Frames stand_ins = indices_in({0, count});
  std::vector<std::string> names;
  for (const Range run : runs_in(frames_where(count, [&](std::size_t i) {
         return usual > 0.01 && levels[i] < unlit_share * usual;
       }))) {
    const bool has_before = run.first > 0, has_after = run.end() < count;
    if ((has_before && levels[run.first - 1] < sudden_fall * levels[run.first]) ||
        (has_after && levels[run.end()] < sudden_fall * levels[run.end() - 1]))
      continue;
    for (std::size_t i = 0; i < run.count; ++i)
      stand_ins[run.first + i] =
          has_before && (2 * i < run.count || !has_after) ? run.first - 1 : run.end();
    names.push_back(run.count == 1 ? std::to_string(run.first)
                                   : fmt::format("{} to {}", run.first, run.end() - 1));
  }
  if (names.empty()) return views;
  log.warn("these views have no beam, so their neighbours stand in for them: {}", joined(names));
  return views.of_views(stand_ins);
}

}  // namespace beamcl::tomo
