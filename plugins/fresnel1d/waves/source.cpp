#include "fresnel1d/waves/source.hpp"

#include <utility>

#include "base/double_double.hpp"
#include "base/parallel.hpp"
#include "physics/constants.hpp"
#include "physics/propagators.hpp"

namespace beamcl::fresnel1d {
namespace {

// Of a Gauss-Schell source's power, in the modes that are left out.
constexpr double neglected_power = 1e-3;

// Size times divergence, over the least that the wavelength allows.
double beam_quality(const Source& source, double kev) {
  return std::max(4 * std::numbers::pi * source.size * source.divergence * kev / metre_kev, 1.0);
}

double mode_ratio(const Source& source, double kev) {
  return 1 - 2 / (beam_quality(source, kev) + 1);
}

double rayleigh_length(const Source& source, double kev) {
  return 4 * std::numbers::pi * source.size * source.size * kev / metre_kev /
         beam_quality(source, kev);
}

double size_at(const Source& source, double kev, double position) {
  return source.size * std::hypot(1, position / rayleigh_length(source, kev));
}

}  // namespace

double free_intensity(const Beamline& beamline, double kev, double position) {
  if (beamline.source.type == Source::Type::plane) return 1;
  if (beamline.source.type == Source::Type::point) return beamline.sheets[0].position / position;
  return 1 / (std::sqrt(2 * std::numbers::pi) * size_at(beamline.source, kev, position));
}

double entering_power(const Beamline& beamline) {
  const Sheet& first = beamline.sheets[0];
  if (!beamline.source.is_unbounded()) return 1;
  return first.is_closed() ? first.high - first.low : NAN;
}

std::size_t mode_count(const Source& source, double kev) {
  return 1 +
         static_cast<std::size_t>(std::log(neglected_power) / std::log(mode_ratio(source, kev)));
}

Modes::Modes(const Beamline& beamline, const Layout& layout, double kev)
    : layout_(layout), wavelength_(metre_kev / kev), is_unbounded_(beamline.source.is_unbounded()) {
  const Source& source = beamline.source;
  const double position = beamline.sheets[0].position;
  if (source.type == Source::Type::point) curvature_ = 1 / position;
  if (is_unbounded_) return;
  curvature_ = position / (position * position + std::pow(rayleigh_length(source, kev), 2));
  unit_ = size_at(source, kev, position) * std::sqrt(2 / beam_quality(source, kev));
  ratio_ = mode_ratio(source, kev);
  const double first = std::sqrt((1 - ratio_) / (unit_ * std::sqrt(std::numbers::pi)));
  for (std::size_t i = 0; i < layout.grid.count / 2; ++i) {
    points_.push_back({0, first, -std::pow(layout.grid.x(i) / unit_, 2) / 2});
  }
}

void Modes::apply_curvature(std::vector<Complex>& values) const {
  if (curvature_ == 0) return;
  parallel_pieces(values.size(), 8192, [&](Range part) {
    for (std::size_t i = part.first; i < part.end(); ++i) {
      values[i] *= phasor(
          {excess(std::pow(layout_.grid.x(i) * curvature_, 2)) / (curvature_ * wavelength_)});
    }
  });
}

std::vector<Numbers> Modes::next(std::size_t count) {
  std::vector modes(count, Numbers(layout_.grid.count / 2));
  parallel_pieces(modes[0].size(), 512, [&](Range part) {
    for (std::size_t i = part.first; i < part.end(); ++i) {
      const double x = layout_.grid.x(i);
      if (is_unbounded_) {
        modes[0][i] = fade(std::abs(x), layout_.lit, layout_.dark);
        continue;
      }
      auto& [before, now, exponent] = points_[i];
      double scale = std::exp(exponent);
      for (std::size_t mode = 0; mode < count; ++mode) {
        modes[mode][i] = now * scale;
        const auto order = static_cast<double>(done_ + mode);
        const double after =
            (std::sqrt(2 * ratio_) * x / unit_ * now - ratio_ * std::sqrt(order) * before) /
            std::sqrt(order + 1);
        before = std::exchange(now, after);
        if (std::abs(now) < 1e100) continue;
        now *= 1e-100;
        before *= 1e-100;
        scale = std::exp(exponent += 100 * std::numbers::ln10);
      }
    }
  });
  done_ += count;
  return modes;
}

}  // namespace beamcl::fresnel1d
