// Phase, amplitude, probe and residual, for a browser.
#include "base/elements.hpp"
#include "ptycho/analysis/levelling.hpp"
#include "ptycho/driver/result.hpp"
#include "ptycho/files/files.hpp"

namespace beamcl::ptycho {

Panels panels_of(const Job& job, const Result& result) {
  const Arrays& arrays = result.arrays;
  if (job.series) return {};
  const bool is_preview = !arrays.contains("object");
  const Numbers pixel = is_preview ? std::get<Numbers>(result.figures.at("scan_step_m"))
                                   : to_vector<double>(pixel_size_of(job, result).value());
  const auto image = [&](const std::string& title, const Array& values, double stride,
                         const std::string& unit = "") {
    const Panel::Axis x = Panel::Axis::in_metres("x", 0, stride * pixel[1], values.shape()[1]);
    const Panel::Axis y{"y", x.unit, 0,
                        x.last * pixel[0] * static_cast<double>(values.shape()[0]) /
                            (pixel[1] * static_cast<double>(values.shape()[1]))};
    return Panel{title, values, x, y, unit, true, true, false, title != "Probe"};
  };
  Panels panels;
  for (const auto& [name, title] : preview_images()) {
    if (is_preview) panels.push_back(image(title, arrays.at(name), 1));
  }
  if (is_preview) return panels;
  auto [phase, amplitude] = arrays.contains("phase")
                                ? std::pair(arrays.at("phase").converted(DType::float32),
                                            arrays.at("amplitude").converted(DType::float32))
                                : roughly_levelled(arrays.at("object"), arrays.at("coverage"));
  const auto coverage = arrays.at("coverage").values<float>();
  const double threshold = least_shown_coverage * std::ranges::max(coverage);
  for (std::size_t i = 0; i < coverage.size(); ++i) {
    if (coverage[i] < threshold) phase.values<float>()[i] = amplitude.values<float>()[i] = NAN;
  }
  const double stride = stride_of(result);
  const Array& residual = arrays.at("residual");
  return {image("Object phase", phase, stride, "rad"),
          image("Object amplitude", amplitude, stride),
          image("Probe", probe_amplitude(arrays.at("probe")), 1),
          {.title = "Residual",
           .values = residual,
           .x = {"iteration", "", 0.5, static_cast<double>(residual.size()) + 0.5},
           .is_logarithmic = true}};
}

}  // namespace beamcl::ptycho
