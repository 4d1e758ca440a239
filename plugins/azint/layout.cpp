#include "azint/layout.hpp"

#include "azint/grazing_incidence.hpp"
#include "base/avx2_dispatch.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "base/vector_trig.hpp"
#include "ops/rebin/pixel_maps.hpp"
#include "physics/constants.hpp"

namespace beamcl::azint {
namespace {

constexpr double pi = std::numbers::pi;
// Keeps the outermost pixel inside the last bin, by as much as pyFAI does.
constexpr double edge_margin = 0x1p-23;
constexpr std::size_t most_bins = std::size_t{1} << 26;

class RadialScale {
 public:
  explicit RadialScale(const Options& options)
      : unit_(options.unit()),
        wavelength_(options.wavelength.value_or(0)),
        is_log_(options.log_bins) {
    if (unit_.needs_wavelength() && !options.wavelength) {
      fail<UsageError>("the unit {} needs a wavelength; give one, or use 2th_deg", unit_.name);
    }
  }

  void find(std::span<const Ray> rays, double* values) const {
    find_plain(rays, values);
    for (std::size_t i = 0; is_log_ && i < rays.size(); ++i) values[i] = std::log(values[i]);
  }

  double of(double two_theta) const {
    const Ray ray{std::sin(two_theta), 0, std::cos(two_theta)};
    double value = 0;
    find({&ray, 1}, &value);
    return value;
  }

 private:
  // Each quantity has a loop of its own, so that it is vectorised.
  void find_plain(std::span<const Ray> rays, double* values) const {
    const auto each = [&, scale = unit_.scale](const auto& quantity) {
      for (std::size_t i = 0; i < rays.size(); ++i)
        values[i] = scale * quantity(rays[i].t1 * rays[i].t1 + rays[i].t2 * rays[i].t2, rays[i].t3);
    };
    // sin^2 theta = (1 - cos 2 theta) / 2, in the form that does not cancel.
    const auto inverse_d = [per_wavelength = 1 / wavelength_](double squared, double ahead) {
      const double length = std::sqrt(squared + ahead * ahead);
      const double sum = length + std::abs(ahead);
      return std::sqrt(2 * (ahead > 0 ? squared : sum * sum) / (sum * length)) * per_wavelength;
    };
    switch (unit_.quantity) {
      case Quantity::radius:
        return each([](double squared, double) { return std::sqrt(squared); });
      case Quantity::two_theta:
        return each(
            [](double squared, double ahead) { return angle_of(std::sqrt(squared), ahead); });
      case Quantity::q:
        return each(
            [&](double squared, double ahead) { return 2 * pi * inverse_d(squared, ahead); });
      case Quantity::d_spacing:
        return each([&](double squared, double ahead) { return 1 / inverse_d(squared, ahead); });
      default:
        return each(
            [&](double squared, double ahead) { return std::pow(inverse_d(squared, ahead), 2); });
    }
  }

