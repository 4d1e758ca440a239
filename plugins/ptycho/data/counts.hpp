// From detector values to the counts that the model must match.
#pragma once

#include "base/frames/negative_noise.hpp"
#include "base/partition.hpp"
#include "physics/pixel_validity.hpp"
#include "ptycho/problem.hpp"

namespace beamcl::ptycho {

class Counts {
 public:
  static constexpr float masked = -1;

  Counts(const Problem& problem, const Array& frames)
      : saturation(problem.options.saturation.value_or(HUGE_VAL)),
        problem_(problem),
        frames_(frames),
        clips_noise_(problem.options.is_electron() && has_negative_noise(frames)) {}

  // Corrected counts of some pixels of a held frame, in the detector's order. Bad ones are
  // `masked`.
  void read(std::size_t frame, Range pixels, float* counts) const;
  // The same without dark, efficiency and monitor.
  void read_raw(std::size_t frame, Range pixels, float* counts) const;
  bool are_corrected() const {
    return !problem_.dark.empty() || !problem_.efficiency.empty() || !problem_.exposure.empty() ||
           problem_.options.detector_gain != 1;
  }

  bool clips_noise() const { return clips_noise_; }

  // What is masked beyond the problem's mask. The last two are empty, or nonzero where they apply.
  double saturation;
  std::vector<std::uint8_t> bad_pixels;
  std::vector<std::uint8_t> bad_frames;

 private:
  const Problem& problem_;
  const Array& frames_;
  // An analogue detector's negative values are noise, not flags.
  bool clips_noise_;
};

struct Summary {
  // Over the frames in which a pixel is good; zero if there is none.
  std::vector<double> mean_frame;
  Numbers frame_totals;
  double total = 0;
  std::size_t masked_samples = 0;
  // Those taken without beam.
  std::vector<std::size_t> excluded_frames;
  // Whether the values can be numbers of photons. Otherwise their noise is unknown.
  bool are_photons = false;
};

// The residual that photon noise would leave if every frame were the mean frame; 0 unless the
// counts are photons.
double rough_noise_residual(const Summary& summary);

}  // namespace beamcl::ptycho
