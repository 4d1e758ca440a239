#include "base/parallel.hpp"
#include "waves/optics/optic.hpp"

namespace beamcl::waves {

void for_each_point(std::size_t axis, const Windows& windows, const Counts& counts,
                    const std::function<void(std::size_t, const Pair&, const Counts&)>& make) {
  parallel_pieces(points_along(axis, counts), 8192, [&](Range part) {
    for (std::size_t i = part.first; i < part.end(); ++i) {
      const Counts point = axis == both_axes ? Counts{i % counts[0], i / counts[0]}
                                             : Counts{i * (1 - axis), i * axis};
      make(i,
           {axis == 1 ? 0 : windows[0].place(point[0], counts[0]),
            axis == 0 ? 0 : windows[1].place(point[1], counts[1])},
           point);
    }
  });
}

Optic thin_optic(std::size_t axis, double wavelength,
                 const std::function<Transmission(const Pair& place, const Pair& cell)>& at) {
  const auto follow = [=](const Windows& arriving, const Pair& place) {
    constexpr double nudge = 1e-11;
    const Pair cell{nudge, nudge};
    Optic::Passage passage{std::norm(at(place, cell).amplitude), place};
    for (std::size_t own = 0; own < 2; ++own) {
      Pair low = place, high = place;
      low[own] -= nudge;
      high[own] += nudge;
      passage.direction[own] = arriving[own].direction(place[own]) +
                               (at(high, cell).path - at(low, cell).path) / (2 * nudge);
    }
    return passage;
  };
  const auto mask = [=](const Windows& from, const Windows& to, const Counts& counts) {
    Mask made{axis, std::vector<Complex>(points_along(axis, counts))};
    const Pair cell{to[0].cell(counts[0]), to[1].cell(counts[1])};
    for_each_point(
        axis, to, counts, [&](std::size_t index, const Pair& place, const Counts& /*point*/) {
          auto [amplitude, path] = at(place, cell);
          if (amplitude == 0.0) return;
          for (std::size_t own = 0; own < 2; ++own)
            path += axis == 1 - own ? 0 : from[own].path(place[own]) - to[own].path(place[own]);
          made.factors[index] = amplitude * phase_of(path, wavelength);
        });
    return made;
  };
  return {axis, follow, mask};
}

}  // namespace beamcl::waves
