#include "cdi/problem.hpp"

#include <cmath>

#include "base/elements.hpp"
#include "physics/pixel_validity.hpp"

namespace beamcl::cdi {
namespace {

std::vector<std::uint8_t> flags_of(const Arrays& inputs, const std::string& name,
                                   const Shape& shape) {
  if (!inputs.contains(name)) return {};
  const Array& given = inputs.at(name);
  if (given.shape() != shape)
    fail<DataError>("{}: has the shape {}; expected the pattern's, {}", name,
                    shape_text(given.shape()), shape_text(shape));
  return to_vector<std::uint8_t>(mask_where(given, [](double value) { return value != 0; }));
}

Shape checked_centre(const Numbers& given, const Shape& shape) {
  if (given.empty()) return middle_of(shape);
  Shape centre;
  for (const double place : given) centre.push_back(std::lround(place));
  if (!std::ranges::equal(centre, shape, std::less())) {
    fail<UsageError>("center: is {}; expected a pixel of the pattern, which is {}",
                     value_text(given), shape_text(shape));
  }
  return centre;
}

// Those of the states or supports that are given, else as many as are asked for.
std::size_t count_starts(const Problem& problem, const Arrays& inputs) {
  std::optional<std::size_t> count;
  for (const char* name : {"states", "supports"}) {
    if (!inputs.contains(name)) continue;
    const Shape& given = inputs.at(name).shape();
    if (!count) count = given.empty() ? 0 : given[0];
    if (*count == 0 || given != problem.stack_shape(*count)) {
      fail<DataError>("{}: has the shape {}; expected a stack of {}, with one for each start", name,
                      shape_text(given), shape_text(problem.shape));
    }
  }
  return count.value_or(problem.options.starts);
}

// Negative where missing. A negative fraction is no marker: it is what a subtracted background
// leaves.
std::vector<double> intensities_of(const Array& pattern) {
  std::vector<double> intensities(pattern.size());
  with_element_type(pattern.dtype(), [&]<class T>(T) {
    if constexpr (std::is_arithmetic_v<T>) {
      std::ranges::transform(pattern.values<T>(), intensities.begin(), [](T raw) -> double {
        const auto value = static_cast<double>(raw);
        if (value < 0 && value != std::floor(value)) return 0;
        return is_count(raw) ? value : -1;
      });
    }
  });
  return intensities;
}

}  // namespace

const FieldList<Options>& option_fields() {
  static const auto fields =
      FieldList<Options>()
          .add(&Options::algorithm, {.name = "algorithm",
                                     .help = "Hybrid input-output, RAAR, or error reduction",
                                     .choices = {"hio", "raar", "er"}})
          .add(&Options::iterations, {"iterations", "Of that algorithm", "", 0, 1e9})
          .add(&Options::polish,
               {"polish", "The iterations of error reduction that follow", "", 1, 1e6})
          .add(&Options::relaxation,
               {"relaxation", "The feedback of HIO and RAAR, often called beta", "", 0, 1})
          .add(&Options::positive, {"positive", "The object is real and not negative"})
          .add(&Options::starts, {"starts", "The number of random starts", "", 1, 65536})
          .add(&Options::keep,
               {"keep", "The part of them that is averaged, from the best", "", 0, 1})
          .add(&Options::seed, {"seed", "The random seed", "", 0, 4294967295.0})
          .add(&Options::center,
               {"center", "The pixel with frequency 0, along each axis; by default N // 2",
                "pixels", 0, 1e9})
          .add(&Options::autocorrelation_threshold, {"autocorrelation_threshold",
                                                     "Without a support, the first is where the "
                                                     "autocorrelation passes this part of its peak",
                                                     "", 0, 1})
          .add(&Options::shrink_every,
               {"shrink_every", "Iterations between new supports; 0 for none", "", 0, 1e9})
          .add(&Options::shrink_threshold,
               {"shrink_threshold",
                "A support is where the blurred modulus reaches this part of its peak", "", 0, 1})
          .add(&Options::shrink_sigma, {"shrink_sigma", "That blur", "pixels", 0.1, 100})
          .add(&Options::first_threshold,
               {"first_threshold", "The threshold at first, if higher", "", 0, 1})
          .add(&Options::first_sigma,
               {"first_sigma", "The blur at first, if wider", "pixels", 0.1, 100})
          .add(&Options::anneal, {"anneal", "The iterations over which those two fall", "", 0, 1e9})
          .add(&Options::first_iteration,
               {"first_iteration", "With states, the iterations that they have had", "", 0, 1e12})
          .add(&Options::keep_state,
               {"keep_state", "Also give the states and supports, from before the polish"});
  return fields;
}

double Options::annealed(double first, double last, std::size_t iteration) const {
  if (iteration >= anneal || first <= last) return last;
  return first *
         std::pow(last / first, static_cast<double>(iteration) / static_cast<double>(anneal));
}

Problem::Problem(const Settings& settings, const Arrays& inputs, const Log& log)
    : options(option_fields().parse(settings)), shape(inputs.at("pattern").shape()) {
  const DType dtype = inputs.at("pattern").dtype();
  if (shape.size() < 2 || shape.size() > 3 || std::ranges::min(shape) < 4 || is_complex(dtype)) {
    fail<DataError>(
        "pattern: found {} {}; expected real intensities, with 2 or 3 axes of 4 pixels or more",
        dtype_name(dtype), shape_text(shape));
  }
  if (pixels() > 1U << 30U)
    fail<DataError>("pattern: the shape {} has more than 2^30 pixels", shape_text(shape));
  centre = checked_centre(options.center, shape);
  if (options.positive && !options.center.empty() &&
      options.center != Numbers(centre.begin(), centre.end())) {
    log.warn("the center is rounded to {}; the phase ramp that is left spoils positivity",
             shape_text(centre));
  }
  starts = count_starts(*this, inputs);
  mask = flags_of(inputs, "mask", shape);
  support = flags_of(inputs, "support", shape);
  if (!support.empty() && std::ranges::max(support) == 0)
    fail<DataError>("support: is empty; expected 1 where the object may be");
}

std::vector<float> measured_amplitudes(const Problem& problem, const Array& pattern) {
  const std::vector<double> intensities = intensities_of(pattern);
  std::vector<float> amplitudes(intensities.size());
  for (std::size_t i = 0; i < amplitudes.size(); ++i) {
    const bool is_missing = intensities[i] < 0 || (!problem.mask.empty() && problem.mask[i] != 0);
    amplitudes[i] = is_missing ? -1 : static_cast<float>(std::sqrt(intensities[i]));
  }
  const double brightest = std::ranges::max(amplitudes);
  if (brightest <= 0)
    fail<DataError>("pattern: has no counts outside its mask, where 0 is a good pixel");
  if (brightest < 1e-10 || brightest > 1e12)
    fail<DataError>("pattern: its largest value is {:.3g}; scale it to between 1e-20 and 1e24",
                    brightest * brightest);
  return rolled(amplitudes, problem.shape, problem.centre, Shape(problem.shape.size()));
}

Shape middle_of(Shape shape) {
  for (std::size_t& length : shape) length /= 2;
  return shape;
}

}  // namespace beamcl::cdi
