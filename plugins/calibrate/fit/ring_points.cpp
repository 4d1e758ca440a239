#include "calibrate/fit/ring_points.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "calibrate/search/indexing.hpp"

namespace beamcl::calibrate {
namespace {

// In binned pixels.
constexpr double stretch_length = 24;
constexpr double strip_length = 4;
constexpr double widest_reach = 9;
// In standard deviations of a ring's profile.
constexpr double profile_reach = 4;
constexpr double least_clear_reach = 3.3;
constexpr double least_significance = 4;
constexpr std::size_t least_rings = 5;

struct Sample {
  // Outwards from the ring.
  float offset;
  float value;
  // The nearest place on the ring, from the tile's middle.
  std::complex<float> foot;
};

// The pixels across the part of one ring that lies in one tile.
struct Stretch {
  std::size_t ring = 0;
  // Of the samples, to either side.
  double reach = 0;
  // On the ring, near the tile's middle.
  Place place;
  Place outwards;
  double from_middle = HUGE_VAL;
  std::vector<Sample> samples;
};

std::vector<Stretch> stretches_in(const Pattern& pattern, const Cones& cones, const Numbers& angles,
                                  std::array<Range, 2> tile, double reach) {
  std::map<std::size_t, Stretch> of_rings;
  const auto margin = static_cast<std::size_t>(reach) + 1;
  const Place corner(static_cast<double>(tile[0].first) - 0.5,
                     static_cast<double>(tile[1].first) - 0.5);
  const Place half =
      Place(static_cast<double>(tile[0].count), static_cast<double>(tile[1].count)) / 2.0;
  for (std::size_t row = tile[0].first - std::min(margin, tile[0].first);
       row < std::min(tile[0].end() + margin, pattern.rows()); ++row) {
    for (std::size_t column = tile[1].first - std::min(margin, tile[1].first);
         column < std::min(tile[1].end() + margin, pattern.columns()); ++column) {
      const float value = pattern.values()[row * pattern.columns() + column];
      if (std::isnan(value)) continue;
      const Place pixel(static_cast<double>(row), static_cast<double>(column));
      const Place place = pattern.place_of(pixel.real(), pixel.imag());
      const Scattering seen = cones.at(place);
      const std::size_t ring = nearest_ring(angles, seen.angle);
      const double offset = seen.offset_from(angles[ring]);
      // A pixel counts for the tile that holds its nearest place on the ring.
      const Place foot = pixel - pattern.in_pixels(offset * seen.outwards) - corner - half;
      if (!(std::abs(offset) <= reach) || std::abs(foot.real()) > half.real() ||
          std::abs(foot.imag()) > half.imag())
        continue;
      Stretch& stretch = of_rings[ring];
      stretch.samples.push_back(
          {static_cast<float>(offset), value, std::complex<float>(pattern.in_plane(foot))});
      if (std::abs(offset) > 1 || length_of(foot) >= stretch.from_middle) continue;
      const double inside = angles[ring] - (ring > 0 ? angles[ring - 1] : -angles[0] / 2);
      const double outside = ring + 1 < angles.size() ? angles[ring + 1] - angles[ring] : inside;
      stretch = {ring,
                 std::min(reach, std::min(inside, outside) / (2 * seen.rate)),
                 place - offset * seen.outwards,
                 seen.outwards,
                 length_of(foot),
                 std::move(stretch.samples)};
    }
  }
  std::vector<Stretch> all;
  for (auto& [ring, stretch] : of_rings) {
    if (stretch.reach > 0) all.push_back(std::move(stretch));
  }
  return all;
}

// A few pixels' length of a stretch: a Gaussian on a straight background.
class Strip {
 public:
  // `x` is from the Gaussian's middle, in widths, and `side` from the ring, in reaches.
  void add(double x, double side, double value) {
    const double bell = std::exp(-x * x / 2);
    const std::array<double, 5> terms{1, x, bell, x * bell, value};
    for (std::size_t i = 0; i < terms.size(); ++i) {
      for (std::size_t j = i; j < terms.size(); ++j) sums_[i][j] += terms[i] * terms[j];
    }
    inner_ += side < -0.5 ? 1 : 0;
    outer_ += side > 0.5 ? 1 : 0;
  }

