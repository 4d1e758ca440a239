#include "calibrate/search/finding.hpp"

#include <algorithm>

#include "base/parallel.hpp"

namespace beamcl::calibrate {
namespace {

constexpr std::size_t poses_to_fit = 6;
// Scores are logarithms of odds.
constexpr double least_score = 4;
constexpr double clear_lead = 3;
constexpr double sure_score = 12;

struct Attempt {
  Finding finding;
  Pose pose;
  std::vector<SeenRing> rings;

  std::size_t clear_rings() const {
    return std::ranges::count_if(rings, [](const SeenRing& ring) { return ring.weight > 0.7; });
  }
};

IndexingTask task_of(const Pattern& pattern, const Search& search, const Attempt& attempt) {
  return {pattern,      attempt.rings,           attempt.finding.binning,
          attempt.pose, search.frees_wavelength, search.guessed_height};
}

// How well the peaks crowd into rings.
double crowding_of(const std::vector<SeenRing>& rings) {
  double sum = 0;
  for (const SeenRing& ring : rings) sum += std::pow(static_cast<double>(ring.peaks), 1.5);
  return sum;
}

Attempt attempt_with(const Pattern& pattern, const Search& search, const Peaks& peaks,
                     const std::vector<Pose>& poses) {
  const std::vector<Chord> chords = short_chords(peaks);
  const Numbers scores = search.scorer.scores(pattern, poses, chords);
  std::vector<Pose> starts =
      best_poses(pattern, poses, scores, poses.size() > 1000 ? poses_to_fit : 1);
  std::vector<Attempt> attempts(
      starts.size(), {{.binning = peaks.binning, .search_score = std::ranges::max(scores)}});
  const std::vector<Chord> some = some_of(chords, 2000);
  parallel_each(starts.size(), [&](std::size_t i) {
    for (const double tolerance : {1.5, 0.6})
      starts[i] = fit_to_chords(pattern, some, starts[i], tolerance * peaks.binning);
    attempts[i].pose = follow_rings(pattern, peaks, starts[i]);
    attempts[i].rings = gather_rings(pattern, peaks, attempts[i].pose);
  });
  Attempt best =
      std::ranges::max(attempts, {}, [](const Attempt& own) { return crowding_of(own.rings); });
  best.finding.indexing =
      index_rings(task_of(pattern, search, best), search.calibrant.angles(search.wavelength));
  return best;
}

bool is_sure(const Indexing& found) {
  return found.score > sure_score && found.score > found.rival_score + 2 * clear_lead &&
         4 * found.unexplained <= found.matched;
}

void require_no_better_calibrant(const Pattern& pattern, const Search& search,
                                 const Attempt& attempt) {
  const Indexing& own = attempt.finding.indexing;
  if (is_sure(own) && own.unexplained == 0 && own.missing < 2) return;
  const Calibrant* better = nullptr;
  double best = std::max(own.score + clear_lead, sure_score / 2 + clear_lead);
  for (const Calibrant& other : built_in_calibrants()) {
    if (other.name == search.calibrant.name) continue;
    const Indexing found =
        index_rings(task_of(pattern, search, attempt), other.angles(search.wavelength));
    if (found.score <= best || found.matched < 4 ||
        found.unexplained + found.missing >=
            own.unexplained + own.missing + (own.score < least_score ? 99 : 0))
      continue;
    std::tie(better, best) = std::pair(&other, found.score);
  }
  if (better)
    fail<DataError>("the rings look like those of {}, not of {}; check the calibrant", better->name,
                    search.calibrant.name);
}

void require_no_better_wavelength(const Pattern& pattern, const Search& search,
                                  const Attempt& attempt) {
  const Indexing& own = attempt.finding.indexing;
  if (search.frees_wavelength || is_sure(own)) return;
  IndexingTask task = task_of(pattern, search, attempt);
  task.frees_wavelength = true;
  const Indexing found = index_rings(task, search.calibrant.angles(search.wavelength));
  if (!is_sure(found) || found.score < own.score + sure_score || found.unexplained > 1) return;
  fail<DataError>(
      "the rings fit {} only at a wavelength of {:.4g} m; check the wavelength, or set "
      "refine_wavelength",
      search.calibrant.name, found.stretch * search.wavelength);
}

void require_credible(const Pattern& pattern, const Search& search, const Attempt& attempt) {
  const Indexing& found = attempt.finding.indexing;
  const std::string& name = search.calibrant.name;
  if (attempt.clear_rings() == 0) {
    throw DataError(
        "found no rings; check the image and the mask, or expose the calibrant for longer");
  }
  if (attempt.rings.size() == 1 || (attempt.clear_rings() == 1 && found.score < least_score)) {
    throw DataError(
        "found only one ring, which cannot fix the geometry: it tells neither its own index nor "
        "the "
        "tilt from the beam's place. Bring the detector nearer, or use a calibrant with more rings "
        "there");
  }
  require_no_better_wavelength(pattern, search, attempt);
  require_no_better_calibrant(pattern, search, attempt);
  if (found.score < least_score || 2 * found.unexplained > found.matched + 1) {
    fail<DataError>(
        "found {} clear rings, but they do not fit {} at a wavelength of {:.5g} m; check the "
        "calibrant, "
        "the wavelength and the pixel size",
        attempt.clear_rings(), name, search.wavelength);
  }
  if (found.rival_score > found.score - clear_lead) {
    fail<DataError>(
        "the {} rings cannot fix the geometry: they fit {} at a distance of {:.4g} m, and also at "
        "{:.4g} m; {}",
        attempt.rings.size(), name, found.pose.height() * pattern.pixel(),
        found.rival_distance * pattern.pixel(),
        search.guessed_height ? "record more rings" : "give a rough distance");
  }
}

}  // namespace

std::optional<Finding> find_pose(const Pattern& pattern, const Search& search, const Log& log) {
  const std::vector<Peaks> of_binnings = find_peaks(pattern);
  std::vector<std::pair<const Peaks*, bool>> plans;
  for (const Peaks& peaks : of_binnings) {
    if (peaks.all.size() < 16) continue;
    if (search.guess && plans.empty()) plans.emplace_back(&peaks, true);
    plans.emplace_back(&peaks, false);
  }
  std::optional<Attempt> best;
  for (const auto& [peaks, is_guessed] : plans) {
    if (!search.go_on()) return std::nullopt;
    Attempt attempt = attempt_with(pattern, search, *peaks,
                                   is_guessed && search.guess ? poses_around(pattern, *search.guess)
                                                              : poses_everywhere(pattern));
    const Indexing& found = attempt.finding.indexing;
    const auto merit = [](const Attempt& own) {
      return std::pair(std::max(own.finding.indexing.score, least_score),
                       crowding_of(own.rings) * own.finding.binning);
    };
    if (!best || is_sure(found) || merit(attempt) > merit(*best)) best = std::move(attempt);
    if (is_sure(best->finding.indexing)) break;
  }
  require_credible(pattern, search, best.value_or(Attempt()));
  const Finding finding = best.value_or(Attempt()).finding;
  if (finding.indexing.unexplained > 1 &&
      4 * finding.indexing.unexplained > finding.indexing.matched) {
    log.warn(
        "{} clear rings are not those of {}; unless the sample holds something else too, check the "
        "calibrant",
        finding.indexing.unexplained, search.calibrant.name);
  }
  return finding;
}

}  // namespace beamcl::calibrate
