#include "waves/grid/steps.hpp"

#include "ops/fft/host_fft.hpp"
#include "physics/propagators.hpp"

namespace beamcl::waves {
namespace {

// Of Fresnel's kernel, exp(i pi n^2 / spread), out to `count` samples either way.
std::vector<Complex> fresnel_response(double spread, std::size_t count) {
  using std::numbers::pi;
  const auto length = static_cast<double>(2 * count);
  // A short kernel is known by its spectrum, and a long one by its samples.
  const bool is_short = std::abs(spread) <= length;
  std::vector<Complex> values(2 * count);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto n = static_cast<double>(std::min(i, values.size() - i));
    values[i] = is_short
                    ? std::polar(fade(n / length, 0.4, 0.5) / length,
                                 -pi * spread * n * n / (length * length))
                    : std::polar(1 / std::sqrt(std::abs(spread) * length), pi * n * n / spread);
  }
  if (!is_short) HostFft({values.size()}).forward(values);
  return values;
}

}  // namespace

double added_curvature(const RayMatrix& way, const Window& from, const Window& to) {
  const double scale = to.width / from.width, own = way.a + way.b * from.curvature;
  return std::abs(scale - own) <= 1e-9 * std::abs(own) ? 0 : (scale - own) / way.b;
}

// Collins's integral, written as a convolution between windows whose widths differ by `scale`.
Drift drift_between(std::size_t axis, const RayMatrix& way, const Window& from, const Window& to,
                    std::size_t count, double wavelength) {
  const double scale = to.width / from.width, added = added_curvature(way, from, to);
  const Window entering{from.centre, from.width, 0, -added},
      arriving{to.centre, to.width, way({from.centre, from.tilt})[1] - to.tilt,
               (way.c + way.d * (from.curvature + added)) / scale - to.curvature};
  Drift made{.axis = axis,
             .response = fresnel_response(
                 wavelength * way.b / (scale * std::pow(from.cell(count), 2)), count)};
  for (std::size_t i = 0; i < count; ++i) {
    made.before.push_back(phase_of(entering.path(from.place(i, count)), wavelength));
    made.after.push_back(phase_of(arriving.path(to.place(i, count)), wavelength));
  }
  return made;
}

Mask zoom_between(std::size_t axis, const Window& from, const Window& to, std::size_t count,
                  double wavelength) {
  Mask made{axis};
  for (std::size_t i = 0; i < count; ++i) {
    const double place = to.place(i, count);
    const auto index = static_cast<float>(from.index(place, count));
    made.factors.push_back(std::sqrt(std::abs(to.width / from.width)) *
                           phase_of(from.path(place) - to.path(place), wavelength));
    made.origins.push_back({index, index});
  }
  return made;
}

}  // namespace beamcl::waves
