// A field from a file. Its wavefront, as given or as found, is taken out, so that it may be steeper
// than its pixels could hold.
#include "base/elements.hpp"
#include "waves/source/source.hpp"

namespace beamcl::waves {
namespace {

constexpr std::size_t longest_side = 2048;

Window window_of(const Array& places, std::size_t count, char name) {
  const Numbers all = to_vector<double>(places);
  if (all.size() != count)
    fail<DataError>("source_{}: expected {} places, found {}", name, count, all.size());
  const Window made{
      (all.front() + all.back()) / 2,
      (all.back() - all.front()) * static_cast<double>(count) / static_cast<double>(count - 1)};
  for (std::size_t i = 0; i < count; ++i) {
    if (!(std::abs(all[i] - made.place(i, count)) < 0.01 * made.cell(count)))
      fail<DataError>("source_{}: expected places at even steps", name);
  }
  return made;
}

// Along one axis of the field.
struct Neighbours {
  // Calls action(index, before, value, after) for each point with both.
  template <class Action>
  void each(const Action& action) const {
    for (std::size_t i = 0; i < field.size(); ++i) {
      const std::size_t index = i / stride % count;
      if (index > 0 && index + 1 < count)
        action(index, field[i - stride], field[i], field[i + stride]);
    }
  }
  std::vector<Complex> flattening(const Window& window) const {
    std::vector<Complex> factors;
    for (std::size_t i = 0; i < count; ++i)
      factors.push_back(phase_of(-window.path(window.place(i, count)), wavelength));
    return factors;
  }
  // With that wavefront taken out. Its angle is the mean step of phase, and it is near 1 for a
  // smooth field.
  Complex likeness(const Window& window) const {
    const std::vector<Complex> factors = flattening(window);
    Complex sum;
    each([&](std::size_t i, Complex /*before*/, Complex value, Complex after) {
      sum += after * factors[i + 1] * std::conj(value * factors[i]);
    });
    return sum;
  }

  const std::vector<Complex>& field;
  std::size_t stride, count;
  double wavelength;
};

Window with_wavefront(const Neighbours& along, const Window& flat) {
  const double step = flat.width / static_cast<double>(along.count),
               per_radian = along.wavelength / (2 * std::numbers::pi);
  Complex bend;
  along.each([&](std::size_t /*index*/, Complex before, Complex value, Complex after) {
    bend += before * after * std::conj(value * value);
  });
  Window found = flat;
  found.curvature = per_radian * std::arg(bend) / (step * step);
  if (std::abs(along.likeness(found)) <= std::abs(along.likeness(flat))) found = flat;
  found.tilt = per_radian * std::arg(along.likeness(found)) / step;
  return found;
}

}  // namespace

GivenField::GivenField(const Arrays& inputs, double wavelength, const Log& log) {
  const Array &field = inputs.at("source_field"), &x = inputs.at("source_x"),
              &z = inputs.at("source_z");
  const Numbers fronts = inputs.contains("source_wavefront")
                             ? to_vector<double>(inputs.at("source_wavefront"))
                             : Numbers();
  if (!fronts.empty() && (fronts.size() != 4 || first_not_finite(inputs.at("source_wavefront"))))
    throw DataError("source_wavefront: expected a tilt and a curvature, for x and for z");
  const Shape& shape = field.shape();
  if (shape.size() != 2 || std::ranges::min(shape) < 8 || std::ranges::max(shape) > longest_side)
    fail<DataError>("source_field: found {}; expected an image with 8 to {} points a side",
                    shape_text(shape), longest_side);
  std::vector<Complex> values = to_vector<Complex>(field);
  double power = 0;
  for (const Complex value : values) power += std::norm(value);
  if (!(power > 0 && std::isfinite(power)))
    throw DataError("source_field: expected finite values, not all 0");
  for (Complex& value : values) value /= std::sqrt(power);
  const Counts counts{shape[1], shape[0]};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const Neighbours along{values, axis == 0 ? 1 : counts[0], counts[axis], wavelength};
    Window& window = windows[axis] = window_of(axis == 0 ? x : z, counts[axis], "xz"[axis]);
    window = fronts.empty()
                 ? with_wavefront(along, window)
                 : Window{window.centre, window.width, fronts[2 * axis], fronts[2 * axis + 1]};
    if (std::abs(along.likeness(windows[axis])) < 0.7)
      log.warn(
          "the source's field is undersampled along {}: it changes too much from pixel to pixel",
          "xz"[axis]);
    const std::vector<Complex> flattening = along.flattening(windows[axis]);
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] *= flattening[i / along.stride % along.count];
  }
  factors = factors_of(std::move(values), counts);
}

}  // namespace beamcl::waves
