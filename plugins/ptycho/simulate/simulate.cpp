#include "ptycho/simulate/simulate.hpp"

#include <numbers>
#include <random>

#include "base/elements.hpp"
#include "base/fields.hpp"
#include "base/parallel.hpp"
#include "io/hdf5/hdf5_writer.hpp"
#include "ops/fft/host_fft.hpp"
#include "physics/constants.hpp"
#include "ptycho/files/scan_file.hpp"

namespace beamcl::ptycho {
namespace {

using std::numbers::pi;

constexpr double noiseless_photons = 1e6;

const FieldList<SimulationOptions>& field_list() {
  using Options = SimulationOptions;
  static const auto fields =
      FieldList<Options>()
          .add(&Options::frames,
               {.name = "frames", .help = "The number of frames", .lowest = 1, .highest = 1e7})
          .add(&Options::size, {.name = "size",
                                .help = "The rows and columns of a frame",
                                .unit = "pixels",
                                .lowest = 8,
                                .highest = 8192})
          .add(&Options::columns, {.name = "columns",
                                   .help = "The columns, unless 0, for rectangular frames",
                                   .unit = "pixels",
                                   .lowest = 0,
                                   .highest = 8192})
          .add(&Options::seed, {.name = "seed", .help = "The random seed", .lowest = 0})
          .add(&Options::photons, {.name = "photons",
                                   .help = "Photons on the sample for each frame; 0 for no noise",
                                   .lowest = 0,
                                   .highest = 1e9});
  return fields;
}

// A defocused round pupil, whose beam fills about 0.4 of the window, in a faint halo of scattered
// light, as real optics give.
std::vector<Complex> make_probe(std::size_t rows, std::size_t columns, double aberration,
                                double photons) {
  constexpr double pupil = 0.12;  // cycles a pixel
  const auto frequency = [](std::size_t k, std::size_t n) {
    return static_cast<double>(k) / static_cast<double>(n) - (2 * k < n ? 0 : 1);
  };
  const double defocus = pi * pupil * 0.2 * static_cast<double>(std::min(rows, columns));
  std::vector<Complex> wave(rows * columns);
  double power = 0;
  for (std::size_t i = 0; i < wave.size(); ++i) {
    const double y = frequency(i / columns, rows) / pupil;
    const double x = frequency(i % columns, columns) / pupil;
    const double radius_squared = x * x + y * y;
    const double astigmatism = 0.05 * (x * x - y * y);
    const double halo = 0.05 / (1 + radius_squared);
    wave[i] = std::polar(std::exp(-std::pow(radius_squared, 4)) + halo,
                         defocus * (radius_squared + aberration * astigmatism));
    power += std::norm(wave[i]);
  }
  HostFft({rows, columns}).inverse(wave);
  std::vector<Complex> probe(wave.size());
  for (std::size_t i = 0; i < wave.size(); ++i) {
    probe[centred_index(i / columns, i % columns, rows, columns)] =
        wave[i] * std::sqrt(photons / power);
  }
  return probe;
}

// Spokes and grains of one material, which absorbs and delays.
std::vector<Complex> make_object(std::size_t rows, std::size_t columns, std::mt19937_64& random) {
  constexpr std::size_t ripples = 24;
  std::uniform_real_distribution<double> uniform(-1, 1);
  std::vector<std::array<double, 3>> waves(ripples);
  for (auto& wave : waves)
    wave = {0.5 * uniform(random), 0.5 * uniform(random), pi * uniform(random)};
  std::vector<Complex> object(rows * columns);
  parallel_for(object.size(), [&](Range part) {
    for (std::size_t i = part.first; i < part.end(); ++i) {
      const std::size_t row = i / columns;
      const double y = static_cast<double>(row) - 0.45 * static_cast<double>(rows);
      const double x = static_cast<double>(i % columns) - 0.55 * static_cast<double>(columns);
      double grain = 0;
      for (const auto& [ky, kx, shift] : waves)
        grain += std::sin(ky * y + kx * x + shift) / ripples;
      const double spoke = std::tanh(std::sin(18 * std::atan2(y, x)) * std::hypot(y, x) / 18);
      const double thickness = 0.45 + 0.35 * spoke + 0.1 * std::tanh(6 * grain);
      object[i] = std::polar(std::exp(-0.35 * thickness), -1.2 * thickness);
    }
  });
  return object;
}

std::vector<double> make_positions(std::size_t frames, std::size_t size, std::mt19937_64& random) {
  const auto across = static_cast<std::size_t>(std::ceil(std::sqrt(static_cast<double>(frames))));
  const std::size_t step = std::max<std::size_t>(2, size / 10);
  std::uniform_int_distribution<std::size_t> jitter(0, step / 2);
  std::vector<double> positions;
  for (std::size_t frame = 0; frame < frames; ++frame) {
    for (const std::size_t index : {frame / across, frame % across}) {
      const std::size_t offset = frame == 0 ? 0 : jitter(random);
      positions.push_back(static_cast<double>(index * step + offset));
    }
  }
  return positions;
}

}  // namespace

Simulation simulate(const SimulationOptions& options) {
  const std::size_t rows = options.size;
  const std::size_t columns = options.columns > 0 ? options.columns : rows;
  const bool noisy = options.photons > 0;
  const double photons = noisy ? options.photons : noiseless_photons;
  std::mt19937_64 random(options.seed);
  const auto positions = make_positions(options.frames, std::min(rows, columns), random);
  Shape extent{rows, columns};
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const std::size_t end = static_cast<std::size_t>(positions[i]) + (i % 2 == 0 ? rows : columns);
    extent[i % 2] = std::max(extent[i % 2], end);
  }
  const auto object = make_object(extent[0], extent[1], random);
  const auto probe = make_probe(rows, columns, 1, photons);

