#include "nufft/problem.hpp"

#include <cmath>
#include <numbers>

#include "base/elements.hpp"
#include "base/fields.hpp"

namespace beamcl::nufft {
namespace {

Array checked_points(const Array& given) {
  const Shape& shape = given.shape();
  const std::size_t axes = shape.size() == 1 ? 1 : shape.size() == 2 ? shape[1] : 0;
  if (axes < 1 || axes > 3 || is_complex(given.dtype())) {
    fail<DataError>("points: found {} {}; expected real numbers, (count, axes) with 1 to 3 axes",
                    dtype_name(given.dtype()), shape_text(shape));
  }
  Array points = given.converted(DType::float64).reshaped({shape[0], axes});
  const auto values = points.values<double>();
  const auto bad = std::ranges::find_if(values, [](double x) { return !std::isfinite(x); });
  if (bad != values.end()) {
    fail<DataError>("points: point {} holds {}; expected finite radians",
                    static_cast<std::size_t>(bad - values.begin()) / axes, *bad);
  }
  return points;
}

Shape given_modes(const Numbers& numbers, std::size_t axes) {
  if (numbers.size() != axes) {
    fail<UsageError>("shape: expected {} number{}, one for each coordinate of the points; found {}",
                     axes, axes > 1 ? "s" : "", numbers.size());
  }
  return whole_numbers(numbers, "shape");
}

void warn_of_doubtful_points(const Problem& problem, DType given, const Log& log) {
  double farthest = 0;
  for (const double x : problem.points.values<double>()) farthest = std::max(farthest, std::abs(x));
  if (farthest > 3 * std::numbers::pi * (1 + 1e-6)) {
    log.warn("the points reach {:.4g}; they are taken as radians, with period 2 pi", farthest);
  }
  // A coordinate's rms rounding, times the rms mode number.
  const double blur =
      2.5e-8 * farthest * static_cast<double>(std::ranges::max(problem.design.modes.shape)) / 6;
  if (given == DType::float32 && blur > problem.design.tolerance) {
    log.warn(
        "float32 points are taken as exact, but rounding them changed the result by about "
        "{:.0e}, more than the tolerance; give float64 points",
        blur);
  }
}

}  // namespace

const FieldList<Options>& option_fields() {
  static const auto fields =
      FieldList<Options>()
          .add(&Options::type, {"type", "1 goes from points to modes, and 2 back", "", 1, 2})
          .add(&Options::shape,
               {"shape", "The number of modes along each axis; type 1 needs it", "", 1, 1 << 30})
          .add(&Options::tolerance,
               {"tolerance",
                "The error allowed, relative to the result's norm; by default 1e-5 in single "
                "precision and 1e-9 in double",
                "", 1e-16, 0.5})
          .add(&Options::sign,
               {.name = "sign",
                .help = "Of the exponent; usually plus for type 1 and minus for type 2",
                .choices = {"usual", "plus", "minus", "1", "-1"}})
          .add(&Options::precision, {.name = "precision",
                                     .help = "Of the work and the result; auto follows the data",
                                     .choices = {"auto", "single", "double"}})
          .add(&Options::fft_order, {"fft_order", "Order the modes from 0, as an FFT does"})
          .add(&Options::equal_tiles, {"equal_tiles", "Do not balance the load; for comparisons"});
  return fields;
}

Problem::Problem(const Settings& settings, const Arrays& inputs, const Log& log)
    : points(checked_points(inputs.at("points"))) {
  const Options options = option_fields().parse(settings);
  const Array& data = inputs.at("data");
  const std::size_t axes = points.shape()[1];
  const std::size_t own_axes = options.type == 1 ? 1 : axes;
  const auto split =
      data.shape().end() - static_cast<std::ptrdiff_t>(std::min(own_axes, data.shape().size()));
  const Shape own(split, data.shape().end());
  result_shape.assign(data.shape().begin(), split);
  design.batch = element_count(result_shape);
  if (options.type == 1) {
    design.modes.shape = given_modes(options.shape, axes);
    if (own != Shape{point_count()}) {
      fail<DataError>(
          "data: has the shape {}; type 1 expects a last axis of {}, a value for each point",
          shape_text(data.shape()), point_count());
    }
    result_shape.insert(result_shape.end(), design.modes.shape.begin(), design.modes.shape.end());
  } else {
    design.modes.shape = options.shape.empty() ? own : given_modes(options.shape, axes);
    if (own.size() != axes || own != design.modes.shape) {
      fail<DataError>("data: has the shape {}; type 2 expects it to end with {}",
                      shape_text(data.shape()),
                      options.shape.empty() ? fmt::format("{} axes of modes", axes)
                                            : shape_text(design.modes.shape));
    }
    result_shape.push_back(point_count());
  }
  if (design.batch == 0 || element_count(design.modes.shape) == 0) {
    fail<DataError>("data: has the shape {}, which holds nothing", shape_text(data.shape()));
  }
  const bool is_double = options.precision == Options::Precision::of_data
                             ? data.dtype() == DType::complex128 || data.dtype() == DType::float64
                             : options.precision == Options::Precision::doubled;
  design.dtype = is_double ? DType::complex128 : DType::complex64;
  design.tolerance = options.tolerance.value_or(is_double ? 1e-9 : 1e-5);
  design.types = options.type == 1 ? NufftDesign::Types::first : NufftDesign::Types::second;
  const bool is_plus =
      options.sign == Options::Sign::plus || options.sign == Options::Sign::plus_one;
  design.modes.sign =
      options.sign == Options::Sign::usual || is_plus == (options.type == 1) ? 1 : -1;
  design.modes.fft_order = options.fft_order;
  design.balanced = !options.equal_tiles;
  warn_of_doubtful_points(*this, inputs.at("points").dtype(), log);
}

std::size_t Problem::data_size() const {
  return is_type1() ? point_count() : element_count(design.modes.shape);
}

std::size_t Problem::result_size() const {
  return is_type1() ? element_count(design.modes.shape) : point_count();
}

}  // namespace beamcl::nufft