  // False if a gap or an edge hides one side.
  bool solve() {
    if (sums_[0][0] < 10 || std::min(inner_, outer_) < sums_[0][0] / 7) return false;
    // Each term in turn is taken out of those after it.
    for (std::size_t pivot = 0; pivot < 4; ++pivot) {
      for (std::size_t i = pivot + 1; i < sums_.size(); ++i) {
        for (std::size_t j = i; j < sums_.size(); ++j)
          sums_[i][j] -= sums_[pivot][i] * sums_[pivot][j] / sums_[pivot][pivot];
      }
    }
    variance =
        std::max(sums_[4][4], 0.0) / (sums_[0][0] - 4) + std::pow(1e-3 * height(), 2) + 1e-30;
    return std::isfinite(variance) && sums_[3][3] > 1e-6;
  }

  double height() const { return sums_[2][4] / sums_[2][2]; }
  double height_weight() const { return sums_[2][2] / variance; }
  // The height times the Gaussian's shift, in widths.
  double moment() const { return sums_[3][4] / sums_[3][3]; }
  double moment_weight() const { return sums_[3][3] / variance; }

  // Of a pixel.
  double variance = 0;

 private:
  // The products of 1, x, the Gaussian, its slope, and the values.
  std::array<std::array<double, 5>, 5> sums_{};
  double inner_ = 0;
  double outer_ = 0;
};

// A strip with a hot pixel or a stray spot fits badly, and so weighs little.
std::vector<Strip> strips_of(const Stretch& stretch, double width, double reach, double middle,
                             double binning) {
  const Place along = stretch.outwards * Place(0, 1) / (strip_length * binning);
  constexpr double most_strips = 2 * stretch_length / strip_length;
  std::vector<Strip> all(static_cast<std::size_t>(most_strips)), solved;
  for (const auto& [offset, value, foot] : stretch.samples) {
    if (std::abs(offset) > reach) continue;
    const double number = std::clamp(dot(foot, along) + most_strips / 2, 0.0, most_strips - 1);
    all[static_cast<std::size_t>(number)].add((offset - middle) / width, offset / reach, value);
  }
  for (Strip& strip : all) {
    if (strip.solve()) solved.push_back(strip);
  }
  if (solved.empty()) return solved;
  std::ranges::sort(solved, {}, &Strip::variance);
  const double usual = solved[solved.size() / 2].variance;
  for (Strip& strip : solved) strip.variance = std::max(strip.variance, usual);
  return solved;
}

// The strips share a shift. Each has a height of its own, as far as those differ by more than
// noise.
struct Profile {
  explicit Profile(const std::vector<Strip>& strips) {
    double weight = 1e-300, mean = 0, scatter = 0;
    for (const Strip& strip : strips) {
      weight += strip.height_weight();
      mean += strip.height_weight() * strip.height();
    }
    mean /= weight;
    for (const Strip& strip : strips)
      scatter += strip.height_weight() * std::pow(strip.height() - mean, 2);
    const double own_share =
        std::max(1 - 2 * static_cast<double>(strips.size()) / (scatter + 1e-300), 0.0);
    double pull = 0, stiffness = 1e-300;
    for (const Strip& strip : strips) {
      const double height = std::max(std::lerp(mean, strip.height(), own_share), 0.0);
      significance = std::hypot(significance, height * std::sqrt(strip.height_weight()));
      pull += strip.moment_weight() * height * strip.moment();
      stiffness += strip.moment_weight() * height * height;
    }
    shift = pull / stiffness;
    error = 1 / std::sqrt(stiffness);
  }

