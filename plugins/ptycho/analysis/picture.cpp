// Amplitude, phase, probe and residual, side by side.
#include "base/elements.hpp"
#include "ops/fft/host_fft.hpp"
#include "plot/plot.hpp"
#include "ptycho/driver/result.hpp"
#include "ptycho/files/files.hpp"
#include "ptycho/series/series_file.hpp"

namespace beamcl::ptycho {
namespace {

constexpr std::size_t most_shown_slices = 3;

std::string draw_preview(const Result& result) {
  const auto& step = std::get<Numbers>(result.figures.at("scan_step_m"));
  Plot plot(static_cast<int>(preview_images().size()));
  for (const auto& [name, title] : preview_images())
    plot.add_image(title, result.arrays.at(name), {{step[0], step[1]}}, Colours::grey);
  return plot.png();
}

}  // namespace

Array probe_amplitude(const Array& probe) {
  std::vector<double> amplitude;
  for (const Complex& value : to_vector<Complex>(slice(probe, 0)))
    amplitude.push_back(std::abs(value));
  return to_array(amplitude, {probe.shape()[1], probe.shape()[2]});
}

std::string draw_result(const Job& job, const Result& result) {
  if (job.series) return draw_series(result);
  if (!result.arrays.contains("object")) return draw_preview(result);
  const Shape& shape = result.arrays.at("object").shape();
  const auto coverage = result.arrays.at("coverage").values<float>();
  const double threshold =
      least_shown_coverage * *std::max_element(coverage.begin(), coverage.end());
  auto amplitude = to_vector<double>(result.arrays.at("amplitude"));
  auto phase = to_vector<double>(result.arrays.at("phase"));
  for (std::size_t i = 0; i < phase.size(); ++i) {
    if (coverage[i] < threshold) amplitude[i] = phase[i] = NAN;
  }

  const auto pixel = to_vector<double>(pixel_size_of(job, result).value());
  const std::array<double, 2> of_probe{pixel[0], pixel[1]},
      metres{pixel[0] * stride_of(result), pixel[1] * stride_of(result)};
  const Array slices = result.arrays.contains("slices") ? result.arrays.at("slices") : Array();
  const std::size_t count = slices.shape()[0], shown = std::min(count, most_shown_slices);
  Plot plot(static_cast<int>(4 + shown));
  plot.add_image("object amplitude", to_array(amplitude, shape), metres, Colours::grey);
  plot.add_image("object phase (rad)", to_array(phase, shape), metres, Colours::grey);
  for (std::size_t i = 0; i < shown; ++i) {
    const std::size_t number = i * (count - 1) / (shown - 1);
    const auto values = to_vector<Complex>(slice(slices, number));
    for (std::size_t k = 0; k < phase.size(); ++k)
      phase[k] = coverage[k] < threshold ? NAN : std::arg(values[k]);
    plot.add_image(fmt::format("slice {} phase (rad)", number), to_array(phase, shape), metres,
                   Colours::grey);
  }
  plot.add_image("probe amplitude", probe_amplitude(result.arrays.at("probe")), of_probe,
                 Colours::blue_to_yellow);
  plot.add_log_curve(
      fmt::format("residual {:.4g}", std::get<double>(result.figures.at("residual"))),
      to_vector<double>(result.arrays.at("residual")), "iteration");
  return plot.png();
}

}  // namespace beamcl::ptycho
