#include "fft/problem.hpp"

#include "base/elements.hpp"

namespace beamcl::fft {
namespace {

std::vector<Complex> checked_points(const Array& given, const std::string& name) {
  if (given.shape().size() != 1 || given.size() == 0) {
    fail<DataError>("{}: found the shape {}; expected a list of complex numbers", name,
                    shape_text(given.shape()));
  }
  auto points = to_vector<Complex>(given);
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (std::isnormal(std::abs(points[i]))) continue;
    fail<DataError>("{}: point {} has the modulus {}; expected a finite one above 0", name, i,
                    std::abs(points[i]));
  }
  return points;
}

}  // namespace

const FieldList<Options>& option_fields() {
  static const auto fields =
      FieldList<Options>()
          .add(&Options::inverse, {"inverse", "The positive exponent, over the number of elements"})
          .add(&Options::method,
               {.name = "method",
                .help = "dft multiplies by matrices, and is taken if points are given",
                .choices = {"fft", "dft"}})
          .add(&Options::exchange,
               {.name = "exchange",
                .help = "How several devices share an FFT: one all-to-all, or a ring with phase "
                        "adjustment",
                .choices = {"transpose", "ring"}});
  return fields;
}

std::string points_name(std::size_t axis) {
  return fmt::format("z{}", axis + 1);
}

Problem::Problem(const Settings& settings, const Arrays& inputs)
    : options(option_fields().parse(settings)),
      shape(inputs.at("data").shape()),
      result_shape(shape),
      points(shape.size()) {
  if (shape.empty() || shape.size() > 3 || element_count(shape) == 0)
    fail<DataError>("data: found the shape {}; expected 1 to 3 axes, none empty",
                    shape_text(shape));
  const DType given = inputs.at("data").dtype();
  dtype =
      given == DType::float32 || given == DType::complex64 ? DType::complex64 : DType::complex128;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::string name = points_name(axis);
    if (!inputs.contains(name)) continue;
    if (axis >= shape.size())
      fail<DataError>("{}: the data have the shape {}", name, shape_text(shape));
    points[axis] = checked_points(inputs.at(name), name);
    result_shape[axis] = points[axis].size();
    options.method = Options::Method::dft;
  }
}

double Problem::scale() const {
  return options.inverse ? 1 / static_cast<double>(element_count(shape)) : 1;
}

Array Problem::as_complex(const Array& array) const {
  return array.dtype() == dtype ? array : array.converted(dtype);
}

}  // namespace beamcl::fft
