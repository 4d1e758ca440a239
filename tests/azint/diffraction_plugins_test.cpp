#include "base/seeded.hpp"
#include "plugins/calibrate/known_jobs.hpp"
#include "tests/support/plugin_cases.hpp"

namespace beamcl::test {
namespace {

Sample calibration(const Shape& shape, bool refines_wavelength) {
  KnownJob job = calibrate::rings_job(shape);
  job.settings["refine_wavelength"] = refines_wavelength;
  return {job.settings, job.inputs};
}

// With a spot, a shadow and a hot pixel.
Sample masking(std::size_t rows, std::size_t columns, std::int64_t margin) {
  Array image = seeded_values(DType::float32, {rows, columns}, 900, 1000);
  const auto at = [&](std::size_t row, std::size_t column) -> float& {
    return image.values<float>()[row * columns + column];
  };
  for (std::size_t i = 0; i < 36; ++i) at(20 + i / 6, 25 + i % 6) = 100;
  for (std::size_t i = 0; i < 9; ++i) at(9 + i / 3, 30 + i % 3) = 4000;
  at(28, 7) = 1e5;
  return {{{"distance", 0.1}, {"pixel1", 1e-4}, {"margin", margin}}, {{"frames", image}}};
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(Diffraction, EveryPlugin,
                         testing::Values(PluginCase{"calibrate",
                                                    [] {
                                                      return calibration({83, 101}, false);
                                                    },
                                                    [] {
                                                      return calibration({71, 113}, true);
                                                    }},
                                         PluginCase{"mask", [] { return masking(41, 47, 1); },
                                                    [] { return masking(37, 70, 2); }}));

}  // namespace beamcl::test
