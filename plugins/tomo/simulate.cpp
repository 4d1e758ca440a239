#include "tomo/simulate.hpp"

#include <random>

#include "base/elements.hpp"
#include "base/fields.hpp"
#include "base/parallel.hpp"
#include "io/hdf5/hdf5_writer.hpp"
#include "physics/constants.hpp"

namespace beamcl::tomo {
namespace {

constexpr std::size_t most_simulated_samples = std::size_t{1} << 29;
constexpr double dark_level = 100;
constexpr double saturated = 65535;

struct SimulationOptions {
  std::size_t views = 360;
  std::size_t size = 128;
  std::size_t rows = 64;
  double photons = 1e4;
  std::size_t seed = 0;
  std::optional<double> center;
  double tilt = 0;
  double lamino_angle = 0;
  double jitter = 0;
  std::size_t dead_pixels = 0;
  std::size_t zingers = 0;
};

const FieldList<SimulationOptions>& simulation_fields() {
  using Own = SimulationOptions;
  static const auto fields =
      FieldList<Own>()
          .add(&Own::views,
               {"views", "Over half a turn, or for laminography a full one", "", 2, 1e5})
          .add(&Own::size, {"size", "The columns of a frame", "pixels", 16, 4096})
          .add(&Own::rows, {"rows", "The rows of a frame", "pixels", 1, 4096})
          .add(&Own::photons,
               {"photons", "The beam's counts in a pixel; 0 for no noise", "", 0, 5e4})
          .add(&Own::seed, {"seed", "The random seed", "", 0})
          .add(&Own::center,
               {"center", "The axis's column; by default the middle one", "pixels", 0, 4096})
          .add(&Own::tilt, {"tilt", "How far the axis leans sideways", "deg", -45, 45})
          .add(&Own::lamino_angle,
               {"lamino_angle", "How far it leans along the beam; the sample is then a plate",
                "deg", -85, 85})
          .add(&Own::jitter,
               {"jitter", "The views' random shifts along each axis, as a root mean square",
                "pixels", 0, 1e3})
          .add(&Own::dead_pixels, {"dead_pixels", "Pixels that count nothing", "", 0, 1e7})
          .add(&Own::zingers, {"zingers", "Saturated samples in the projections", "", 0, 1e8});
  return fields;
}

struct Sphere {
  double x, y, z, radius;
  // Attenuation per pixel, added to that of any sphere around it.
  double value;
};

std::vector<Sphere> make_spheres(const SimulationOptions& options, std::mt19937_64& random) {
  std::uniform_real_distribution<double> any(-1, 1);
  const auto size = static_cast<double>(options.size);
  const bool is_plate = options.lamino_angle != 0;
  std::vector<Sphere> spheres;
  if (!is_plate) spheres.push_back({0.02 * size, -0.03 * size, 0, 0.34 * size, 0.8 / size});
  while (spheres.size() < 40) {
    const double height =
        is_plate ? 0.02 * size : std::min(0.2 * size, static_cast<double>(options.rows) / 2);
    spheres.push_back({0.2 * size * any(random), 0.2 * size * any(random), height * any(random),
                       size * (0.03 + 0.015 * any(random)), (2 + 1.5 * any(random)) / size});
  }
  return spheres;
}

class SimulatedScan {
 public:
  explicit SimulatedScan(const SimulationOptions& options)
      : options_(options),
        frame_{options.rows, options.size},
        random_(options.seed),
        spheres_(make_spheres(options, random_)),
        beam_(element_count(frame_)) {
    std::normal_distribution<double> normal;
    for (std::size_t view = 0; view < options.views; ++view) {
      angles.push_back((options.lamino_angle != 0 ? 360 : 180) * static_cast<double>(view) /
                       static_cast<double>(options.views));
      for (int axis = 0; axis < 2; ++axis) shifts.push_back(options.jitter * normal(random_));
    }
    for (double& beam : beam_)
      beam = (options.photons > 0 ? options.photons : 5e4) * (1 + 0.03 * normal(random_));
    for (std::size_t i = 0; i < options.dead_pixels; ++i) beam_[random_() % beam_.size()] = 0;
  }

  double centre() const {
    return options_.center.value_or(static_cast<double>(options_.size - 1) / 2);
  }

