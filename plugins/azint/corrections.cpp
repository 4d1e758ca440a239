#include "azint/corrections.hpp"

#include <cfloat>

#include "base/avx2_dispatch.hpp"
#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "ops/rebin/pixel_maps.hpp"
#include "physics/constants.hpp"

namespace beamcl::azint {
namespace {

// P = (1 + cos^2 2theta - f cos 2(chi + offset) sin^2 2theta) / 2, from the ray's components.
class Polarization {
 public:
  explicit Polarization(const Options& options)
      : cosine_(options.polarization.value_or(0) *
                std::cos(2 * options.polarization_offset / degrees_per_radian)),
        sine_(options.polarization.value_or(0) *
              std::sin(2 * options.polarization_offset / degrees_per_radian)) {}

  double of(const Ray& ray) const {
    const auto [t1, t2, t3] = ray;
    const double turned = (t2 * t2 - t1 * t1) * cosine_ - 2 * t1 * t2 * sine_;
    return (1 + (t3 * t3 - turned) / (t1 * t1 + t2 * t2 + t3 * t3)) / 2;
  }

 private:
  double cosine_;
  double sine_;
};

void visit_given_angles(const Arrays& inputs, const Shape& shape, bool needs_chi,
                        const RayVisitor& visit) {
  if (needs_chi && !inputs.contains("chi"))
    throw UsageError("polarization needs chi beside two_theta");
  const Array two_theta = image_of(inputs, "two_theta", shape);
  const Array chi = needs_chi ? image_of(inputs, "chi", shape) : Array(DType::float64, shape);
  parallel_each(shape[0], [&](std::size_t row) {
    std::vector<Ray> rays;
    for (std::size_t i = row * shape[1]; i < (row + 1) * shape[1]; ++i) {
      const double out = two_theta.values<double>()[i];
      const double around = chi.values<double>()[i];
      rays.push_back(
          {std::sin(out) * std::sin(around), std::sin(out) * std::cos(around), std::cos(out)});
    }
    visit(row, rays);
  });
}

// These come from the detector too, with its flags. The user's dummy and saturation are for the
// frames alone.
Array measured_image(const Geometry* geometry, Options options, const Arrays& inputs,
                     const std::string& name, const Shape& shape) {
  options.dummy.reset();
  options.saturation.reset();
  PixelValidity valid = valid_values(detector_in(geometry), options, inputs.at(name).dtype());
  if (name == "flat") valid.keeps_negative = false;
  return mean_image_of(inputs, name, shape, valid);
}

}  // namespace

Array normalization_of(const Geometry* geometry, const Options& options, const Arrays& inputs,
                       const Array& mask, const Array* dark) {
  const Shape& shape = mask.shape();
  const bool has_solid_angle = geometry && !options.no_solid_angle;
  std::vector<Array> factors;
  if (inputs.contains("flat"))
    factors.push_back(measured_image(geometry, options, inputs, "flat", shape));
  if (inputs.contains("absorption")) factors.push_back(image_of(inputs, "absorption", shape));
  if (const Array areas = has_solid_angle ? geometry->area_factors() : Array(); areas.size() > 0) {
    factors.push_back(areas);
  }
  const Polarization polarization(options);

  Array normalization(DType::float32, shape);
  const RayVisitor fill = [&](std::size_t row, std::span<const Ray> rays) {
    const std::size_t count = rays.size();
    const std::size_t first = row * count;
    std::vector<double> products(count, 1);
    with_avx2([&, distance = has_solid_angle ? geometry->distance() : 0] {
      for (std::size_t i = 0; i < count && options.polarization; ++i)
        products[i] = polarization.of(rays[i]);
      if (has_solid_angle) {
        for (std::size_t i = 0; i < count; ++i) {
          const auto [t1, t2, t3] = rays[i];
          const double cosine = distance / std::sqrt(t1 * t1 + t2 * t2 + t3 * t3);
          products[i] *= cosine * cosine * cosine;
        }
      }
    });
    for (const Array& factor : factors) {
      const double* given = &factor.values<double>()[first];
      for (std::size_t i = 0; i < count; ++i) products[i] *= given[i];
    }
    const std::uint8_t* masked = &mask.values<std::uint8_t>()[first];
    const float* darks = dark ? &dark->values<float>()[first] : nullptr;
    float* values = &normalization.values<float>()[first];
    for (std::size_t i = 0; i < count; ++i) {
      const auto product = static_cast<float>(products[i]);
      const bool is_normal = (std::abs(product) >= FLT_MIN) & (std::abs(product) <= FLT_MAX);
      values[i] = is_normal & (masked[i] == 0) ? product : 0;
    }
    for (std::size_t i = 0; darks && i < count; ++i)
      values[i] = std::isfinite(darks[i]) ? values[i] : 0;
  };
  geometry ? geometry->visit_centres(fill)
           : visit_given_angles(inputs, shape, options.polarization.has_value(), fill);
  return normalization;
}

Array dark_of(const Geometry* geometry, const Options& options, const Arrays& inputs,
              const Shape& shape) {
  return measured_image(geometry, options, inputs, "dark", shape).converted(DType::float32);
}

Array with_finite_values(const Array& image) {
  Array finite(DType::float32, image.shape());
  std::ranges::transform(image.values<float>(), finite.values<float>().begin(),
                         [](float value) { return std::isfinite(value) ? value : 0.0F; });
  return finite;
}

}  // namespace beamcl::azint
