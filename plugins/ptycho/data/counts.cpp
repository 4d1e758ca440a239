#include "ptycho/data/counts.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/elements.hpp"
#include "ptycho/model/noise.hpp"

namespace beamcl::ptycho {

void Counts::read_raw(std::size_t frame, Range pixels, float* counts) const {
  if (!bad_frames.empty() && bad_frames[frame] != 0) {
    std::fill_n(counts, pixels.count, masked);
    return;
  }
  const std::size_t row = std::ranges::lower_bound(problem_.held, frame) - problem_.held.begin();
  const auto limit = static_cast<float>(saturation);
  with_element_type(frames_.dtype(), [&]<class T>(T) {
    if constexpr (std::is_arithmetic_v<T>) {
      const T* raw = frames_.values<T>().data() + row * problem_.frame_pixels() + pixels.first;
      for (std::size_t i = 0; i < pixels.count; ++i) {
        const auto value = static_cast<float>(raw[i]);
        counts[i] = is_count(raw[i]) & (value < limit) ? value : masked;
      }
      for (std::size_t i = 0; clips_noise_ && i < pixels.count; ++i)
        counts[i] = raw[i] < T{} ? 0 : counts[i];
    }
  });
  for (const auto* mask : {&problem_.mask, &bad_pixels}) {
    if (mask->empty()) continue;
    const std::uint8_t* bad =
        &(*mask)[(frame * problem_.frame_pixels() + pixels.first) % mask->size()];
    for (std::size_t i = 0; i < pixels.count; ++i) counts[i] = bad[i] != 0 ? masked : counts[i];
  }
}

void Counts::read(std::size_t frame, Range pixels, float* counts) const {
  read_raw(frame, pixels, counts);
  if (!are_corrected()) return;
  const float exposure = static_cast<float>(problem_.options.detector_gain) *
                         (problem_.exposure.empty() ? 1 : problem_.exposure[frame]);
  for (std::size_t i = 0, pixel = pixels.first; i < pixels.count; ++i, ++pixel) {
    const float dark = problem_.dark.empty() ? 0 : problem_.dark[pixel];
    const float efficiency = problem_.efficiency.empty() ? 1 : problem_.efficiency[pixel];
    const bool good = counts[i] >= 0 && std::isfinite(dark) && efficiency > 0;
    counts[i] = good ? std::max(counts[i] - dark, 0.0F) / (efficiency * exposure) : masked;
  }
}

double rough_noise_residual(const Summary& summary) {
  if (!summary.are_photons) return 0;
  // The misfit is a long series, so pixels within an eighth of an octave share one.
  Numbers pixels(1 << 12), totals(pixels.size());
  for (const double mean : summary.mean_frame) {
    const std::size_t bin = std::bit_cast<std::uint32_t>(static_cast<float>(mean)) >> 20;
    ++pixels[bin];
    totals[bin] += mean;
  }
  double noise = 0, counts = 0;
  for (std::size_t bin = 0; bin < pixels.size(); ++bin) {
    if (pixels[bin] > 0) noise += pixels[bin] * misfit_of_noise(totals[bin] / pixels[bin]);
    counts += totals[bin];
  }
  return std::sqrt(noise / counts);
}

}  // namespace beamcl::ptycho