  Unit unit_;
  double wavelength_;
  bool is_log_;
};

Array places_of(const Geometry& geometry, const RadialScale& scale, bool corners) {
  const std::size_t extra = corners ? 1 : 0;
  Array places(DType::float64, {geometry.shape()[0] + extra, geometry.shape()[1] + extra, 2});
  const double on_axis = corners ? 1e-13 * geometry.distance() : -1;
  const RayVisitor store = [&](std::size_t row, std::span<const Ray> rays) {
    double* place = places.values<double>().data() + 2 * row * rays.size();
    std::vector<double> radial(rays.size());
    with_avx2([&, least = on_axis] {
      scale.find(rays, radial.data());
      for (std::size_t i = 0; i < rays.size(); ++i) {
        const double chi = angle_of(rays[i].t1, rays[i].t2);
        place[2 * i] = radial[i];
        place[2 * i + 1] = std::abs(rays[i].t1) + std::abs(rays[i].t2) < least ? NAN : chi;
      }
    });
  };
  corners ? geometry.visit_corners(store) : geometry.visit_centres(store);
  return places;
}

// Each box is centred on its pixel's centre, and reaches the farthest corner.
Array boxes_of(const Array& corners, const Array& centres, const Options& options) {
  const bool is_angle = !options.unit().is_component();
  const double least_x = is_angle && !options.log_bins ? 0 : -infinity;
  const std::size_t columns = centres.shape()[1];
  Array boxes(DType::float64, {centres.shape()[0], columns, 4});
  parallel_for(centres.size() / 2, [&](Range pixels) {
    const auto places = corners.values<double>();
    const auto middles = centres.values<double>();
    double* box = boxes.values<double>().data() + 4 * pixels.first;
    for (std::size_t i = pixels.first; i < pixels.end(); ++i) {
      const double x = middles[2 * i];
      const double y = middles[2 * i + 1];
      const std::size_t first = i + i / columns;
      double half_x = 0;
      double half_y = 0;
      for (const std::size_t corner :
           {first, first + 1, first + columns + 1, first + columns + 2}) {
        half_x = std::isnan(places[2 * corner])
                     ? NAN
                     : std::max(half_x, std::abs(places[2 * corner] - x));
        const double turn = std::abs(places[2 * corner + 1] - y);
        half_y = std::max(half_y, is_angle && turn > pi ? full_turn - turn : turn);
      }
      for (const double edge : {std::max(x - half_x, least_x), y - half_y, x + half_x, y + half_y})
        *box++ = edge;
    }
  });
  return boxes;
}

BinAxis even_axis(const char* name, const Numbers& given, const BinAxis& extent) {
  if (given.empty()) {
    const double high = extent.high + std::abs(extent.high) * edge_margin;
    return {extent.low, high > extent.low ? high : extent.low + 1};
  }
  if (given[0] >= given[1]) {
    fail<UsageError>("{}: expected the lower edge first, found {} and {}", name, given[0],
                     given[1]);
  }
  return {given[0], given[1]};
}

// A pixel's corner may lie as near to the beam as it likes, so the bins start at about half a
// pixel.
BinAxis logarithmic_axis(const Numbers& given, BinAxis extent, const Shape& shape) {
  extent.low = std::max(extent.low, extent.high - std::log(2 * std::hypot(shape[0], shape[1])));
  const BinAxis axis = even_axis("radial_range", given, extent);
  if (given.empty()) return axis;
  if (axis.low <= 0)
    fail<UsageError>("radial_range: log_bins must start above 0, not at {}", axis.low);
  return {std::log(axis.low), std::log(axis.high)};
}

BinAxis azimuthal_axis(const Numbers& given, const BinAxis& extent) {
  if (given.empty()) {
    const double high = extent.high + std::max(std::abs(extent.high), 1e-6) * edge_margin;
    return {extent.low, std::min(high, extent.low + full_turn)};
  }
  const double span = given[1] - given[0] + (given[1] < given[0] ? 360 : 0);
  if (span <= 0 || span > 360) {
    fail<UsageError>(
        "azimuth_range: expected a sector of more than 0 and at most 360 deg, found {} to {}",
        given[0], given[1]);
  }
  return {given[0] / degrees_per_radian, (given[0] + span) / degrees_per_radian};
}

}  // namespace

const std::vector<std::string>& angle_inputs() {
  static const std::vector<std::string> names{"two_theta", "chi", "two_theta_half_width",
                                              "chi_half_width"};
  return names;
}

PixelLayout layout_of(const Geometry& geometry, const Options& options) {
  using Form = PixelLayout::Form;
  const RadialScale scale(options);
  const auto places = [&](bool corners) {
    return options.unit().is_in_sample() ? places_in_sample(geometry, options, corners)
                                         : places_of(geometry, scale, corners);
  };
  const bool is_angle = !options.unit().is_component();
  if (options.split == Split::none) return {Form::points, places(false), is_angle};
  if (options.split == Split::full) return {Form::corners, places(true), is_angle};
  return {Form::boxes, boxes_of(places(true), places(false), options), is_angle};
}

PixelLayout layout_of_angles(const Arrays& inputs, const Options& options, const Shape& shape) {
  if (options.unit().quantity == Quantity::radius || options.unit().is_in_sample()) {
    fail<UsageError>("the unit {} needs a detector's geometry, not angles", options.unit().name);
  }
  if (!inputs.contains("chi") && (options.is_cake() || !options.azimuth_range.empty())) {
    throw UsageError("a cake or a sector needs chi beside two_theta");
  }
  const RadialScale scale(options);
  const auto angles = [&](const std::string& name, bool is_used = true) {
    return is_used && inputs.contains(name) ? image_of(inputs, name, shape)
                                            : Array(DType::float64, shape);
  };
  const bool splits = options.split != Split::none;
  const std::array given{angles("two_theta"), angles("chi"), angles("two_theta_half_width", splits),
                         angles("chi_half_width", splits)};
  Array boxes(DType::float64, {shape[0], shape[1], 4});
  parallel_for(given[0].size(), [&](Range pixels) {
    double* box = boxes.values<double>().data() + 4 * pixels.first;
    for (std::size_t i = pixels.first; i < pixels.end(); ++i) {
      const double two_theta = given[0].values<double>()[i];
      const double chi = given[1].values<double>()[i];
      const double half_two_theta = std::abs(given[2].values<double>()[i]);
      const double half_chi = std::min(std::abs(given[3].values<double>()[i]), pi);
      if (two_theta < 0 || two_theta > pi) {
        fail<DataError>("two_theta holds {}; expected radians, from 0 to pi", two_theta);
      }
      const double inner = scale.of(std::max(two_theta - half_two_theta, 0.0));
      const double outer = scale.of(std::min(two_theta + half_two_theta, pi));
      for (const double edge :
           {std::min(inner, outer), chi - half_chi, std::max(inner, outer), chi + half_chi}) {
        *box++ = edge;
      }
    }
  });
  return {PixelLayout::Form::boxes, boxes, true};
}

BinGrid grid_of(const PixelLayout& layout, const Array& mask, const Options& options) {
  const auto rows = static_cast<std::size_t>(std::max<std::int64_t>(options.azimuthal_bins, 1));
  const auto columns = static_cast<std::size_t>(options.bins);
  if (rows * columns > most_bins) {
    fail<UsageError>("{} by {} bins are more than the limit of {}", rows, columns, most_bins);
  }
  BinGrid extent{{}, BinAxis{}};
  if (options.is_cake() && options.azimuth_range.empty()) {
    extent = extent_of(layout, mask, options.azimuth_from_zero ? 0 : -pi);
  } else if (options.radial_range.empty()) {
    extent.x = x_extent_of(layout, mask);
  }
  if (extent.x.low > extent.x.high) {
    throw DataError("every pixel is masked; in a mask, zero means that a pixel is used");
  }
  BinGrid grid{options.log_bins ? logarithmic_axis(options.radial_range, extent.x, mask.shape())
                                : even_axis("radial_range", options.radial_range, extent.x)};
  grid.x.count = columns;
  if (options.is_cake() || !options.azimuth_range.empty()) {
    grid.y = layout.y_is_angle ? azimuthal_axis(options.azimuth_range, *extent.y)
                               : even_axis("azimuth_range", options.azimuth_range, *extent.y);
    grid.y->count = rows;
  }
  return grid;
}

}  // namespace beamcl::azint
