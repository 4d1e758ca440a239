#include "calibrate/search/seen_rings.hpp"

#include <algorithm>

#include "base/partition.hpp"

namespace beamcl::calibrate {
namespace {

// Half-widths, in binned pixels.
constexpr double ring_core = 0.8;
constexpr double ring_reach = 2;
constexpr double surroundings = 16;
constexpr std::size_t least_peaks = 5;
constexpr std::size_t places_on_a_ring = 10;
constexpr std::size_t most_rings_seen = 80;

struct Member {
  Scattering scattering;
  Place place;
  bool is_taken = false;
};

SeenRing ring_of(std::vector<Member> members, double angle, Place centre) {
  std::ranges::sort(members, {},
                    [&](const Member& member) { return std::arg(member.place - centre); });
  SeenRing ring{.peaks = members.size()};
  for (const Range part : pieces({0, members.size()}, ceil_div(members.size(), places_on_a_ring))) {
    double offset = 0;
    for (const Member& member : std::span(members).subspan(part.first, part.count))
      offset += member.scattering.offset_from(angle) / static_cast<double>(part.count);
    const auto& [scattering, place, is_taken] = members[part.first + part.count / 2];
    ring.places.push_back(place + scattering.outwards * (offset - scattering.offset_from(angle)));
  }
  return ring;
}

}  // namespace

std::vector<SeenRing> gather_rings(const Pattern& pattern, const Peaks& peaks, const Pose& pose) {
  const Cones cones = pattern.cones(pose);
  std::vector<Member> all;
  for (const Peak& peak : peaks.all) {
    const Scattering scattering = cones.at(peak.place);
    if (std::abs(dot(peak.tangent, scattering.outwards)) < 0.6)
      all.push_back({scattering, peak.place});
  }
  const auto angle_of_member = [](const Member& member) { return member.scattering.angle; };
  std::ranges::sort(all, {}, angle_of_member);
  const auto around = [&](const Member& member, double from, double to) {
    const auto bound = [&](double way) {
      return std::ranges::lower_bound(
          all, member.scattering.angle + way * peaks.binning * member.scattering.rate, {},
          angle_of_member);
    };
    return std::span(bound(from), bound(to));
  };
  std::vector<std::pair<std::size_t, const Member*>> crowds;
  for (const Member& member : all)
    crowds.emplace_back(around(member, -ring_core, ring_core).size(), &member);
  std::ranges::stable_sort(crowds, std::greater(), [](const auto& crowd) { return crowd.first; });

  std::map<double, SeenRing> rings;
  for (const auto& [count, middle] : crowds) {
    if (count < least_peaks || rings.size() == most_rings_seen) break;
    if (std::ranges::any_of(around(*middle, -ring_core, ring_core), &Member::is_taken)) continue;
    Numbers strays;
    for (int step = -10; step < 10; ++step)
      strays.push_back(static_cast<double>(
          around(*middle, step * surroundings / 10, (step + 1) * surroundings / 10).size()));
    std::ranges::sort(strays);
    const double by_chance = strays[8];
    if (static_cast<double>(count) < least_peaks + by_chance + 4 * std::sqrt(by_chance)) continue;
    const auto core = around(*middle, -1.3 * ring_core, 1.3 * ring_core);
    const double angle = core[core.size() / 2].scattering.angle;
    rings[angle] = ring_of({core.begin(), core.end()}, angle, pose.centre);
    for (Member& member : around(*middle, -ring_reach, ring_reach)) member.is_taken = true;
  }
  std::vector<SeenRing> seen;
  double most = 0;
  for (const auto& [angle, ring] : rings)
    most = std::max(most, static_cast<double>(seen.emplace_back(ring).peaks));
  for (SeenRing& ring : seen)
    ring.weight = std::min(1.0, static_cast<double>(ring.peaks) / (6 + 0.15 * most));
  return seen;
}

}  // namespace beamcl::calibrate
