// Amplitude, phase, probe and residual, side by side.
#include "base/elements.hpp"
#include "ops/fft/host_fft.hpp"
#include "plot/plot.hpp"
#include "ptycho/files/files.hpp"

namespace beamcl::ptycho {
namespace {

// Of the largest coverage: dimmer pixels are left blank.
constexpr double least_coverage = 0.02;

Array probe_amplitude(const Array& probe) {
  std::vector<double> amplitude;
  for (const Complex& value : to_vector<Complex>(slice(probe, 0)))
    amplitude.push_back(std::abs(value));
  return to_array(amplitude, {probe.shape()[1], probe.shape()[2]});
}

}  // namespace

std::string draw_result(const Job& job, const Result& result) {
  const Shape& shape = result.arrays.at("object").shape();
  const auto coverage = result.arrays.at("coverage").values<float>();
  const double threshold = least_coverage * *std::max_element(coverage.begin(), coverage.end());
  auto amplitude = to_vector<double>(result.arrays.at("amplitude"));
  auto phase = to_vector<double>(result.arrays.at("phase"));
  for (std::size_t i = 0; i < phase.size(); ++i) {
    if (coverage[i] < threshold) amplitude[i] = phase[i] = NAN;
  }

  const auto pixel = job.metadata.at("pixel_size").values<double>();
  const std::array<double, 2> metres{pixel[0], pixel[1]};
  Plot plot(4);
  plot.add_image("object amplitude", to_array(amplitude, shape), metres, Colours::grey);
  plot.add_image("object phase (rad)", to_array(phase, shape), metres, Colours::grey);
  plot.add_image("probe amplitude", probe_amplitude(result.arrays.at("probe")), metres,
                 Colours::blue_to_yellow);
  plot.add_log_curve(
      fmt::format("residual {:.4g}", std::get<double>(result.figures.at("residual"))),
      to_vector<double>(result.arrays.at("residual")), "iteration");
  return plot.png();
}

}  // namespace beamcl::ptycho
