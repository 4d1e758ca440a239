#include "trace/gold_rays.hpp"

#include <algorithm>
#include <numbers>
#include <utility>

namespace beamcl::trace {
namespace {

using namespace beamline;
constexpr double turn = 2 * std::numbers::pi;

// Twelve from 0 to 1, of which the first is also given whole.
std::pair<Numbers, std::uint32_t> draws(const Setup& setup, std::uint64_t number) {
  Numbers values;
  std::uint32_t first = 0;
  for (std::uint32_t draw = 0; draw < 3; ++draw) {
    const auto words = philox(
        {static_cast<std::uint32_t>(number), static_cast<std::uint32_t>(number >> 32), draw, 0},
        setup.seed);
    if (draw == 0) first = words[0];
    for (const std::uint32_t word : words) values.push_back(std::ldexp((word >> 9) + 0.5, -23));
  }
  return {values, first};
}

Ray emitted(const Setup& setup, std::uint64_t number) {
  const Source& source = setup.beamline.source;
  const auto [u, word] = draws(setup, number);
  const SourceCell& cell =
      source.cells[std::ranges::lower_bound(setup.cell_limits, word) - setup.cell_limits.begin()];
  const double angle = cell.angle + (u[2] - 0.5) * cell.angle_width;
  const auto own = source.undulator ? std::polar(angle, turn * u[3]) : std::complex(0.0, angle);
  const auto place = std::polar(std::sqrt(-2 * std::log(u[4])), turn * u[5]),
             slope = std::polar(std::sqrt(-2 * std::log(u[6])), turn * u[7]);
  return {.place = {source.size[0] * place.real() + source.width[0] * (u[8] - 0.5),
                    source.size[1] * place.imag() + source.width[1] * (u[9] - 0.5)},
          .direction = {own.real() + source.divergence[0] * slope.real() +
                            source.fan[0] * (u[10] - 0.5),
                        own.imag() + source.divergence[1] * slope.imag() +
                            source.fan[1] * (u[11] - 0.5)},
          .field = {std::sqrt(1 - std::abs(cell.vertical)),
                    std::complex(0.0,
                                 std::copysign(std::sqrt(std::abs(cell.vertical)), cell.vertical))},
          .detuning = cell.detuning + (u[1] - 0.5) * cell.detuning_width};
}

}  // namespace

std::array<std::uint32_t, 4> philox(std::array<std::uint32_t, 4> counter, std::uint64_t key) {
  auto low = static_cast<std::uint32_t>(key), high = static_cast<std::uint32_t>(key >> 32);
  for (int round = 0; round < 10; ++round, low += 0x9E3779B9, high += 0xBB67AE85) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * counter[0],
                        second = std::uint64_t{0xCD9E8D57} * counter[2];
    counter = {static_cast<std::uint32_t>(second >> 32) ^ counter[1] ^ low,
               static_cast<std::uint32_t>(second),
               static_cast<std::uint32_t>(first >> 32) ^ counter[3] ^ high,
               static_cast<std::uint32_t>(first)};
  }
  return counter;
}

Ray gold_ray(const Setup& setup, std::uint64_t number, std::size_t elements) {
  const Beamline& all = setup.beamline;
  Ray ray = all.source.file ? setup.given[number] : emitted(setup, number);
  double position = 0;
  for (std::size_t i = 0; i < elements && ray.power() > 0; ++i) {
    const double next = i < all.elements.size() ? all.elements[i].position : all.screen;
    drift(ray, next - std::exchange(position, next));
    if (i == all.elements.size()) break;
    const auto& table = setup.constants[i];
    pass_element(ray, all.elements[i], table ? table->at(ray.detuning) : OpticalConstants(),
                 all.source.spectrum.kev * (1 + ray.detuning));
  }
  return ray.power() > least_power && std::isfinite(ray.path) ? ray : Ray{};
}

}  // namespace beamcl::trace
