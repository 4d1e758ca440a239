#pragma once

#include "ptycho/simulate/simulate.hpp"
#include "tests/support/plugin_cases.hpp"

namespace beamcl::test {

// Ten iterations of ADMM on a simulated scan, from the nominal probe.
inline Sample ptycho_sample(std::size_t frames, std::size_t rows, std::size_t columns) {
  const ptycho::Simulation scan = ptycho::simulate(
      {.frames = frames, .size = rows, .columns = columns, .seed = frames, .photons = 1e5});
  return {{{"algorithm", "admm"}, {"beta", 0.3}, {"iterations", 10}},
          {{"frames", scan.frames}, {"positions", scan.positions}, {"probe", scan.nominal_probe}}};
}

// Most tests share one odd, rectangular shape, and so one build of the kernels.
inline Sample odd_sample() {
  return ptycho_sample(37, 45, 38);
}

inline Settings whole_model(std::int64_t slices = 3) {
  return {{"slices", slices},     {"slice_spacing", 2e-5}, {"wavelength", 1e-10},
          {"object_pixel", 2e-8}, {"pixel_aspect", 1.2},   {"refine_tilt", true},
          {"vary_probe", 2},      {"fly_scan", 2},         {"detector_blur", 0.7}};
}

inline Array random_mask(const Shape& shape) {
  std::vector<std::uint8_t> bad;
  for (const auto& value : random_values(element_count(shape))) bad.push_back(value.real() > 1.7);
  return to_array(bad, shape);
}

inline double figure(const Result& result, const std::string& name) {
  const Value& value = result.figures.at(name);
  const auto* integer = std::get_if<std::int64_t>(&value);
  return integer ? static_cast<double>(*integer) : std::get<double>(value);
}

inline Result reconstruct(const Sample& sample, const std::string& device = "") {
  return run("ptycho", sample, {.device = device});
}

inline void expect_agreement(const Result& result, const Result& gold) {
  for (const char* name : {"object", "probe", "coverage"}) {
    EXPECT_LT(relative_error(result.arrays.at(name), gold.arrays.at(name)), 1e-4) << name;
  }
  EXPECT_NEAR(figure(result, "residual") / figure(gold, "residual"), 1, 1e-4);
}

}  // namespace beamcl::test