  Array frames(std::size_t count,
               const std::function<double(std::size_t, std::size_t)>& transmission) {
    Array stack(DType::uint16, stacked(count, frame_));
    const std::size_t seed = random_();
    parallel_each(count, [&](std::size_t number) {
      std::mt19937_64 noise(seed + number);
      for (std::size_t pixel = 0; pixel < beam_.size(); ++pixel) {
        const double mean = beam_[pixel] * transmission(number, pixel);
        const double counts = options_.photons > 0 && mean > 0
                                  ? std::poisson_distribution(mean)(noise)
                                  : std::round(mean);
        stack.values<std::uint16_t>()[number * beam_.size() + pixel] =
            static_cast<std::uint16_t>(std::min(dark_level + counts, saturated));
      }
    });
    return stack;
  }

  Array projections() {
    std::vector<std::vector<Sphere>> seen(angles.size(), spheres_);
    const auto lean = std::polar(1.0, options_.lamino_angle / degrees_per_radian),
               tilt = std::polar(1.0, options_.tilt / degrees_per_radian);
    for (std::size_t view = 0; view < seen.size(); ++view) {
      for (Sphere& own : seen[view]) {
        const auto turned =
            std::complex(own.x, own.y) * std::polar(1.0, angles[view] / degrees_per_radian);
        const auto landing =
            std::complex(turned.real(), own.z * lean.real() - turned.imag() * lean.imag()) / tilt;
        own.x = centre() + landing.real() + shifts[2 * view + 1];
        own.z = static_cast<double>(options_.rows - 1) / 2 + landing.imag() + shifts[2 * view];
      }
    }
    Array stack = frames(angles.size(), [&](std::size_t view, std::size_t pixel) {
      const std::size_t row = pixel / options_.size;
      double sum = 0;
      for (const Sphere& own : seen[view]) {
        const double squared =
            own.radius * own.radius -
            std::norm(std::complex(static_cast<double>(pixel % options_.size) - own.x,
                                   static_cast<double>(row) - own.z));
        if (squared > 0) sum += 2 * own.value * std::sqrt(squared);
      }
      return std::exp(-sum);
    });
    for (std::size_t i = 0; i < options_.zingers; ++i)
      stack.values<std::uint16_t>()[random_() % stack.size()] = UINT16_MAX;
    return stack;
  }

  Array volume() const {
    const std::size_t size = options_.size;
    Array truth(DType::float32, {options_.rows, size, size});
    const auto from_middle = [](std::size_t index, std::size_t length) {
      return static_cast<double>(index) - static_cast<double>(length - 1) / 2;
    };
    parallel_each(options_.rows * size, [&](std::size_t line) {
      for (const Sphere& own : spheres_) {
        const double squared = own.radius * own.radius -
                               std::pow(from_middle(line / size, options_.rows) - own.z, 2) -
                               std::pow(from_middle(line % size, size) - own.y, 2);
        for (std::size_t column = 0; column < size && squared > 0; ++column) {
          if (std::pow(from_middle(column, size) - own.x, 2) < squared)
            truth.values<float>()[line * size + column] += static_cast<float>(own.value);
        }
      }
    });
    return truth;
  }

  Numbers angles;
  Numbers shifts;

 private:
  SimulationOptions options_;
  Shape frame_;
  std::mt19937_64 random_;
  std::vector<Sphere> spheres_;
  Numbers beam_;
};

std::string encode_simulation(const Settings& settings) {
  const SimulationOptions options = simulation_fields().parse(settings);
  if (std::max(options.views, options.size) * options.rows * options.size > most_simulated_samples)
    fail<UsageError>(
        "the scan or its volume would have more than {} values; ask for fewer views, rows or "
        "columns",
        most_simulated_samples);
  SimulatedScan scan(options);
  Hdf5Writer file;
  file.write("/implements", "exchange");
  file.write("/exchange/data", scan.projections(), "counts");
  file.write("/exchange/data_white", scan.frames(10, [](std::size_t, std::size_t) { return 1.0; }),
             "counts");
  file.write("/exchange/data_dark", scan.frames(2, [](std::size_t, std::size_t) { return 0.0; }),
             "counts");
  file.write("/exchange/theta", to_array(scan.angles, {options.views}), "deg");
  file.write("/truth/volume", scan.volume(), "1/pixel");
  file.write("/truth/shifts", to_array(scan.shifts, {options.views, 2}), "pixel");
  file.write("/truth/center", scan.centre(), "pixel");
  return file.bytes();
}

}  // namespace

Simulator simulator() {
  return {simulation_fields().fields(), encode_simulation};
}

}  // namespace beamcl::tomo
