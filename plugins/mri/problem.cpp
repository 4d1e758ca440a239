#include "mri/problem.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "base/elements.hpp"
#include "base/fields.hpp"
#include "base/parallel.hpp"

namespace beamcl::mri {
namespace {

constexpr double turn = 2 * std::numbers::pi;

// The largest magnitude along each axis.
Numbers reach_of(const std::vector<double>& points, std::size_t axes) {
  Numbers reach(axes);
  for (std::size_t i = 0; i < points.size(); ++i)
    reach[i % axes] = std::max(reach[i % axes], std::abs(points[i]));
  return reach;
}

std::vector<double> checked_trajectory(const Array& given) {
  const Shape& shape = given.shape();
  if (shape.size() < 2 || shape.back() < 2 || shape.back() > 3 || given.size() == 0 ||
      is_complex(given.dtype())) {
    fail<DataError>(
        "trajectory: found {} {}; expected real numbers, (samples..., 2 or 3 coordinates){}",
        dtype_name(given.dtype()), shape_text(shape),
        !shape.empty() && shape[0] == 3 ? "; transpose an array that is in BART's order" : "");
  }
  if (const auto bad = first_not_finite(given))
    fail<DataError>("trajectory: sample {} is not finite", *bad / shape.back());
  return to_vector<double>(given);
}

std::size_t count_coils(const Shape& kspace, const Shape& trajectory) {
  const Shape samples(trajectory.begin(), trajectory.end() - 1);
  if (kspace == samples) return 1;
  if (kspace.empty() || kspace[0] == 0 || Shape(kspace.begin() + 1, kspace.end()) != samples) {
    fail<DataError>(
        "kspace: has the shape {}; expected coils, and then the trajectory's samples {}",
        shape_text(kspace), shape_text(samples));
  }
  return kspace[0];
}

// Empty if neither the option nor the sensitivities give it.
Shape given_shape(const Options& options, const Arrays& inputs, std::size_t coils) {
  Shape shape = whole_numbers(options.shape, "shape");
  if (!inputs.contains("sensitivities")) return shape;
  Shape maps = inputs.at("sensitivities").shape();
  if (coils == 1 && !maps.empty() && maps[0] != 1) maps.insert(maps.begin(), 1);
  if (maps.size() < 3 || maps.size() > 4 || maps[0] != coils || element_count(maps) == 0) {
    fail<DataError>(
        "sensitivities: have the shape {}; expected the k-space's {} coils, and then 2 or 3 axes",
        shape_text(inputs.at("sensitivities").shape()), coils);
  }
  maps.erase(maps.begin());
  for (Shape* each : {&shape, &maps}) {
    if (each->size() == 3 && each->back() == 1) each->pop_back();
  }
  if (!shape.empty() && shape != maps) {
    fail<DataError>("shape: is {}, but the sensitivities are {}", shape_text(shape),
                    shape_text(maps));
  }
  return maps;
}

// Even, unless the axis is Cartesian and both ends are sampled, as in a stack of stars.
std::size_t size_that_holds(const std::vector<double>& points, std::size_t axes, std::size_t axis) {
  double least = 0;
  double most = 0;
  bool is_cartesian = true;
  for (std::size_t i = axis; i < points.size(); i += axes) {
    std::tie(least, most) = std::pair(std::min(least, points[i]), std::max(most, points[i]));
    is_cartesian = is_cartesian && std::abs(std::remainder(points[i], 1)) < 1e-3;
  }
  const auto half =
      static_cast<std::size_t>(std::max(std::ceil(std::max(-least, most) - 1e-3), 1.0));
  return 2 * half + (is_cartesian && most > static_cast<double>(half) - 0.5 ? 1 : 0);
}

void settle_shape(Problem& problem, std::size_t axes, const Log& log) {
  Shape& shape = problem.shape;
  const Numbers reach = reach_of(problem.points, axes);
  // BART gives a plane a third coordinate of zero.
  if (axes == 3 && reach[2] == 0 && (shape.size() < 3 || shape[2] == 1)) {
    for (std::size_t i = 0; i < problem.points.size() / 3 * 2; ++i)
      problem.points[i] = problem.points[i + i / 2];
    problem.points.resize(problem.points.size() / 3 * 2);
    axes = 2;
  }
  if (axes == 2 && shape.size() == 3 && shape[2] == 1) shape.pop_back();
  if (shape.empty()) {
    const double farthest = std::ranges::max(reach);
    if (problem.options.trajectory_units != Units::cycles_per_fov || farthest < 3.5 ||
        farthest > 32768) {
      fail<UsageError>(
          "shape: give it, or sensitivities; only a trajectory in cycles per field of view implies "
          "one, and this one reaches {:.4g}",
          farthest);
    }
    for (std::size_t axis = 0; axis < axes; ++axis)
      shape.push_back(size_that_holds(problem.points, axes, axis));
    log.info("no shape is given, so the image is {}, which holds the trajectory",
             shape_text(shape));
  }
  if (shape.size() != axes) {
    fail<DataError>("the image has the shape {}, but the trajectory has {} coordinates",
                    shape_text(shape), axes);
  }
  if (element_count(shape) > 1U << 27U)
    fail<DataError>("the shape {} has more than 2^27 pixels", shape_text(shape));
}

void convert_to_radians(Problem& problem) {
  const std::size_t axes = problem.shape.size();
  const Units units = problem.options.trajectory_units;
  for (std::size_t i = 0; units != Units::radians && i < problem.points.size(); ++i)
    problem.points[i] *=
        turn / (units == Units::cycles_per_fov ? static_cast<double>(problem.shape[i % axes]) : 1);
  const Numbers reach = reach_of(problem.points, axes);
  double most_cycles = 0;
  for (std::size_t axis = 0; axis < axes; ++axis) {
    const auto size = static_cast<double>(problem.shape[axis]);
    const double cycles = reach[axis] / turn * size;
    most_cycles = std::max(most_cycles, cycles);
    // Gradient delays take samples a little past the edge. They wrap.
    if (cycles > size / 2 + std::min(2.0, size / 8)) {
      fail<DataError>(
          "trajectory: reaches {:.4g} cycles per field of view along axis {}, where {} pixels hold "
          "{}; check --trajectory-units and --shape",
          cycles, axis + 1, size, size / 2);
    }
  }
  if (most_cycles < 3.5 && std::ranges::max(problem.shape) >= 16) {
    fail<DataError>(
        "trajectory: reaches only {:.4g} cycles per field of view, for an image of {}; check "
        "--trajectory-units",
        most_cycles, shape_text(problem.shape));
  }
}

std::vector<double> checked_weights(const Array& given, std::size_t samples) {
  if (given.size() != samples || is_complex(given.dtype())) {
    fail<DataError>("weights: found {} {}; expected a real number for each of the {} samples",
                    dtype_name(given.dtype()), shape_text(given.shape()), samples);
  }
  auto weights = to_vector<double>(given);
  for (const double weight : weights) {
    if (!std::isfinite(weight) || weight < 0)
      fail<DataError>("weights: one is {}; expected 0 or more", weight);
  }
  return weights;
}

}  // namespace

const FieldList<Options>& option_fields() {
  static const auto fields =
      FieldList<Options>()
          .add(&Options::method,
               {.name = "method",
                .help = "Least squares, or one gridding with density compensation",
                .choices = {"iterative", "gridding"}})
          .add(&Options::cartesian, {"cartesian",
                                     "The k-space is a grid, with frequency 0 at N // 2 and zeros "
                                     "where it was not measured"})
          .add(
              &Options::shape,
              {"shape", "Of the image; by default the sensitivities', or what holds the trajectory",
               "pixels", 1, 65536})
          .add(&Options::trajectory_units,
               {.name = "trajectory_units",
                .help = "BART's and SigPy's are cycles per field of view",
                .choices = {"cycles-per-fov", "cycles-per-pixel", "radians"}})
          .add(&Options::l2, {"l2", "The weight of half the image's squared norm", "", 0, 1e30})
          .add(&Options::tv, {"tv", "The weight of the image's total variation", "", 0, 1e30})
          .add(&Options::iterations,
               {"iterations", "Of conjugate gradients; with tv, of ADMM", "", 1, 1e6})
          .add(&Options::cg_steps,
               {"cg_steps", "With tv, the conjugate gradients in each iteration", "", 1, 1000})
          .add(&Options::beta,
               {"beta",
                "ADMM's penalty; it sets the speed of convergence, not the solution",
                "",
                1e-30,
                1e30,
                {"auto"}})
          .add(&Options::calibration,
               {"calibration", "The width of the k-space centre that gives the sensitivities",
                "cycles per field of view", 2})
          .add(&Options::transform,
               {.name = "transform",
                .help = "In each step: a convolution, a pair of NUFFTs, or the exact sums",
                .choices = {"toeplitz", "nufft", "dft"}});
  return fields;
}

Problem::Problem(const Settings& settings, const Arrays& inputs, const Log& log)
    : options(option_fields().parse(settings)),
      points(checked_trajectory(inputs.at("trajectory"))) {
  const Shape& trajectory = inputs.at("trajectory").shape();
  if (!is_iterative() && (options.l2 > 0 || options.tv > 0))
    fail<UsageError>("gridding takes neither l2 nor tv; they need the iterative method");
  coils = count_coils(inputs.at("kspace").shape(), trajectory);
  shape = given_shape(options, inputs, coils);
  settle_shape(*this, trajectory.back(), log);
  convert_to_radians(*this);
  if (inputs.contains("weights"))
    density_weights = checked_weights(inputs.at("weights"), samples());
  if (inputs.contains("sensitivities")) {
    sensitivities =
        inputs.at("sensitivities").converted(DType::complex64).reshaped(stack_shape(coils));
    sensitivity_scale = scale_of(*sensitivities, "sensitivities");
    const auto factor = static_cast<float>(1 / sensitivity_scale);
    for (auto& value : sensitivities->values<std::complex<float>>()) value *= factor;
  } else if (coils == 1) {
    std::ranges::fill(
        sensitivities.emplace(DType::complex64, stack_shape(1)).values<std::complex<float>>(), 1);
  }
  warn_of_idle_settings(option_fields().fields(), settings,
                        {{{"cg_steps", "beta"}, "tv", options.tv > 0},
                         {{"calibration"}, "sensitivities to estimate", estimates_sensitivities()}},
                        log);
  if (!density_weights.empty() && !needs_density())
    log.warn("the weights are not used: they serve gridding and estimated sensitivities");
}

double scale_of(const Array& values, const std::string& name) {
  constexpr std::size_t piece = 1 << 16;
  const auto all = values.values<std::complex<float>>();
  const std::vector<Range> parts = pieces({0, all.size()}, piece);
  Numbers powers(parts.size());
  parallel_each(parts.size(), [&](std::size_t i) {
    double power = 0;
    for (const std::complex<double> value : all.subspan(parts[i].first, parts[i].count))
      power += value.real() * value.real() + value.imag() * value.imag();
    powers[i] = power;
  });
  const double mean =
      std::accumulate(powers.begin(), powers.end(), 0.0) / static_cast<double>(all.size());
  if (!std::isfinite(mean))
    fail<DataError>("{}: element {} is not a finite complex64", name,
                    first_not_finite(values).value_or(0));
  return mean > 0 ? std::ldexp(1.0, std::clamp(std::ilogb(mean) / 2, -100, 100)) : 1;
}

}  // namespace beamcl::mri
