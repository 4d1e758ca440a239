#include "cdi/problem.hpp"

#include <cmath>

#include "base/elements.hpp"
#include "base/fields.hpp"
#include "physics/constants.hpp"

namespace beamcl::cdi {
namespace {

std::vector<std::uint8_t> flags_of(const Arrays& inputs, const std::string& name,
                                   const Shape& shape) {
  if (!inputs.contains(name)) return {};
  const Array& given = inputs.at(name);
  if (given.shape() != shape)
    fail<DataError>("{}: has the shape {}; expected the {}'s, {}", name, shape_text(given.shape()),
                    name == "mask" ? "pattern" : "object", shape_text(shape));
  return to_vector<std::uint8_t>(mask_where(given, [](double value) { return value != 0; }));
}

void check_centre(const Options& options, const Shape& shape) {
  if (options.center.empty()) return;
  const auto is_inside = [](double place, std::size_t length) {
    return std::round(place) < static_cast<double>(length);
  };
  if (!std::ranges::equal(options.center, shape, is_inside)) {
    fail<UsageError>("center: is {}; expected a pixel of the pattern, which is {}",
                     value_text(options.center), shape_text(shape));
  }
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

// After cropping and binning.
Shape field_shape(const Options& options, const Shape& pattern) {
  Shape shape = options.crop.empty() ? pattern : whole_numbers(options.crop, "crop");
  if (shape.size() == 1) shape.resize(pattern.size(), shape[0]);
  if (!std::ranges::equal(shape, pattern, std::less_equal()))
    fail<UsageError>("crop: is {}; expected one length or one for each axis, within {}",
                     value_text(options.crop), shape_text(pattern));
  for (std::size_t& length : shape) length /= options.bin;
  if (std::ranges::min(shape) < 4)
    fail<UsageError>("crop and bin leave {}; expected 4 pixels or more along each axis",
                     shape_text(shape));
  return shape;
}

// The object's pixel is wavelength x distance / the width that the pattern takes on the detector.
Numbers object_pixel_of(const Options& options, const Shape& shape) {
  if (!options.energy && !options.distance && !options.detector_pixel) return {};
  if (!options.energy || !options.distance || !options.detector_pixel)
    throw UsageError("lengths in metres need all of energy, distance and detector_pixel");
  if (shape.size() != 2)
    throw UsageError("energy, distance and detector_pixel do not give the voxel of a volume");
  Numbers pixel;
  for (const std::size_t length : shape)
    pixel.push_back(metre_kev / *options.energy * *options.distance /
                    (static_cast<double>(length * options.bin) * *options.detector_pixel));
  return pixel;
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
          .add(&Options::find_center,
               {"find_center",
                "Find the center from the pattern's symmetry, in place of a stated one"})
          .add(&Options::crop,
               {"crop", "Keep this many pixels around the center: one length, or one for each axis",
                "pixels", 1, 1e9})
          .add(&Options::bin,
               {"bin", "Add up this many pixels along each axis, after cropping", "", 1, 64})
          .add(&Options::energy,
               {"energy", "Of the photons, for lengths in metres", "keV", 1e-9, 1e6})
          .add(&Options::distance,
               {"distance", "From the sample to the detector, likewise", "m", 1e-9, 1e6})
          .add(&Options::detector_pixel,
               {"detector_pixel", "Its size before binning, likewise", "m", 1e-12, 1})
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

Problem::Problem(const Settings& settings, const Arrays& inputs)
    : options(option_fields().parse(settings)), shape(inputs.at("pattern").shape()) {
  const DType dtype = inputs.at("pattern").dtype();
  if (shape.size() < 2 || shape.size() > 3 || std::ranges::min(shape) < 4 || is_complex(dtype)) {
    fail<DataError>(
        "pattern: found {} {}; expected real intensities, with 2 or 3 axes of 4 pixels or more",
        dtype_name(dtype), shape_text(shape));
  }
  if (pixels() > 1U << 30U)
    fail<DataError>("pattern: the shape {} has more than 2^30 pixels", shape_text(shape));
  check_centre(options, shape);
  mask = flags_of(inputs, "mask", shape);
  shape = field_shape(options, shape);
  object_pixel = object_pixel_of(options, shape);
  starts = count_starts(*this, inputs);
  support = flags_of(inputs, "support", shape);
  if (!support.empty() && std::ranges::max(support) == 0)
    fail<DataError>("support: is empty; expected 1 where the object may be");
}

Shape middle_of(Shape shape) {
  for (std::size_t& length : shape) length /= 2;
  return shape;
}

}  // namespace beamcl::cdi
