#include "azint/grazing_incidence.hpp"

#include <complex>
#include <numbers>

namespace beamcl::azint {
namespace {

// In the options' unit.
struct SampleQ {
  double along_beam;
  double sideways;
  double normal;
};

class SampleFrame {
 public:
  explicit SampleFrame(const Options& options)
      : wavenumber_(2 * std::numbers::pi * options.unit().scale / options.wavelength.value_or(1)),
        incidence_(std::polar(1.0, -options.incident_angle / degrees_per_radian)),
        tilt_(std::polar(1.0, -options.tilt_angle / degrees_per_radian)),
        orientation_(options.sample_orientation) {}

  SampleQ of(const Ray& ray) const {
    // As the orientations of photographs are numbered.
    constexpr std::array<std::array<double, 2>, 8> signs{
        {{1, 1}, {-1, 1}, {-1, -1}, {1, -1}, {-1, -1}, {-1, 1}, {1, 1}, {1, -1}}};
    const auto [x_sign, y_sign] = signs.at(orientation_ - 1);
    const double scale =
        wavenumber_ / std::sqrt(ray.t1 * ray.t1 + ray.t2 * ray.t2 + ray.t3 * ray.t3);
    const double x = x_sign * scale * (orientation_ > 4 ? ray.t1 : ray.t2);
    const double y = y_sign * scale * (orientation_ > 4 ? ray.t2 : ray.t1);
    const auto pitched = std::complex(scale * ray.t3 - wavenumber_, y) * incidence_;
    const auto rolled = std::complex(x, pitched.imag()) * tilt_;
    return {pitched.real(), rolled.real(), rolled.imag()};
  }

 private:
  double wavenumber_;
  std::complex<double> incidence_;
  std::complex<double> tilt_;
  int orientation_;
};

// The in-plane component changes its sign with a jump, the missing wedge. A pixel that lies across
// it would be spread over the wedge, so its corners are taken out.
void cut_along_wedge(const std::vector<SampleQ>& corners, std::size_t columns, Array& places) {
  const auto cut = [&](std::size_t a, std::size_t b) {
    if ((corners[a].sideways < 0) == (corners[b].sideways < 0) ||
        std::abs(corners[a].along_beam) < std::abs(corners[a].sideways - corners[b].sideways) / 2)
      return;
    places.values<
        double>()[2 * (std::abs(corners[a].sideways) < std::abs(corners[b].sideways) ? a : b)] =
        NAN;
  };
  for (std::size_t i = 0; i < corners.size(); ++i) {
    if ((i + 1) % columns != 0) cut(i, i + 1);
    if (i + columns < corners.size()) cut(i, i + columns);
  }
}

}  // namespace

Array places_in_sample(const Geometry& geometry, const Options& options, bool corners) {
  const std::size_t extra = corners ? 1 : 0;
  Array places(DType::float64, {geometry.shape()[0] + extra, geometry.shape()[1] + extra, 2});
  std::vector<SampleQ> vectors(places.size() / 2);
  const SampleFrame frame(options);
  const Quantity quantity = options.unit().quantity;
  const RayVisitor store = [&](std::size_t row, std::span<const Ray> rays) {
    double* place = places.values<double>().data() + 2 * row * rays.size();
    for (std::size_t i = 0; i < rays.size(); ++i, place += 2) {
      const auto [along_beam, sideways, normal] = vectors[row * rays.size() + i] =
          frame.of(rays[i]);
      const double in_plane =
          (sideways < 0 ? -1 : 1) * std::sqrt(along_beam * along_beam + sideways * sideways);
      if (quantity == Quantity::q_total) {
        place[0] = std::sqrt(in_plane * in_plane + normal * normal);
        place[1] = std::atan2(in_plane, normal);
      } else {
        place[0] = quantity == Quantity::q_in_plane ? in_plane : normal;
        place[1] = quantity == Quantity::q_in_plane ? normal : in_plane;
      }
    }
  };
  corners ? geometry.visit_corners(store) : geometry.visit_centres(store);
  if (corners) cut_along_wedge(vectors, places.shape()[1], places);
  return places;
}

}  // namespace beamcl::azint
