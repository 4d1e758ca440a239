#pragma once

#include "beamcl/field_list.hpp"
#include "ops/radon/radon.hpp"

namespace beamcl::tomo {

enum class Method { fourier, fbp, tv };
enum class Padding { zero, edge };
enum class Rings { none, sorting, vo, wavelet, titarenko };
enum class FlatDrift { automatic, on, off };
enum class Stage { volume, sinograms, transmission };

struct Options {
  Method method = Method::fourier;
  std::optional<double> center;
  double center_slope = 0;
  Numbers rows;
  std::size_t size = 0;
  RampWindow filter = RampWindow::ramp;
  Padding padding = Padding::zero;
  bool half_acquisition = false;
  bool circle = false;
  double tolerance = 1e-3;
  bool radians = false;
  bool sinogram_order = false;
  bool line_integrals = false;

  FlatDrift flat_drift = FlatDrift::automatic;
  bool zingers = false;
  std::optional<double> tilt;
  double lamino_angle = 0;
  bool align = false;
  std::size_t align_rounds = 40;

  std::size_t bin = 1;
  Numbers try_centers;
  std::size_t bits = 32;
  Numbers value_range;
  bool fsc = false;

  double tv = 0.3;
  std::size_t iterations = 30;
  std::size_t cg_steps = 5;

  std::optional<double> paganin;
  std::optional<double> energy;
  std::optional<double> distance;
  std::optional<double> pixel_size;
  double magnification = 1;
  std::optional<double> second_distance;
  std::optional<double> tie_period;

  Rings rings = Rings::none;
  std::size_t ring_size = 21;
  std::size_t ring_wide_size = 51;
  double ring_snr = 3;
  std::size_t ring_levels = 5;
  double ring_sigma = 2;
  double ring_alpha = 0.01;

  Stage stop_at = Stage::volume;
  std::size_t chunk = 0;
  std::string scratch;
};

const FieldList<Options>& option_fields();
// As the result's array and group are called.
const std::string& stage_name(Stage stage);

}  // namespace beamcl::tomo
