#include "waves/plan/passage.hpp"

#include "base/parallel.hpp"

namespace beamcl::waves {
namespace {

// Of the highest transmittance in the beam. Places with less count as dark.
constexpr double least_transmittance = 1e-6;
constexpr double core_lobes = 2;
// Any beam has so many, as a Gaussian that fills its window does.
constexpr double least_lobes = 6;

// Rays at even steps over the box.
class Probe {
 public:
  Probe(const Optic& optic, const Windows& arriving, const Box& box)
      : box_(box), arriving_(arriving) {
    const Pair limits = optic.axis == both_axes ? Pair{33, 513} : Pair{129, 8193};
    for (std::size_t axis = 0; axis < 2; ++axis) {
      const double fine = optic.moves_light || optic.has_sharp_border
                              ? 0
                              : 2 * box[axis].width() / optic.detail[axis];
      sides_[axis] = optic.acts_along(axis)
                         ? static_cast<std::size_t>(std::clamp(fine, limits[0], limits[1]))
                         : 1;
    }
    passages_.resize(sides_[0] * sides_[1]);
    parallel_pieces(passages_.size(), 4096, [&](Range part) {
      for (std::size_t i = part.first; i < part.end(); ++i)
        passages_[i] = optic.follow(arriving, {place(0, i), place(1, i)});
    });
    least_ = least_transmittance *
             std::ranges::max(passages_, {}, &Optic::Passage::transmittance).transmittance;
  }

  // Out to the first dark rays.
  Interval lit(std::size_t axis) const {
    Interval all;
    const double step = box_[axis].width() / static_cast<double>(sides_[axis] - 1);
    for (std::size_t i = 0; i < passages_.size(); ++i) {
      if (passages_[i].transmittance > least_)
        all.include({place(axis, i) - step, place(axis, i) + step});
    }
    return {std::max(all.low, box_[axis].low), std::min(all.high, box_[axis].high)};
  }

  PhaseSpace mapped(std::size_t axis, const PhaseSpace& space) const {
    std::vector<Interval> angles;
    for (std::size_t i = 0; i < sides_[axis]; ++i)
      angles.push_back(space.angles_at(place(axis, axis == 0 ? i : i * sides_[0])));
    std::vector<Pair> rays;
    for (std::size_t i = 0; i < passages_.size(); ++i) {
      const Optic::Passage& own = passages_[i];
      const Interval& here = angles[index(axis, i)];
      if (!(own.transmittance > least_ && here.width() >= 0)) continue;
      // Most of a map is flat, and sorting its rays would take long.
      const std::size_t stride = axis == 0 ? sides_[0] : 1;
      const Optic::Passage* const before =
          index(1 - axis, i) > 0 ? &passages_[i - stride] : nullptr;
      if (before && before->transmittance > least_ && before->place[axis] == own.place[axis] &&
          before->direction[axis] == own.direction[axis])
        continue;
      for (const double angle : {here.low, here.high})
        rays.push_back({own.place[axis],
                        own.direction[axis] + (angle - arriving_[axis].direction(place(axis, i))) /
                                                  own.magnification[axis]});
    }
    return PhaseSpace(rays);
  }

 private:
  std::size_t index(std::size_t axis, std::size_t ray) const {
    return axis == 0 ? ray % sides_[0] : ray / sides_[0];
  }
  double place(std::size_t axis, std::size_t ray) const {
    if (sides_[axis] == 1) return 0;
    return std::lerp(box_[axis].low, box_[axis].high,
                     static_cast<double>(index(axis, ray)) / static_cast<double>(sides_[axis] - 1));
  }

  Box box_;
  Windows arriving_;
  Counts sides_{};
  std::vector<Optic::Passage> passages_;
  double least_ = 0;
};

Interval overlap_of(const Interval& one, const Interval& other) {
  return {std::max(one.low, other.low), std::min(one.high, other.high)};
}

// Narrows the box to what the optic passes. False if that is nothing.
bool narrow(const Optic& optic, const Windows& arriving, Box& box) {
  for (int round = 0; round < 6; ++round) {
    const Probe probe(optic, arriving, box);
    bool is_settled = true;
    for (std::size_t axis = 0; axis < 2; ++axis) {
      if (!optic.acts_along(axis)) continue;
      const Interval lit = probe.lit(axis);
      if (!(lit.width() > 0)) return false;
      is_settled = is_settled && lit.width() > 0.8 * box[axis].width();
      box[axis] = lit;
    }
    if (is_settled) break;
  }
  return true;
}

}  // namespace

std::optional<Passed> pass(const Optic& optic, const std::array<BeamSpace, 2>& beam,
                           const Diffraction& wanted) {
  const auto& [lobes, angles, wavelength] = wanted;
  Passed made{.after = beam};
  Windows arriving;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    if (!optic.acts_along(axis)) continue;
    made.used[axis] = overlap_of(beam[axis].halo.places(), optic.opening[axis]);
    if (!(made.used[axis].width() > 0)) return std::nullopt;
    arriving[axis] = beam[axis].halo.fitted({beam[axis].halo.places().at(0)});
  }
  if (!narrow(optic, arriving, made.used)) return std::nullopt;
  const Box in_core{overlap_of(made.used[0], beam[0].core.places()),
                    overlap_of(made.used[1], beam[1].core.places())};
  const Probe wide(optic, arriving, made.used), inner(optic, arriving, in_core);
  for (std::size_t axis = 0; axis < 2; ++axis) {
    if (!optic.acts_along(axis)) continue;
    auto& [core, halo] = made.after[axis];
    const double arrived = core.places().width();
    halo = wide.mapped(axis, halo);
    if (halo.is_empty()) return std::nullopt;
    core = inner.mapped(axis, core);
    // Only diffracted light passes.
    const bool is_shadowed = core.is_empty();
    if (is_shadowed) core = halo;
    const bool is_cut = optic.has_inner_edge || (optic.has_sharp_border &&
                                                 (is_shadowed || in_core[axis].width() < arrived));
    const Interval places = core.places();
    const double lobe = wavelength / places.width();
    core = core.scattered_by(optic.scatter[axis] + (is_cut ? core_lobes * lobe : 0));
    if (!is_cut)
      core = core.joined_with(
          PhaseSpace::around(core.fitted({places.at(0), places.width()}), least_lobes * lobe));
    const double finest =
        std::min(wavelength / (2 * optic.detail[axis]), std::max(5 * lobes * lobe, angles[axis]));
    halo = halo.joined_with(core.scattered_by(
        std::max(finest, is_cut ? std::max((lobes - core_lobes) * lobe, angles[axis]) : 0)));
  }
  return made;
}

}  // namespace beamcl::waves
