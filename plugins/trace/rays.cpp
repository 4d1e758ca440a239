#include "trace/rays.hpp"

#include <numbers>
#include <utility>

#include "base/elements.hpp"
#include "base/text.hpp"
#include "io/formats/ray_file.hpp"
#include "physics/constants.hpp"

namespace beamcl::trace {
namespace {

// In a centimetre, for 1 keV.
constexpr double wavenumber_per_kev = 2 * std::numbers::pi / metre_kev / 100;

Ray ray_of(std::span<const double> own, double kev, double path_before) {
  const double way = -own[1] / own[4];
  const auto field = [&](std::size_t axis) {
    return own[6 + axis] * std::polar(1.0, own[13]) + own[15 + axis] * std::polar(1.0, own[14]);
  };
  return {{own[0] + way * own[3], own[2] + way * own[5]},
          {own[3], own[5]},
          {field(0), field(2)},
          {},
          own[10] / wavenumber_per_kev / kev - 1,
          own[12] - path_before + way};
}

void take_given_rays(const Array& given, Setup& setup) {
  if (given.shape().size() != 2 || given.shape()[1] != ray_columns || given.size() == 0)
    fail<DataError>(
        "rays: found {}; a source of the type file needs (rays, 18), which beamcl.io.read_trace "
        "reads",
        shape_text(given.shape()));
  const Numbers all = to_vector<double>(given);
  bool has_any = false;
  for (std::size_t first = 0; first < all.size(); first += ray_columns) {
    const auto own = std::span(all).subspan(first, ray_columns);
    Ray& ray = setup.given.emplace_back();
    if (!(own[9] > 0)) continue;
    if (!std::exchange(has_any, true)) setup.path_before = own[12];
    ray = ray_of(own, setup.beamline.source.spectrum.kev, setup.path_before);
    if (!(own[4] > 0.5 && own[10] > 0 &&
          std::isfinite(ray.power() + ray.path + ray.place[0] + ray.place[1] + ray.detuning)))
      fail<DataError>("ray {} is not finite, has no energy, or does not go along y",
                      first / ray_columns + 1);
    setup.detunings = {std::min(setup.detunings[0], ray.detuning),
                       std::max(setup.detunings[1], ray.detuning)};
  }
  if (!has_any) throw DataError("all the given rays are lost");
}

void sum_cells(Setup& setup) {
  double total = 0, sum = 0;
  for (const beamline::SourceCell& cell : setup.beamline.source.cells) total += cell.weight;
  for (const beamline::SourceCell& cell : setup.beamline.source.cells) {
    sum += cell.weight;
    setup.cell_limits.push_back(
        static_cast<std::uint32_t>(std::min(sum / total, 1.0) * UINT32_MAX));
    setup.detunings = {std::min(setup.detunings[0], cell.detuning - cell.detuning_width / 2),
                       std::max(setup.detunings[1], cell.detuning + cell.detuning_width / 2)};
  }
  setup.cell_limits.back() = UINT32_MAX;
}

ConstantsTable table_of(const Material& material, const beamline::Source& source,
                        const Pair& detunings) {
  constexpr std::size_t points = ConstantsTable::points;
  const auto at = [&](double detuning) {
    return material.at(source.spectrum.kev * (1 + detuning));
  };
  ConstantsTable table{detunings, std::vector(points, at(detunings[0]))};
  if (detunings[0] == detunings[1]) return table;
  const beamline::Steps steps{detunings[0], detunings[1], points};
  for (std::size_t i = 0; i < points; ++i) table.values[i] = at(steps.at(i));
  if (source.file || source.spectrum.bandwidth > 0) return table;
  // Listed energies get their own constants, even beside an absorption edge.
  for (const auto& line : source.spectrum.lines) {
    const double share = (line.ratio - 1 - detunings[0]) / (detunings[1] - detunings[0]);
    const auto below = std::min(static_cast<std::size_t>(share * (points - 1)), points - 2);
    table.values[below] = table.values[below + 1] = at(line.ratio - 1);
  }
  return table;
}

}  // namespace

OpticalConstants ConstantsTable::at(double detuning) const {
  const double place =
      std::clamp((detuning - detunings[0]) / std::max(detunings[1] - detunings[0], 1e-30), 0.0,
                 1.0) *
      (points - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(place), points - 2);
  const double share = place - static_cast<double>(below);
  return {std::lerp(values[below].delta, values[below + 1].delta, share),
          std::lerp(values[below].attenuation, values[below + 1].attenuation, share)};
}

Setup::Setup(Beamline described, std::uint64_t seed, const Array& given)
    : beamline(std::move(described)), seed(seed) {
  if (!beamline.source.file && given.size() > 0)
    throw UsageError(R"(rays: they need a source with type = "file")");
  beamline.source.file ? take_given_rays(given, *this) : sum_cells(*this);
  const Material* latest = nullptr;
  std::shared_ptr<ConstantsTable> table;
  for (const beamline::Element& element : beamline.elements) {
    const Material* const own = element.material();
    if (own && (!latest || *own != *latest)) {
      latest = own;
      table = std::make_shared<ConstantsTable>(table_of(*own, beamline.source, detunings));
    }
    constants.push_back(own ? table : nullptr);
  }
}

Array shadow_columns(const Setup& setup, const std::vector<Ray>& rays) {
  Numbers all;
  double number = 0;
  for (const Ray& ray : rays) {
    const auto [dx, dz] = ray.direction;
    const double dy = std::sqrt(1 - dx * dx - dz * dz),
                 s = std::abs(ray.field[0]) / std::hypot(dx, dy),
                 p = std::abs(ray.field[1]) / std::hypot(dx, dy);
    all.insert(
        all.end(),
        {ray.place[0], 0, ray.place[1], dx, dy, dz, s * dy, -s * dx, 0, 1,
         wavenumber_per_kev * setup.beamline.source.spectrum.kev * (1 + ray.detuning), ++number,
         setup.path_before + setup.beamline.screen + ray.path, std::arg(ray.field[0]),
         std::arg(ray.field[1]), -p * dx * dz, -p * dy * dz, p * (1 - dz * dz)});
  }
  return to_array(all, {rays.size(), ray_columns});
}

}  // namespace beamcl::trace