  Array frames(DType::float32, {options.frames, rows, columns});
  const HostFft fft({rows, columns});
  parallel_for(options.frames, [&](Range part) {
    std::vector<Complex> wave(probe.size());
    for (std::size_t j = part.first; j < part.end(); ++j) {
      const Complex* window = &object[static_cast<std::size_t>(positions[2 * j]) * extent[1] +
                                      static_cast<std::size_t>(positions[2 * j + 1])];
      for (std::size_t i = 0; i < wave.size(); ++i) {
        wave[i] = probe[i] * window[i / columns * extent[1] + i % columns];
      }
      fft.forward(wave);
      std::seed_seq seed{options.seed, j};
      std::mt19937_64 noise(seed);
      float* frame = &frames.values<float>()[j * wave.size()];
      for (std::size_t i = 0; i < wave.size(); ++i) {
        const double mean = std::norm(wave[i]);
        frame[centred_index(i / columns, i % columns, rows, columns)] =
            noisy && mean > 0 ? static_cast<float>(std::poisson_distribution(mean)(noise))
                              : static_cast<float>(mean);
      }
    }
  });
  if (noisy) {
    const auto counts = frames.values<float>();
    const bool small = *std::max_element(counts.begin(), counts.end()) < 65535;
    frames = frames.converted(small ? DType::uint16 : DType::uint32);
  }
  return {
      frames, to_array(positions, {options.frames, 2}),
      to_array(object, extent).converted(DType::complex64),
      to_array(probe, {1, rows, columns}).converted(DType::complex64),
      to_array(make_probe(rows, columns, 0, photons), {rows, columns}).converted(DType::complex64)};
}

const std::vector<Field>& simulation_fields() {
  return field_list().fields();
}

std::string encode_simulation(const Settings& settings) {
  constexpr double kev = 8;
  constexpr double distance = 2;
  constexpr double detector_pixel = 75e-6;
  const Simulation scan = simulate(field_list().parse(settings));
  const Shape& shape = scan.frames.shape();
  const double extent = metre_kev / kev * distance / detector_pixel;
  const std::vector<double> pixel{extent / static_cast<double>(shape[1]),
                                  extent / static_cast<double>(shape[2])};
  const auto positions = scan.positions.values<double>();
  std::vector<double> translation;
  for (std::size_t i = 0; i < positions.size(); i += 2) {
    translation.insert(translation.end(),
                       {positions[i + 1] * pixel[1], positions[i] * pixel[0], 0});
  }

  const std::string detector = "/entry_1/instrument_1/detector_1/";
  const std::string source = "/entry_1/instrument_1/source_1/";
  const std::string moves = "/entry_1/sample_1/geometry_1/translation";
  Hdf5Writer file;
  file.write("/cxi_version", Value(160));
  file.write("/entry_1/program_name", "beamcl " + version());
  file.write(detector + "data", scan.frames, "counts");
  file.write(detector + "distance", distance, "m");
  file.write(detector + "x_pixel_size", detector_pixel, "m");
  file.write(detector + "y_pixel_size", detector_pixel, "m");
  file.write(source + "energy", kev * joules_per_kev, "J");
  file.write(source + "illumination", scan.nominal_probe);
  file.write(moves, to_array(translation, {shape[0], 3}), "m");
  file.link("/entry_1/data_1/data", detector + "data");
  file.link("/entry_1/data_1/translation", moves);
  file.write("/entry_1/truth/object", scan.object);
  file.write("/entry_1/truth/probe", scan.probe);
  file.write("/entry_1/truth/positions", scan.positions, "pixel");
  file.write("/entry_1/truth/pixel_size", to_array(pixel, {2}), "m");
  return file.bytes();
}

}  // namespace beamcl::ptycho
