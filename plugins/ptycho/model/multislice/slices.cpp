#include "ptycho/model/multislice/slices.hpp"

#include "base/elements.hpp"
#include "ptycho/analysis/unwrapping.hpp"

namespace beamcl::ptycho {
namespace {

std::vector<Complex> logarithm_of(const Array& image) {
  std::vector<Complex> values = to_vector<Complex>(image);
  // Whole turns would differ between parts that are unwrapped from afar, so the mean goes first.
  Complex mean;
  for (const Complex& value : values) mean += value;
  const double offset = std::arg(mean);
  std::vector<float> phase;
  for (const Complex& value : values)
    phase.push_back(static_cast<float>(std::arg(value * std::polar(1.0, -offset))));
  unwrap(phase, std::vector<std::uint8_t>(phase.size(), 1), image.shape()[1]);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = {std::log(std::abs(values[i]) + 1e-30), offset + phase[i]};
  return values;
}

}  // namespace

void propagate_probe(const Problem& problem, const SliceGeometry& way, std::span<Complex> modes) {
  const SliceStep step = problem.slice_step(way);
  const HostFft fft({problem.rows, problem.columns});
  std::vector<Complex> of_columns;
  for (std::size_t k = 0; k < problem.columns; ++k)
    of_columns.push_back(step.transfer(1, frequency(k, problem.columns)));
  for (; !modes.empty(); modes = modes.subspan(problem.frame_pixels())) {
    const std::span<Complex> mode = modes.first(problem.frame_pixels());
    fft.forward(mode);
    for (std::size_t row = 0, i = 0; row < problem.rows; ++row) {
      const Complex of_row = step.transfer(0, frequency(row, problem.rows));
      for (const Complex& of_column : of_columns) mode[i++] *= of_row * of_column;
    }
    fft.inverse(mode);
  }
}

Array resliced(const Array& slices, std::size_t count) {
  const std::size_t before = slices.shape()[0], pixels = slices.size() / before;
  if (before == count) return slices;
  std::vector<Complex> sums(count * pixels);
  // The depth is cut into before x count layers.
  for (std::size_t old = 0; old < before; ++old) {
    const std::vector<Complex> logarithm = logarithm_of(slice(slices, old));
    for (std::size_t layer = old * count; layer < (old + 1) * count; ++layer) {
      for (std::size_t i = 0; i < pixels; ++i)
        sums[layer / before * pixels + i] += logarithm[i] / static_cast<double>(count);
    }
  }
  for (Complex& value : sums) value = std::exp(value);
  return to_array(sums, {count, slices.shape()[1], slices.shape()[2]}).converted(DType::complex64);
}

void adapt_slices(const Problem& problem, State& state) {
  const Options& options = problem.options;
  const Array before = state.object_as_slices();
  const SliceGeometry old = state.geometry;
  const bool keeps_count = before.shape()[0] == options.slices;
  state.geometry = problem.slice_geometry();
  if (keeps_count && options.refine_spacing) state.geometry.spacing = old.spacing;
  if (before.shape()[0] > 1 && options.refine_tilt) state.geometry.tilt = old.tilt;
  state.set_object_from_slices(resliced(before, options.slices));
  const double way = (static_cast<double>(before.shape()[0] - 1) * old.spacing -
                      static_cast<double>(options.slices - 1) * state.geometry.spacing) /
                     2;
  if (way == 0 || options.fix_probe) return;
  for (Array* probes : {&state.probe, &state.eigenprobes}) {
    auto modes = to_vector<Complex>(*probes);
    propagate_probe(problem, {way, state.geometry.tilt}, modes);
    if (!modes.empty()) *probes = to_array(modes, probes->shape());
  }
}

}  // namespace beamcl::ptycho
