// A source's coherent modes, computed only where the first element lets them pass.
#pragma once

#include "base/text.hpp"
#include "waves/optics/optic.hpp"
#include "waves/plan/phase_space.hpp"
#include "waves/source/modes.hpp"

namespace beamcl::waves {

// Along one axis, in one plane. The light is one amplitude, which electrons shift and tilt, and
// whose coherence fades with distance.
struct Emitter {
  double kept_at(double place) const;

  double position = 0;
  // Taken out of the amplitude.
  Window front;
  PhaseSpace space;
  // Between its sharp edges, if it has any.
  double sharp_width = HUGE_VAL;
  std::function<double(double distance)> coherence;
  // Its square is a density. Empty where that does not separate into x and z.
  std::function<double(double place, double cell)> amplitude;
  // The rms shift, the tilt that goes with a unit of it, and the step that samples it.
  double shift = 0, tilt_for_shift = 0, shift_step = HUGE_VAL;
  // From the shifted middle, beyond which the amplitude is 0.
  double reach = HUGE_VAL;
  // Beyond this, a later slit stops the light, so it is faded out over that width.
  Interval needed = everywhere;
  double fading = 0;
};

struct Emission {
  Emitter emitter;
  Window window;
};

// A field from a file, (z, x).
struct GivenField {
  // From the plugin's inputs. Throws DataError.
  GivenField(const Arrays& inputs, double wavelength, const Log& log);

  Windows windows;
  Factors factors;
};

class Source {
 public:
  // Both must outlive it. `given` is null unless the source is a file.
  Source(const beamline::Source& described, const GivenField* given, const Wave& wave)
      : described_(described), given_(given), wave_(wave) {}

  const Wave& wave() const { return wave_; }
  bool needs_2d() const { return given_ != nullptr; }
  // In the plane at this position, or as near to it as its formulas hold.
  Emitter emitter(std::size_t axis, double position) const;
  // Throws DataError if there are too many.
  Factors modes(const std::array<Emission, 2>& emissions, const Counts& counts) const;

 private:
  const beamline::Source& described_;
  const GivenField* given_;
  Wave wave_;
};

// These are in emitters.cpp.
Emitter emitter_of(const beamline::Source& source, const Wave& wave, std::size_t axis,
                   double position);
// One electron's field over these windows, as shares of the source's light.
Factors undulator_field(const beamline::Source& source, const Wave& wave, const Pair& positions,
                        Windows& windows);

}  // namespace beamcl::waves