  // Of the height, over its standard error.
  double significance = 0;
  // In widths.
  double shift = 0;
  double error = 0;
};

double width_of(const std::vector<const Stretch*>& ring, double binning) {
  const std::vector<const Stretch*> some = some_of(ring, 16);
  double best = binning, most = 0;
  for (int step = 0; step < 11; ++step) {
    const double width = 0.3 * binning * std::pow(1.3, step);
    double sum = 0;
    for (const Stretch* stretch : some) {
      const double significance =
          Profile(strips_of(*stretch, width, stretch->reach, 0, binning)).significance;
      if (significance > 0 && width > 0.39 && width < stretch->reach / 1.5)
        sum += std::log1p(significance * significance / 16);
    }
    if (sum > most) std::tie(best, most) = std::pair(width, sum);
  }
  return best;
}

std::optional<RingPoint> point_of(const Stretch& stretch, double width, double binning) {
  const double reach = std::min(stretch.reach, profile_reach * width + 1);
  double middle = 0;
  for (int round = 0; round < 6; ++round) {
    const Profile profile(strips_of(stretch, width, reach, middle, binning));
    if (!(profile.significance > (round == 0 ? 2 : least_significance))) break;
    middle += width * std::clamp(profile.shift, -1.0, 1.0);
    if (std::abs(middle) > std::min(1.5 * binning + width / 2, reach / 2)) break;
    if (round > 0 && std::abs(profile.shift) < profile.error / 4 + 0.002)
      return RingPoint{stretch.place + middle * stretch.outwards, stretch.ring,
                       width * profile.error};
  }
  return std::nullopt;
}

struct MeasuredRing {
  // The room to its neighbours, in widths.
  double clearance = 0;
  std::vector<RingPoint> points;
};

MeasuredRing measure_ring(const std::vector<const Stretch*>& stretches, double binning) {
  MeasuredRing ring;
  const double width = width_of(stretches, binning);
  for (const Stretch* stretch : stretches) {
    if (const auto point = point_of(*stretch, width, binning)) ring.points.push_back(*point);
    ring.clearance += stretch->reach / width / static_cast<double>(stretches.size());
  }
  // A few may be noise, or strays.
  if (ring.points.size() < std::max<std::size_t>(3, stretches.size() / 12)) ring = {};
  return ring;
}

}  // namespace

std::vector<RingPoint> measure_rings(const Pattern& pattern, const Pose& pose,
                                     const Numbers& angles, double binning) {
  const auto side = static_cast<std::size_t>(
      std::min(stretch_length * binning, std::max(pattern.diagonal() / 16, 8.0)));
  const auto bands = pieces({0, pattern.rows()}, side);
  const Cones cones = pattern.cones(pose);
  std::vector<std::vector<Stretch>> of_bands(bands.size());
  parallel_each(bands.size(), [&](std::size_t band) {
    for (const Range columns : pieces({0, pattern.columns()}, side))
      std::ranges::move(
          stretches_in(pattern, cones, angles, {bands[band], columns}, widest_reach * binning),
          std::back_inserter(of_bands[band]));
  });
  std::vector<std::vector<const Stretch*>> of_rings(angles.size());
  for (const auto& band : of_bands) {
    for (const Stretch& stretch : band) of_rings[stretch.ring].push_back(&stretch);
  }
  std::vector<MeasuredRing> rings(angles.size());
  parallel_each(rings.size(),
                [&](std::size_t ring) { rings[ring] = measure_ring(of_rings[ring], binning); });
  std::ranges::stable_sort(rings, std::greater(), &MeasuredRing::clearance);
  std::vector<RingPoint> points;
  for (std::size_t rank = 0;
       rank < rings.size() && (rank < least_rings || rings[rank].clearance > least_clear_reach);
       ++rank)
    points.insert(points.end(), rings[rank].points.begin(), rings[rank].points.end());
  return points;
}

}  // namespace beamcl::calibrate
